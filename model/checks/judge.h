#ifndef TENURE_MODEL_CHECKS_JUDGE_H_
#define TENURE_MODEL_CHECKS_JUDGE_H_

#include <memory>
#include <utility>
#include <vector>

#include "model/checks/check.h"
#include "model/checks/history_recorder.h"
#include "model/checks/verdict.h"
#include "model/events/event_stream.h"

namespace tenure::model {

// Runs a scenario's checks on a stream of events, wherever those come from.
class Judge {
 public:
  // Both arguments must outlive it.
  Judge(const Scenario& scenario, EventStream& events);
  Judge(const Judge&) = delete;
  Judge& operator=(const Judge&) = delete;

  size_t Footprint() const;
  std::pair<History, Verdict> Finish(sim::Time end) &&;

 private:
  const Scenario& scenario_;
  HistoryRecorder recorder_;
  std::vector<std::pair<ViolationKind, std::unique_ptr<Check>>> checks_;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_CHECKS_JUDGE_H_
