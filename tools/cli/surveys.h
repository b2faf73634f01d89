// `tenure search` with --all, or with several fleets.

#ifndef TENURE_TOOLS_CLI_SURVEYS_H_
#define TENURE_TOOLS_CLI_SURVEYS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "model/explore/search.h"
#include "model/format/scenario_file.h"
#include "tools/report/json.h"

namespace tenure::cli {

// As `search --json` prints it. With `list_all` it has `findings`, which are
// shrunk for as long as `keep_shrinking` allows.
absl::StatusOr<report::Json> SurveyOne(const std::string& path,
                                       const model::TestCase& fleet,
                                       const model::SearchOptions& options,
                                       bool list_all,
                                       const model::KeepGoing& keep_going,
                                       const model::KeepGoing& keep_shrinking);

// Fails now if --out or --svg could not be written later.
absl::Status CheckSurveyOutputs(const std::vector<std::string>& inputs);
// Prints them, writes --out and --svg, and returns the exit status.
absl::StatusOr<int> ReportSurveys(const std::vector<report::Json>& surveys);

}  // namespace tenure::cli

#endif  // TENURE_TOOLS_CLI_SURVEYS_H_
