#ifndef TENURE_MODEL_RUNNER_RUNNER_H_
#define TENURE_MODEL_RUNNER_RUNNER_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "model/checks/expectation.h"
#include "model/checks/verdict.h"
#include "model/events/event_log.h"
#include "model/scenario/scenario.h"
#include "model/world/coverage.h"
#include "sim/supervisor/trace.h"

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
  // Each distinct request that the fake server could not serve, and why.
  std::vector<std::string> not_served;
  // By candidate: RESOURCE/NAMESPACE/NAME, or "" if it is not known.
  std::vector<std::string> locks;
  // If no program asked for the lock: the last lines of the first that printed
  // any, as a sentence that starts with a line break.
  std::string last_lines;
  // If a service was never ready: which, and its last lines.
  std::string unready_service;
  // By leaders and former leaders whose program has judge_by_writes.
  uint64_t judged_writes = 0;

  // Of real programs in virtual time: each call that they made, whether the
  // real clock had a say in their order, and what the user should be told of
  // them.
  std::shared_ptr<const sim::supervisor::Trace> trace;
  bool preempted = false;
  std::vector<std::string> remarks;

  // It could not be played, as when a program does not start. One that only
  // grew too large is still judged as far as it went.
  bool Failed() const {
    return !status.ok() && !absl::IsResourceExhausted(status);
  }
};

// Adds the seed to the error of one run among many.
absl::Status AtSeed(const absl::Status& status, uint64_t seed);

// Nobody led, and no violation was expected that would show something instead.
bool NothingHappened(const Expectation& expectation, const History& history);

// Its programs are to be judged by their writes, but made none.
bool NoWriteWasJudged(const Scenario& scenario, const Outcome& outcome);
inline constexpr char kNoWriteWasJudged[] =
    "no leader changed any object but its lock and Events, so judge_by_writes "
    "shows nothing; name the program's own log lines in acts_from and "
    "acts_until";

// One sentence for each way in which the run differs from what was expected.
std::vector<std::string> Mismatches(const Expectation& expectation,
                                    const Scenario& scenario,
                                    const Outcome& outcome);

// What stands for the candidates, and in which time.
enum class Hosting : uint8_t { kModels, kPrograms, kLive };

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

  virtual Hosting hosting() const { return Hosting::kModels; }
  // For two runs of one seed that have different digests: a sentence on where
  // they first differ, or "" if that cannot be told.
  virtual std::string WhereTheyPart(const Scenario& /*scenario*/,
                                    const Outcome& /*first*/,
                                    const Outcome& /*second*/) const {
    return "";
  }

 private:
  virtual Outcome DoRun(const Scenario& scenario, uint64_t seed,
                        EventLog* log) const = 0;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_RUNNER_RUNNER_H_
