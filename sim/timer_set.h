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
    due_.push_back(kEndOfTime);
    size_t level = 0;
    for (size_t below = due_.size(); below > kWidth; ++level) {
      below = (below + kWidth - 1) / kWidth;
      if (level == bounds_.size()) bounds_.emplace_back(1, bound_);
      bounds_[level].resize(below, kEndOfTime);
    }
    return due_.size() - 1;
  }

  void Set(uint32_t id, Time time) {
    due_[id] = time;
    bound_ = std::min(bound_, time);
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
    bound_ = Visit(bounds_.size(), 0, time, take);
  }

 private:
  static constexpr size_t kWidth = 8;

  template <typename Take>
  Time Visit(size_t height, size_t node, Time time, Take& take) {
    std::vector<Time>& children = height == 0 ? due_ : bounds_[height - 1];
    Time least = kEndOfTime;
    const size_t first = node * kWidth;
    const size_t count = std::min(children.size() - first, kWidth);
    // Which child is due cannot be predicted, so the scan does not branch on
    // it.
    uint32_t due = 0;
    for (size_t i = count; i-- > 0;) {
      due = 2 * due + (children[first + i] <= time);
    }
    for (; due != 0; due &= due - 1) {
      const size_t child = first + std::countr_zero(due);
      if (height == 0) take(static_cast<uint32_t>(child));
      children[child] =
          height == 0 ? kEndOfTime : Visit(height - 1, child, time, take);
    }
    for (size_t i = 0; i < count; ++i) {
      least = std::min(least, children[first + i]);
    }
    return least;
  }

  std::vector<Time> due_;
  // From the level above `due_` upwards.
  std::vector<std::vector<Time>> bounds_;
  Time bound_ = kEndOfTime;
};

}  // namespace tenure::sim

#endif  // TENURE_SIM_TIMER_SET_H_
