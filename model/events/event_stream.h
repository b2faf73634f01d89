#ifndef TENURE_MODEL_EVENTS_EVENT_STREAM_H_
#define TENURE_MODEL_EVENTS_EVENT_STREAM_H_

#include <cstdint>
#include <initializer_list>
#include <vector>

#include "model/events/event.h"

namespace tenure::model {

class EventSet {
 public:
  constexpr EventSet(std::initializer_list<EventKind> kinds = {}) {
    for (const EventKind kind : kinds) {
      bits_ |= uint64_t{1} << static_cast<int>(kind);
    }
  }
  static constexpr EventSet All() {
    EventSet all;
    all.bits_ = ~uint64_t{0};
    return all;
  }

  bool Has(EventKind kind) const {
    return (bits_ >> static_cast<int>(kind) & 1) != 0;
  }
  bool empty() const { return bits_ == 0; }
  void Add(EventSet other) { bits_ |= other.bits_; }

 private:
  static_assert(static_cast<int>(EventKind::kTimer) < 64);
  uint64_t bits_ = 0;
};

class Listener {
 public:
  virtual ~Listener() = default;
  virtual void On(const Event& event) = 0;
};

// Hands each event to its listeners, in the order in which they subscribed.
class EventStream {
 public:
  void Subscribe(Listener& listener, EventSet kinds) {
    if (!kinds.empty()) subscriptions_.push_back({&listener, kinds});
    wanted_.Add(kinds);
  }

  EventSet wanted() const { return wanted_; }
  // Ask before building an event that is frequent.
  bool Wants(EventKind kind) const { return wanted_.Has(kind); }

  void Emit(const Event& event) const {
    for (const auto& [listener, kinds] : subscriptions_) {
      if (kinds.Has(event.kind)) listener->On(event);
    }
  }

 private:
  struct Subscription {
    Listener* listener;
    EventSet kinds;
  };
  EventSet wanted_;
  std::vector<Subscription> subscriptions_;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_EVENTS_EVENT_STREAM_H_
