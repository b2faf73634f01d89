// What sim::EventQueue must do, on one plain heap. Tests and benchmarks
// compare.

#ifndef TENURE_TESTS_SUPPORT_PLAIN_QUEUE_H_
#define TENURE_TESTS_SUPPORT_PLAIN_QUEUE_H_

#include <algorithm>
#include <cstdint>
#include <queue>
#include <tuple>
#include <vector>

#include "sim/event_queue.h"

namespace tenure::sim {

class PlainQueue {
 public:
  Time now() const { return now_; }

  void Push(Time time, TieBreak tie, Task task) {
    Add(time, tie, {.order = ++pushed_, .task = task});
  }

  uint32_t AddTimer(TieBreak tie, Task task) {
    timers_.push_back({tie, task});
    return timers_.size() - 1;
  }

  // The entry of its earlier setting stays in the heap, and is skipped.
  void SetTimer(uint32_t id, Time time) {
    Timer& timer = timers_[id];
    ++timer.setting;
    if (time != kEndOfTime) {
      Add(time, timer.tie,
          {.order = kFirstTimer + id,
           .setting = timer.setting,
           .task = timer.task});
    }
  }

  bool Pop(Time limit, Task& task) {
    while (!heap_.empty() && heap_.top().time <= limit) {
      const Entry entry = heap_.top();
      heap_.pop();
      if (entry.order >= kFirstTimer &&
          timers_[entry.order - kFirstTimer].setting != entry.setting) {
        continue;
      }
      now_ = entry.time;
      round_ = entry.round;
      task = entry.task;
      return true;
    }
    now_ = limit;
    return false;
  }

 private:
  static constexpr uint32_t kFirstTimer = 1U << 31;

  struct Entry {
    Time time;
    // What is added for the present instant comes after what was due in it.
    uint32_t round = 0;
    uint32_t rank = 0;
    uint32_t order = 0;
    uint32_t setting = 0;
    Task task;

    bool operator<(const Entry& other) const {
      return std::tie(time, round, rank, order) >
             std::tie(other.time, other.round, other.rank, other.order);
    }
  };

  struct Timer {
    TieBreak tie;
    Task task;
    uint32_t setting = 0;
  };

  void Add(Time time, TieBreak tie, Entry entry) {
    entry.time = std::max(time, now_);
    entry.round = entry.time == now_ ? round_ + 1 : 0;
    entry.rank = tie.RankAt(entry.time);
    heap_.push(entry);
  }

  Time now_;
  uint32_t round_ = 0;
  uint32_t pushed_ = 0;
  std::priority_queue<Entry> heap_;
  std::vector<Timer> timers_;
};

}  // namespace tenure::sim

#endif  // TENURE_TESTS_SUPPORT_PLAIN_QUEUE_H_
