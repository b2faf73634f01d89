#include "sim/cores.h"

#include <sched.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <string>

namespace tenure::sim {
namespace {

namespace fs = std::filesystem;

// No limit is "max" in version 2 of control groups, and -1 in version 1.
std::optional<int> LimitOf(const fs::path& root, const fs::path& group) {
  int64_t quota = 0;
  int64_t period = 0;
  std::ifstream(root / group / "cpu.max") >> quota >> period;
  std::ifstream(root / "cpu" / group / "cpu.cfs_quota_us") >> quota;
  std::ifstream(root / "cpu" / group / "cpu.cfs_period_us") >> period;
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<int>((quota + period - 1) / period);
}

// In a container, the group is the root of what is mounted.
fs::path OwnGroup() {
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (line.starts_with("0::/")) return line.substr(line.find('/'));
  }
  return "/";
}

}  // namespace

std::optional<int> CpuLimit(const fs::path& root, fs::path group) {
  std::optional<int> tightest;
  for (group = group.relative_path();; group = group.parent_path()) {
    if (const std::optional<int> limit = LimitOf(root, group)) {
      tightest = std::min(*limit, tightest.value_or(*limit));
    }
    if (group.empty()) return tightest;
  }
}

int AvailableCores() {
  cpu_set_t set;
  if (sched_getaffinity(0, sizeof(set), &set) != 0) return 1;
  const int cores = std::max(1, CPU_COUNT(&set));
  return std::min(cores,
                  CpuLimit("/sys/fs/cgroup", OwnGroup()).value_or(cores));
}

}  // namespace tenure::sim
