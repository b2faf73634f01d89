#ifndef TENURE_SIM_CORES_H_
#define TENURE_SIM_CORES_H_

#include <filesystem>
#include <optional>

namespace tenure::sim {

// Those that the process may run on, and no more than its CPU limit pays for.
int AvailableCores();

// The tightest CPU limit on the control group `group` or one above it, rounded
// up to whole cores. `root` is where control groups are mounted.
std::optional<int> CpuLimit(const std::filesystem::path& root,
                            std::filesystem::path group);

}  // namespace tenure::sim

#endif  // TENURE_SIM_CORES_H_
