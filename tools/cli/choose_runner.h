#ifndef TENURE_TOOLS_CLI_CHOOSE_RUNNER_H_
#define TENURE_TOOLS_CLI_CHOOSE_RUNNER_H_

#include <memory>
#include <string>

#include "absl/status/status.h"
#include "model/runner/runner.h"

namespace tenure::cli {

// With --programs, an error if this machine cannot run them. Call it first.
absl::Status CheckRunner();

// The models or, with --programs, the programs of the scenario file `path`.
// Those show their progress on a terminal, and their remarks on standard error.
// So they do the requests that were not served, unless a story will list them.
std::shared_ptr<const model::Runner> ChooseRunner(const std::string& path,
                                                  bool story_follows = false);

}  // namespace tenure::cli

#endif  // TENURE_TOOLS_CLI_CHOOSE_RUNNER_H_
