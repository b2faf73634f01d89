#ifndef TENURE_TOOLS_CLI_MERGE_H_
#define TENURE_TOOLS_CLI_MERGE_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "tools/report/json.h"

namespace tenure::cli {

// Reads what the shards of `search --all --json` printed, and adds up each
// fleet's.
absl::StatusOr<std::vector<report::Json>> MergeSurveys(
    const std::vector<std::string>& paths);

}  // namespace tenure::cli

#endif  // TENURE_TOOLS_CLI_MERGE_H_
