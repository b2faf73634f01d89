// A finding as `search` and `test` report it.

#ifndef TENURE_TOOLS_CLI_SHRUNK_FINDING_H_
#define TENURE_TOOLS_CLI_SHRUNK_FINDING_H_

#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "model/explore/guided_search.h"
#include "tools/report/json.h"
#include "tools/report/run_result.h"

namespace tenure::cli {

struct ShrunkFinding {
  std::unique_ptr<model::TestCase> test_case;
  // As a file.
  std::string scenario;
  // Of its own seed, with the log.
  report::RunResult run;
  // Of real programs: how often other seeds show it, on them and on the models.
  std::optional<model::Share> on_programs;
  std::optional<model::Share> on_models;

  // The scenario, its story and the shares.
  std::string Text() const;
  void AddShares(report::Json& json) const;
};

// `path` is the fleet's file.
absl::StatusOr<ShrunkFinding> Shrink(
    const std::string& path, const model::Runner& runner,
    const model::Finding& finding, const model::SearchOptions& options,
    const model::KeepGoing& keep_going = nullptr);

}  // namespace tenure::cli

#endif  // TENURE_TOOLS_CLI_SHRUNK_FINDING_H_
