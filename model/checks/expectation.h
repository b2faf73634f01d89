// What a scenario's author expects of a run.

#ifndef TENURE_MODEL_CHECKS_EXPECTATION_H_
#define TENURE_MODEL_CHECKS_EXPECTATION_H_

#include <optional>
#include <vector>

#include "model/checks/verdict.h"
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

}  // namespace tenure::model

#endif  // TENURE_MODEL_CHECKS_EXPECTATION_H_
