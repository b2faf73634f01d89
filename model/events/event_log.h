#ifndef TENURE_MODEL_EVENTS_EVENT_LOG_H_
#define TENURE_MODEL_EVENTS_EVENT_LOG_H_

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "model/events/event_stream.h"

namespace tenure::model {

// Keeps a run's events for people to read. A search keeps none.
struct EventLog final : Listener {
  // Past the first limit, the frequent kinds are left out.
  static constexpr size_t kMaxDetailed = 900'000;
  static constexpr size_t kMaxEntries = 1'000'000;

  void On(const Event& event) override {
    if (thinned() && event.kind >= EventKind::kSent) return;
    truncated = events.size() == kMaxEntries;
    if (!truncated) events.push_back(event);
  }
  bool thinned() const { return events.size() >= kMaxDetailed; }

  std::vector<Event> events;
  // The run went on after the last event that fitted.
  bool truncated = false;
  // Text that events point to, unless it is static.
  std::shared_ptr<const std::deque<std::string>> texts;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_EVENTS_EVENT_LOG_H_
