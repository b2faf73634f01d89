// Decides what a scenario file means for real programs.

#ifndef TENURE_TOOLS_CLI_REAL_PROGRAMS_H_
#define TENURE_TOOLS_CLI_REAL_PROGRAMS_H_

#include <cstddef>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "model/format/scenario_file.h"
#include "tools/report/run_result.h"

namespace tenure::cli {

inline constexpr size_t kMaxPrograms = 32;

// Those whose candidates all have a program, or can run as `tenure exec`. An
// error if there is none, or if one asks for what cannot be done to a real
// process.
absl::StatusOr<std::vector<model::TestCase>> ForRealPrograms(
    const model::ScenarioFile& file, std::vector<model::TestCase> test_cases,
    model::Hosting hosting);

// Of a program that never asks for the Lease, or holds it and does not say so.
// The run must have its log.
void WarnOfSilentPrograms(const std::string& path,
                          const report::RunResult& run);

}  // namespace tenure::cli

#endif  // TENURE_TOOLS_CLI_REAL_PROGRAMS_H_
