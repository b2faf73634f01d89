// Watches a real program elect itself, and writes a scenario for it.

#ifndef TENURE_TOOLS_CLI_FIRST_SCENARIO_H_
#define TENURE_TOOLS_CLI_FIRST_SCENARIO_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace tenure::cli {

struct NewProgram {
  std::vector<std::string> command;
  // As the scenario is to name them.
  std::vector<std::string> manifests;
  bool in_cluster = true;
  // Its namespace, or empty for the default.
  std::string space;
};

// `path` is where the scenario will be kept.
absl::StatusOr<std::string> WriteFirstScenario(const std::string& path,
                                               const NewProgram& program);

}  // namespace tenure::cli

#endif  // TENURE_TOOLS_CLI_FIRST_SCENARIO_H_
