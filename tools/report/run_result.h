// A run, as the reports see it.

#ifndef TENURE_TOOLS_REPORT_RUN_RESULT_H_
#define TENURE_TOOLS_REPORT_RUN_RESULT_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/checks/check.h"
#include "model/events/event_log.h"
#include "model/format/scenario_file.h"
#include "model/runner/simulation.h"

namespace tenure::report {

struct RunResult {
  // Outlives this.
  const model::TestCase* test_case = nullptr;
  uint64_t seed = 0;
  model::Outcome outcome;
  // Empty unless it was asked for.
  model::EventLog log;
  std::vector<std::string> mismatches;
  model::Hosting hosting = model::Hosting::kModels;
  // Real programs choose their own identities, so `test_case` is then this
  // copy.
  std::shared_ptr<const model::TestCase> with_real_names;
  // Set by PlayAgain, with where the two runs parted if they did.
  bool played_twice = false;
  std::optional<std::string> divergence;

  bool real() const { return hosting != model::Hosting::kModels; }
  bool live() const { return hosting == model::Hosting::kLive; }
  bool deterministic() const {
    return !live() && !divergence && !outcome.preempted;
  }
  const model::Scenario& scenario() const { return test_case->scenario; }
  bool ok() const { return mismatches.empty(); }
  std::string Headline(const model::Violation& violation) const {
    return Describe(scenario(), outcome.history, violation);
  }
};

RunResult RunOnce(const model::Runner& runner, const model::TestCase& test_case,
                  uint64_t seed, bool with_log);

// On the models.
inline RunResult RunOnce(const model::TestCase& test_case, uint64_t seed,
                         bool with_log) {
  return RunOnce(model::ModelRunner(), test_case, seed, with_log);
}

// Plays the seed of `run` once more, and notes whether it did the same. If
// only the second play misses the expectation, it takes the place of `run`.
// `test_case` is the one that it was first given.
absl::Status PlayAgain(const model::Runner& runner,
                       const model::TestCase& test_case, RunResult& run);

}  // namespace tenure::report

#endif  // TENURE_TOOLS_REPORT_RUN_RESULT_H_
