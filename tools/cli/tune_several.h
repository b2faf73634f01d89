#ifndef TENURE_TOOLS_CLI_TUNE_SEVERAL_H_
#define TENURE_TOOLS_CLI_TUNE_SEVERAL_H_

#include <vector>

#include "absl/status/statusor.h"
#include "model/explore/tuning.h"

namespace tenure::cli {

// Prints one row for each deployment, and draws --svg. With `recommend` each
// gets timings of its own. Returns the exit status: 0 if all are safe and meet
// the demands.
absl::StatusOr<int> TuneSeveral(std::vector<model::Deployment> deployments,
                                const model::Demands& demands, bool recommend);

}  // namespace tenure::cli

#endif  // TENURE_TOOLS_CLI_TUNE_SEVERAL_H_
