// Virtual time: what happens next, and in which order.

#ifndef TENURE_SIM_EVENT_QUEUE_H_
#define TENURE_SIM_EVENT_QUEUE_H_

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <queue>
#include <vector>

#include "sim/time.h"
#include "sim/timer_set.h"

namespace tenure::sim {

// What an event means is up to the owner of the queue.
class Task {
 public:
  constexpr Task() = default;
  constexpr Task(uint16_t kind, uint16_t actor, uint32_t index)
      : bits_(uint64_t{index} << 32 | uint64_t{actor} << 16 | kind) {}

  uint16_t kind() const { return bits_; }
  uint16_t actor() const { return bits_ >> 16; }
  uint32_t index() const { return bits_ >> 32; }

 private:
  // One word, so that it travels in a register.
  uint64_t bits_ = 0;
};

// Orders the events of one instant. An actor's own events stay in the order
// they were added, and its timers follow them. Between actors the order depends
// on the instant and on their salts, which the owner draws from the chooser.
class TieBreak {
 public:
  constexpr TieBreak() = default;
  static constexpr TieBreak Salted(uint64_t salt) {
    return TieBreak(salt | kFixedRanks);
  }
  // Goes before every salted event, and before fixed ranks that are higher.
  static constexpr TieBreak Fixed(uint8_t rank) { return TieBreak(rank); }

  uint64_t RankAt(Time time) const {
    if (salt_ < kFixedRanks) [[unlikely]] {
      return salt_;
    }
    const uint64_t mixed = salt_ * (time.time_since_epoch().count() * 2 + 1);
    return ((mixed ^ (mixed >> 29)) * 0xbf58476d1ce4e5b9) >> 32 | kFixedRanks;
  }

 private:
  static constexpr uint64_t kFixedRanks = 256;
  explicit constexpr TieBreak(uint64_t salt) : salt_(salt) {}

  uint64_t salt_ = 0;
};

// Holds one-off events and resettable timers. Allocates only while it grows.
// The owner calls Pop as fast as it can, or as real time passes. What is added
// for the present instant comes after what was already due in it.
class EventQueue {
 public:
  using TimerId = uint32_t;

  Time now() const { return now_; }
  size_t size() const { return line_end_ - line_begin_ + heap_.size(); }

  void Push(Time time, TieBreak tie, Task task) {
    time = std::max(time, now_);
    if (time < line_last_ || time - now_ > kLineHorizon) [[unlikely]] {
      return PushToHeap(time, tie, task);
    }
    if (line_end_ - line_begin_ == line_mask_) [[unlikely]] {
      GrowLine();
    }
    line_last_ = time;
    // Field by field: a temporary would be written narrow and read back wide,
    // which stalls the processor.
    Entry& entry = line_[line_end_++ & line_mask_];
    entry.time = time;
    entry.tie = tie;
    entry.task = task;
    entry.order = ++pushed_;
    line_[line_end_ & line_mask_].time = kEndOfTime;
  }

  TimerId AddTimer(TieBreak tie, Task task) {
    timers_.push_back({tie, task});
    fired_.push_back(0);
    return due_.Add();
  }

  // Replaces the timer's earlier setting. kEndOfTime turns it off.
  void SetTimer(TimerId id, Time time) {
    timers_[id].firing = false;
    due_.Set(id, std::max(time, now_));
  }

  // No event is due before this.
  Time NextTime() const {
    return next_ < batch_size_
               ? now_
               : std::min({LineAt(0).time, heap_first_, due_.bound()});
  }

  // Moves to the next event and returns it, unless it is after `limit`: then
  // moves to `limit` and returns false.
  [[gnu::always_inline]] bool Pop(Time limit, Task& task) {
    while (true) {
      while (next_ < batch_size_) {
        const Ranked& ranked = batch_[next_++];
        task = ranked.task;
        const auto order = static_cast<uint32_t>(ranked.key);
        if (order < kFirstTimerOrder ||
            timers_[order - kFirstTimerOrder].firing) {
          return true;
        }
      }
      const Time in_line = LineAt(0).time;
      const Time elsewhere = std::min(heap_first_, due_.bound());
      const Time time = std::min(in_line, elsewhere);
      now_ = std::max(now_, std::min(time, limit));
      if (time > limit) return false;
      if (in_line < elsewhere && in_line < LineAt(1).time) {
        task = line_[line_begin_++ & line_mask_].task;
        return true;
      }
      if (in_line < elsewhere &&
          (in_line < LineAt(2).time || in_line < LineAt(3).time)) {
        GatherTwoOrThree();
        continue;
      }
      size_t fired = 0;
      if (due_.bound() == time) {
        due_.TakeDue(time, [&](TimerId id) { fired_[fired++] = id; });
      }
      if (fired > 1 || time == std::min(in_line, heap_first_)) {
        GatherBatch(fired);
      } else if (fired == 1) {
        task = timers_[fired_[0]].task;
        return true;
      }
    }
  }

 private:
  struct Entry {
    Time time = kEndOfTime;
    TieBreak tie;
    Task task;
    uint32_t order = 0;

    bool operator<(const Entry& other) const { return time > other.time; }
  };

  struct Timer {
    TieBreak tie;
    Task task;
    // It is in the batch, and has not been set since.
    bool firing = false;
  };

  struct Ranked {
    uint64_t key;
    Task task;
  };

  // A later event would keep all that come after it out of the line.
  static constexpr Duration kLineHorizon = std::chrono::milliseconds(100);
  static constexpr uint32_t kFirstTimerOrder = 0xff00'0000;

  const Entry& LineAt(size_t offset) const {
    return line_[(line_begin_ + offset) & line_mask_];
  }
  void PushToHeap(Time time, TieBreak tie, Task task);
  void GrowLine();
  void GatherTwoOrThree();
  void GatherBatch(size_t fired);
  void SortLargeBatch();

  Time now_;
  uint32_t pushed_ = 0;

  // With a steady latency, events are added in the order they come due. They
  // wait in a ring, which ends with an entry at kEndOfTime.
  std::vector<Entry> line_ = std::vector<Entry>(16);
  size_t line_mask_ = 15;
  size_t line_begin_ = 0;
  size_t line_end_ = 0;
  Time line_last_;

  std::priority_queue<Entry> heap_;
  Time heap_first_ = kEndOfTime;

  std::vector<Timer> timers_;
  TimerSet due_;
  // Room for the timers of one instant.
  std::vector<TimerId> fired_;

  // The events of the present instant: as found, and in order.
  std::vector<Ranked> gathered_;
  std::vector<Ranked> batch_ = std::vector<Ranked>(3);
  std::vector<uint32_t> bucket_ends_;
  size_t batch_size_ = 0;
  size_t next_ = 0;
};

}  // namespace tenure::sim

#endif  // TENURE_SIM_EVENT_QUEUE_H_
