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

// Of the seeds that show a violation: more than `over`, and less than `under`.
struct ShareBound {
  ViolationKind violation;
  std::optional<double> over;
  std::optional<double> under;
};

struct PercentileBound {
  double percent = 0;
  // As the schema names it.
  const char* name;
  Duration Verdict::* figure;
  sim::Range allowed;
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

  // The rest is about many seeds together. A violation that has a share may
  // occur or not in any one run.
  uint64_t seeds = 1;
  std::vector<ShareBound> shares;
  std::vector<PercentileBound> percentiles;

  bool is_about_many_seeds() const {
    return !shares.empty() || !percentiles.empty();
  }
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_CHECKS_EXPECTATION_H_
