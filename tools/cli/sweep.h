#ifndef TENURE_TOOLS_CLI_SWEEP_H_
#define TENURE_TOOLS_CLI_SWEEP_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "model/format/scenario_file.h"

namespace tenure::cli {

// Each test case under every combination of the values of --set. One that its
// elector refuses is left out with a warning, unless none would be left.
absl::StatusOr<std::vector<model::TestCase>> Sweep(
    const std::string& path, std::vector<model::TestCase> test_cases);

}  // namespace tenure::cli

#endif  // TENURE_TOOLS_CLI_SWEEP_H_
