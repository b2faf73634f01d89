// Virtual time: what happens next, and in which order.

#ifndef TENURE_SIM_EVENT_QUEUE_H_
#define TENURE_SIM_EVENT_QUEUE_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "sim/time.h"

namespace tenure::sim {

// What an event means is up to the owner of the queue.
struct Event {
  uint16_t kind = 0;
  uint16_t actor = 0;
  uint32_t index = 0;
};

// Orders the events of one instant. An actor's own events stay in the order
// they were added; between actors the order depends on the instant and on their
// salts, which the owner draws from the chooser.
class TieBreak {
 public:
  constexpr TieBreak() = default;
  static constexpr TieBreak Salted(uint64_t salt) {
    return TieBreak(salt, kFixedRanks);
  }
  // Goes before every salted event, and before fixed ranks that are higher.
  static constexpr TieBreak Fixed(uint8_t rank) { return TieBreak(0, rank); }

  uint64_t RankAt(Time time) const {
    const uint64_t mixed =
        (salt_ ^ (salt_ >> 32)) * (time.time_since_epoch().count() * 2 + 1);
    return floor_ + (((mixed ^ (mixed >> 29)) * 0xbf58476d1ce4e5b9) >> 33);
  }

 private:
  static constexpr uint64_t kFixedRanks = 256;
  constexpr TieBreak(uint64_t salt, uint64_t floor)
      : salt_(salt), floor_(floor) {}

  uint64_t salt_ = 0;
  uint64_t floor_ = 0;
};

// Holds one-off events and resettable timers. Allocates only while it grows.
// The owner calls Pop as fast as it can, or as real time passes.
class EventQueue {
 public:
  using TimerId = uint32_t;

  Time now() const { return now_; }
  size_t size() const { return events_.size(); }

  void Push(Time time, TieBreak tie, Event event) {
    const Entry entry{std::max(time, now_), 0, event};
    events_.emplace_back();
    SiftUp(events_, events_.size() - 1,
           {entry.time, Order(entry.time, tie), event}, NoIndex);
  }

  TimerId AddTimer(TieBreak tie, Event event) {
    timers_.push_back({.tie = tie, .event = event});
    return timers_.size() - 1;
  }

  // Replaces the timer's earlier setting. kEndOfTime turns it off.
  void SetTimer(TimerId id, Time time) {
    Timer& timer = timers_[id];
    timer.due = std::max(time, now_);
    // Most settings are timeouts that are replaced before they matter, so the
    // heap hears of a timer only when it could be next.
    if (timer.due >= timer.filed) return;
    earliest_unfiled_ = std::min(earliest_unfiled_, timer.due);
    if (!timer.unfiled) {
      timer.unfiled = true;
      unfiled_.push_back(id);
    }
  }

  // No event is due before this.
  Time NextTime() const {
    return std::min({Front(events_), Front(filed_), earliest_unfiled_});
  }

  // Moves to the next event and returns it, unless it is after `limit`: then
  // moves to `limit` and returns false.
  bool Pop(Time limit, Event& event) {
    const Time next_event = Front(events_);
    if (next_event >= std::min(Front(filed_), earliest_unfiled_) &&
        TimerIsNext(limit)) {
      event = PopTimer();
      return true;
    }
    if (next_event > limit) {
      now_ = std::max(now_, limit);
      return false;
    }
    now_ = next_event;
    event = events_.front().event;
    RemoveFront(events_, NoIndex);
    return true;
  }

 private:
  struct Entry {
    Time time;
    uint64_t order;
    Event event;

    bool operator<(const Entry& other) const { return Key() < other.Key(); }
    __uint128_t Key() const {
      return static_cast<__uint128_t>(time.time_since_epoch().count()) << 64 |
             order;
    }
  };
  using Heap = std::vector<Entry>;

  struct Timer {
    Time due = kEndOfTime;
    // Its time in `filed_`, which is never after `due` unless it is unfiled.
    Time filed = kEndOfTime;
    TieBreak tie;
    Event event;
    uint32_t position = 0;
    bool unfiled = false;
  };

  static constexpr auto NoIndex = [](const Entry&, size_t) {};
  auto TimerIndex() {
    return [this](const Entry& entry, size_t at) {
      timers_[entry.event.index].position = at;
    };
  }

  static Time Front(const Heap& heap) {
    return heap.empty() ? kEndOfTime : heap.front().time;
  }

  uint64_t Order(Time time, TieBreak tie) {
    return tie.RankAt(time) << 32 | ++pushed_;
  }

  // An actor's timer follows its other events of the same instant.
  Entry EntryFor(TimerId id) {
    Timer& timer = timers_[id];
    timer.filed = timer.due;
    return {timer.due,
            timer.tie.RankAt(timer.due) << 32 | (UINT32_MAX - id),
            {.index = id}};
  }

  bool TimerIsNext(Time limit) {
    for (const TimerId id : unfiled_) {
      Timer& timer = timers_[id];
      timer.unfiled = false;
      if (timer.due >= timer.filed) continue;
      if (timer.filed == kEndOfTime) {
        timer.position = filed_.size();
        filed_.emplace_back();
      }
      SiftUp(filed_, timer.position, EntryFor(id), TimerIndex());
    }
    unfiled_.clear();
    earliest_unfiled_ = kEndOfTime;
    while (!filed_.empty()) {
      const Entry& front = filed_.front();
      if (front.time > limit || (!events_.empty() && events_.front() < front))
        return false;
      Timer& timer = timers_[front.event.index];
      if (timer.due == front.time) return true;
      if (timer.due == kEndOfTime) {
        timer.filed = kEndOfTime;
        RemoveFront(filed_, TimerIndex());
      } else {
        SiftDown(filed_, EntryFor(front.event.index), TimerIndex());
      }
    }
    return false;
  }

  Event PopTimer() {
    Timer& timer = timers_[filed_.front().event.index];
    now_ = timer.due;
    timer.due = timer.filed = kEndOfTime;
    RemoveFront(filed_, TimerIndex());
    return timer.event;
  }

  template <typename Index>
  static void SiftUp(Heap& heap, size_t at, const Entry& entry, Index index) {
    while (at > 0 && entry < heap[(at - 1) / 2]) {
      index(heap[at] = heap[(at - 1) / 2], at);
      at = (at - 1) / 2;
    }
    index(heap[at] = entry, at);
  }

  // Puts `entry` in place of the front.
  template <typename Index>
  static void SiftDown(Heap& heap, const Entry& entry, Index index) {
    const size_t size = heap.size();
    size_t at = 0;
    for (size_t child = 1; child < size; child = 2 * at + 1) {
      if (child + 1 < size) child += heap[child + 1] < heap[child];
      if (entry < heap[child]) break;
      index(heap[at] = heap[child], at);
      at = child;
    }
    index(heap[at] = entry, at);
  }

  template <typename Index>
  static void RemoveFront(Heap& heap, Index index) {
    const Entry last = heap.back();
    heap.pop_back();
    if (!heap.empty()) SiftDown(heap, last, index);
  }

  Time now_;
  Time earliest_unfiled_ = kEndOfTime;
  uint32_t pushed_ = 0;
  Heap events_;
  Heap filed_;
  std::vector<Timer> timers_;
  std::vector<TimerId> unfiled_;
};

}  // namespace tenure::sim

#endif  // TENURE_SIM_EVENT_QUEUE_H_
