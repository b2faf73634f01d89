// What --elector, --keep_settings, --expect, --set and --programs choose from a
// file. Whatever the choice leaves out or ignores is said on standard error.

#ifndef TENURE_TOOLS_CLI_TEST_CASES_H_
#define TENURE_TOOLS_CLI_TEST_CASES_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "model/format/scenario_file.h"
#include "tools/report/junit.h"

namespace tenure::cli {

// Those of --elector. "" stands for the file's own choice.
std::vector<std::string> Electors();

// An error if --elector names one that does not exist.
absl::Status CheckElectors();

// At least one. `live` is for real programs in real time. Those that lack a
// program are added to `skipped`.
absl::StatusOr<std::vector<model::TestCase>> ChooseTestCases(
    const model::ScenarioFile& file, bool live = false,
    std::vector<report::JunitCase>* skipped = nullptr);

// For a search: the file's fleet, or that of the expectation in --expect,
// under each elector and setting, and with the check of --hunt turned on.
absl::StatusOr<std::vector<model::TestCase>> ChooseFleets(
    const model::ScenarioFile& file);
// The same, where there must be one.
absl::StatusOr<model::TestCase> ChooseFleet(const model::ScenarioFile& file);

// Such as `expectation 2 ("release off", fabric8@6.7.2)`.
std::string ExpectationName(const model::TestCase& test_case);

// Prints the line, unless this process has printed it before.
void Warn(const std::string& line);

// Whether it needs --programs, which was not given, and no argument names it
// but as part of a folder. That gets a warning.
bool PassOverInFolder(const model::ScenarioFile& file,
                      const std::vector<std::string>& arguments);

}  // namespace tenure::cli

#endif  // TENURE_TOOLS_CLI_TEST_CASES_H_
