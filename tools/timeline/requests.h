#ifndef TENURE_TOOLS_TIMELINE_REQUESTS_H_
#define TENURE_TOOLS_TIMELINE_REQUESTS_H_

#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "model/events/event.h"
#include "model/scenario/scenario.h"
#include "tools/timeline/panel.h"

namespace tenure::timeline {

// Folds the events of one process into marks for its requests, its watches and
// its connections to other processes. The events must outlive it.
class Requests {
 public:
  // What begins after `last` is left out.
  Requests(const model::Scenario& scenario, sim::Time last)
      : scenario_(scenario), last_(last) {}

  void Take(const model::Event& event);
  void Close(sim::Time end, Row& row) const;

 private:
  struct Request {
    const model::Event* sent = nullptr;
    const model::Event* applied = nullptr;
    // Its answer, its cancellation, or the end of its process.
    const model::Event* ended = nullptr;
    // It was cancelled on a watch event, after the server had handled it.
    bool overtaken = false;
  };

  static Mark ToMark(const Request& request, sim::Time end);

  const model::Scenario& scenario_;
  const sim::Time last_;
  // By number.
  std::map<uint32_t, Request> requests_;
  std::set<uint32_t> open_;
  const model::Event* last_watch_event_ = nullptr;
  std::vector<Mark> instants_;
};

}  // namespace tenure::timeline

#endif  // TENURE_TOOLS_TIMELINE_REQUESTS_H_
