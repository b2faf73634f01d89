// What one scenario's figures come to over many seeds.

#ifndef TENURE_MODEL_EXPLORE_SEED_RANGES_H_
#define TENURE_MODEL_EXPLORE_SEED_RANGES_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

#include "model/checks/verdict.h"
#include "model/runner/runner.h"

namespace tenure::model {

// The least and the greatest of the values so far.
template <typename T>
class MinMax {
 public:
  void Add(T value) {
    min_ = std::min(min_.value_or(value), value);
    max_ = std::max(max_.value_or(value), value);
  }
  T min() const { return min_.value_or(T{}); }
  T max() const { return max_.value_or(T{}); }

 private:
  std::optional<T> min_;
  std::optional<T> max_;
};

struct SeedRanges {
  // Over the runs that have this kind of violation.
  struct Kind {
    uint64_t runs = 0;
    // Those in which the longest had not ended.
    uint64_t runs_ongoing = 0;
    MinMax<Duration> longest;
  };

  uint64_t runs = 0;
  uint64_t runs_as_expected = 0;
  uint64_t runs_without_leader = 0;
  uint64_t runs_with_work_cut_short = 0;
  uint64_t runs_preempted = 0;
  std::array<Kind, kViolationKinds.size()> kinds;
  MinMax<Duration> max_overlap;
  // Over the runs with a leader.
  MinMax<Duration> max_leaderless;
  MinMax<Duration> max_unserved;
  MinMax<double> availability;
  MinMax<int> losses;
  MinMax<int> restarts;
  MinMax<int> holder_changes;

  void Add(const Outcome& outcome, bool as_expected);
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_EXPLORE_SEED_RANGES_H_
