// Decides what a scenario file means for real programs, before any starts.

#ifndef TENURE_TOOLS_CLI_LIVE_PLAN_H_
#define TENURE_TOOLS_CLI_LIVE_PLAN_H_

#include <cstddef>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "model/format/scenario_file.h"
#include "model/hosts/launch.h"

namespace tenure::cli {

inline constexpr size_t kMaxPrograms = 32;

struct Plan {
  std::string path;
  // As `tenure run` plays it.
  model::TestCase test_case;
  // By candidate.
  std::vector<model::Launch> launches;
  // The file says which model stands for each program.
  bool has_model = true;
};

// One plan for each play whose candidates all have a program. An error if there
// is none, or if one asks for what cannot be done to a real process.
absl::StatusOr<std::vector<Plan>> MakePlans(
    const model::ScenarioFile& file,
    const std::vector<model::TestCase>& test_cases);

}  // namespace tenure::cli

#endif  // TENURE_TOOLS_CLI_LIVE_PLAN_H_
