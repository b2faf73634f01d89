// Decides what a scenario file means for real programs.

#ifndef TENURE_TOOLS_CLI_REAL_PROGRAMS_H_
#define TENURE_TOOLS_CLI_REAL_PROGRAMS_H_

#include <cstddef>
#include <vector>

#include "absl/status/statusor.h"
#include "model/format/scenario_file.h"
#include "tools/report/junit.h"

namespace tenure::cli {

inline constexpr size_t kMaxPrograms = 32;

// Those whose candidates all have a program, their own or a stock one. The
// rest are added to `skipped`, if given. An error if there is none, or if one
// asks for what cannot be done to a real process. `live` is for real time.
absl::StatusOr<std::vector<model::TestCase>> ForRealPrograms(
    const model::ScenarioFile& file, std::vector<model::TestCase> test_cases,
    bool live, std::vector<report::JunitCase>* skipped);

}  // namespace tenure::cli

#endif  // TENURE_TOOLS_CLI_REAL_PROGRAMS_H_
