#include "tools/timeline/requests.h"

#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "tools/report/words.h"

namespace tenure::timeline {
namespace {

using model::Event;
using report::StatusName;
using enum model::EventKind;

bool IsSuccess(int status) {
  return status == http::kOk || status == http::kCreated;
}

// What became of a request whose client saw no answer.
std::string AtServerText(const Event* applied, bool late) {
  if (applied == nullptr) return "The server never handles it";
  if (applied->value == http::kTransportError) {
    return "The server refuses the connection";
  }
  return late ? "The server handles it afterwards, with " +
                    StatusName(applied->value)
              : absl::StrCat("The server's reply, ", StatusName(applied->value),
                             ", does not arrive in time");
}

Mark WatchEventMark(const model::Scenario& scenario, const Event& event) {
  const bool deleted = event.value != 0;
  return {event.at, event.at, "watch event",
          deleted ? "its watch shows that the Lease was deleted"
                  : "its watch shows a write that names " +
                        report::HolderName(scenario, event.lease.spec.holder)};
}

}  // namespace

void Requests::Take(const Event& event) {
  if (event.kind == kExited || event.kind == kCrashed) {
    for (const uint32_t number : std::exchange(open_, {})) {
      requests_[number].ended = &event;
    }
  } else if (event.kind == kApplied && requests_.contains(event.request)) {
    requests_[event.request].applied = &event;
  } else if ((event.kind == kAnswered || event.kind == kCancelled) &&
             open_.erase(event.request) > 0) {
    Request& request = requests_[event.request];
    request.ended = &event;
    request.overtaken =
        event.kind == kCancelled && request.applied != nullptr &&
        last_watch_event_ != nullptr && last_watch_event_->at == event.at;
  }
  if (event.kind == kWatchEvent) last_watch_event_ = &event;
  if (event.at > last_) return;
  if (event.kind == kSent) {
    requests_[event.request].sent = &event;
    open_.insert(event.request);
  } else if (event.kind == kWatchEvent) {
    instants_.push_back(WatchEventMark(scenario_, event));
  } else if (event.kind == kDialled) {
    const bool refused = std::get<model::DialResult>(event.detail).refused;
    instants_.push_back({event.at, event.at, refused ? "error" : "request",
                         report::DialText(scenario_, event)});
  }
}

Mark Requests::ToMark(const Request& request, sim::Time end) {
  const Event* ended = request.ended;
  const Event* applied = request.applied;
  const auto mark = [&](const char* style, const std::string& outcome) {
    return Mark{.from = request.sent->at,
                .to = ended != nullptr ? ended->at : end,
                .style = style,
                .text = absl::StrCat(report::VerbName(request.sent->verb), " ",
                                     outcome),
                .point = applied != nullptr ? std::optional(applied->at)
                                            : std::nullopt};
  };
  const bool answered = ended != nullptr && ended->kind == kAnswered;
  const bool applied_late =
      applied != nullptr && ended != nullptr && applied > ended;
  if (answered && !IsSuccess(ended->value)) {
    return mark(report::IsRoutineRefusal(*ended) ? "request" : "error",
                "gets " + StatusName(ended->value));
  }
  if (request.sent->verb == Verb::kWatch && applied != nullptr &&
      !applied_late && IsSuccess(applied->value)) {
    return mark("watch", "is open");
  }
  if (answered) return mark("request", "gets " + StatusName(ended->value));
  if (request.overtaken) {
    return mark("overtaken",
                absl::StrCat("gets ", StatusName(applied->value),
                             " at the server. The watch brings the news first, "
                             "so the client does not wait for the reply"));
  }
  if (ended == nullptr) {
    return mark("no answer", "has had no answer when the run ends");
  }
  return mark("no answer", (ended->kind == kCancelled
                                ? "gets no answer, and is given up. "
                                : "gets no answer before the process ends. ") +
                               AtServerText(applied, applied_late));
}

void Requests::Close(sim::Time end, Row& row) const {
  for (const auto& [number, request] : requests_) {
    row.marks.push_back(ToMark(request, end));
  }
  row.marks.insert(row.marks.end(), instants_.begin(), instants_.end());
}

}  // namespace tenure::timeline
