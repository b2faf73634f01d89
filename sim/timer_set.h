#ifndef TENURE_SIM_TIMER_SET_H_
#define TENURE_SIM_TIMER_SET_H_

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "sim/time.h"

namespace tenure::sim {

// Resettable timers, in a wide tree whose nodes hold a lower bound on the times
// below them. Most settings are timeouts that are replaced before they matter,
// so setting only lowers bounds; they are made exact when time reaches them.
class TimerSet {
 public:
  uint32_t Add() {
    size_t nodes = count_++ / kWidth + 1;
    due_.resize(nodes * kWidth, kEndOfTime);
    for (size_t level = 0; nodes > 1; ++level) {
      nodes = (nodes + kWidth - 1) / kWidth;
      if (level == bounds_.size()) bounds_.emplace_back(1, bound_);
      bounds_[level].resize(nodes * kWidth, kEndOfTime);
    }
    return count_ - 1;
  }

  void Set(uint32_t id, Time time) {
    due_[id] = time;
    if (time < bound_) bound_ = time;
    for (std::vector<Time>& level : bounds_) {
      id /= kWidth;
      level[id] = std::min(level[id], time);
    }
  }

  // No timer is due before this.
  Time bound() const { return bound_; }

  // Turns off each timer that is due by `time`, and passes its id to `take`.
  template <typename Take>
  void TakeDue(Time time, Take take) {
    bound_ = bounds_.empty() ? VisitLeaves(0, time, take)
                             : Visit(bounds_.size() - 1, 0, time, take);
  }

 private:
  static constexpr size_t kWidth = 8;

  // Replaces each child that is due with what `visit` makes of its index, and
  // returns the least. Which is due cannot be predicted, so no scan branches.
  template <typename VisitChild>
  static Time Scan(Time* children, Time time, VisitChild visit) {
    uint32_t due = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < kWidth; ++i) {
      due |= uint32_t{children[i] <= time} << i;
    }
    for (; due != 0; due &= due - 1) {
      children[std::countr_zero(due)] = visit(std::countr_zero(due));
    }
    Time least = children[0];
#pragma GCC unroll 8
    for (size_t i = 1; i < kWidth; ++i) {
      if (children[i] < least) least = children[i];
    }
    return least;
  }

  template <typename Take>
  Time VisitLeaves(size_t node, Time time, Take take) {
    return Scan(&due_[node * kWidth], time, [&](size_t child) {
      take(static_cast<uint32_t>(node * kWidth + child));
      return kEndOfTime;
    });
  }

  template <typename Take>
  [[gnu::noinline]] Time Visit(size_t level, size_t node, Time time,
                               Take take) {
    return Scan(&bounds_[level][node * kWidth], time, [&](size_t child) {
      const size_t below = node * kWidth + child;
      return level == 0 ? VisitLeaves(below, time, take)
                        : Visit(level - 1, below, time, take);
    });
  }

  // The timers, and each level of bounds above them. All are padded to kWidth.
  std::vector<Time> due_;
  std::vector<std::vector<Time>> bounds_;
  uint32_t count_ = 0;
  Time bound_ = kEndOfTime;
};

}  // namespace tenure::sim

#endif  // TENURE_SIM_TIMER_SET_H_
