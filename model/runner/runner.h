#ifndef TENURE_MODEL_RUNNER_RUNNER_H_
#define TENURE_MODEL_RUNNER_RUNNER_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "model/checks/expectation.h"
#include "model/checks/verdict.h"
#include "model/events/event_log.h"
#include "model/scenario/scenario.h"
#include "model/world/coverage.h"

namespace tenure::model {

struct Outcome {
  // Why the run ended early, at history.end. ResourceExhausted: it passed a
  // limit on its size.
  absl::Status status;
  History history;
  Verdict verdict;
  Coverage coverage;
  // Indices of the faults that had no effect, optional or not.
  std::vector<int> ineffective_faults;
  uint64_t requests = 0;
  // How many tasks the queue ran.
  uint64_t events = 0;
  uint64_t digest = 0;

  // Of real programs: what stands in place of Scenario::identities, and the
  // longest that the server was late for something due.
  std::vector<std::string> identities;
  Duration worst_lag{0};
};

// Nobody led, and no violation was expected that would show something instead.
bool NothingHappened(const Expectation& expectation, const History& history);

// One sentence for each way in which the run differs from what was expected.
std::vector<std::string> Mismatches(const Expectation& expectation,
                                    const Scenario& scenario,
                                    const Outcome& outcome);

// All that search, bench, tune and shrinking know of how a scenario is played.
// A run may take seconds.
class Runner {
 public:
  virtual ~Runner() = default;
  // With more than one job, threads call it at once.
  Outcome Run(const Scenario& scenario, uint64_t seed,
              EventLog* log = nullptr) const {
    return DoRun(scenario, seed, log);
  }

 private:
  virtual Outcome DoRun(const Scenario& scenario, uint64_t seed,
                        EventLog* log) const = 0;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_RUNNER_RUNNER_H_
