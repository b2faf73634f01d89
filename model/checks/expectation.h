// What a scenario's author expects of a run.

#ifndef TENURE_MODEL_CHECKS_EXPECTATION_H_
#define TENURE_MODEL_CHECKS_EXPECTATION_H_

#include <optional>
#include <string>
#include <vector>

#include "model/checks/checks.h"
#include "model/checks/history.h"
#include "sim/time.h"

namespace tenure::model {

struct CountRange {
  int low = 0;
  int high = 0;
};

// The default expects that someone leads, and no violation.
struct Expectation {
  // Each must occur, and no other may.
  std::vector<ViolationKind> violations;
  std::optional<bool> ongoing;
  std::optional<sim::Range> max_overlap;
  std::optional<sim::Range> max_leaderless;
  std::optional<sim::Range> max_unserved;
  std::optional<CountRange> losses;
  std::optional<CountRange> restarts;
  std::optional<CountRange> holder_changes;
};

// Nobody led, and no violation was expected that would show something instead.
bool NothingHappened(const Expectation& expectation, const History& history);

// One sentence for each way in which the run differs from what was expected.
// `unstruck` lists the faults that had no effect.
std::vector<std::string> Mismatches(const Expectation& expectation,
                                    const Scenario& scenario,
                                    const History& history,
                                    const Verdict& verdict,
                                    const std::vector<int>& unstruck);

}  // namespace tenure::model

#endif  // TENURE_MODEL_CHECKS_EXPECTATION_H_
