#ifndef TENURE_MODEL_CHECKS_JUDGE_H_
#define TENURE_MODEL_CHECKS_JUDGE_H_

#include <memory>
#include <set>
#include <utility>
#include <vector>

#include "model/checks/check.h"
#include "model/checks/history_recorder.h"
#include "model/checks/verdict.h"
#include "model/events/event_stream.h"

namespace tenure::model {

// Runs a scenario's checks on a stream of events, wherever those come from.
// Each resource has checks of its own, which see only its candidates and its
// Leases.
class Judge final : private Listener {
 public:
  // Both arguments must outlive it.
  Judge(const Scenario& scenario, EventStream& events);
  Judge(const Judge&) = delete;
  Judge& operator=(const Judge&) = delete;

  size_t Footprint() const;
  // The history is of all resources together.
  std::pair<History, Verdict> Finish(sim::Time end) &&;

 private:
  using Running = std::vector<std::pair<ViolationKind, std::unique_ptr<Check>>>;

  struct Resource {
    HistoryRecorder recorder;
    EventStream events;
    Running checks;
    std::set<int> leases;
  };

  Running StartChecks(HistoryRecorder& recorder, EventStream& events) const;
  Verdict Conclude(const Running& checks, const History& history) const;
  void On(const Event& event) override;

  const Scenario& scenario_;
  HistoryRecorder recorder_;
  // One of the two is empty: the first if any resource is named. In the second,
  // one that nobody guards is null.
  Running checks_;
  std::vector<std::unique_ptr<Resource>> resources_;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_CHECKS_JUDGE_H_
