#ifndef TENURE_TOOLS_TIMELINE_PROCESS_ROW_H_
#define TENURE_TOOLS_TIMELINE_PROCESS_ROW_H_

#include <cstdint>
#include <map>
#include <vector>

#include "model/events/event.h"
#include "model/scenario/scenario.h"
#include "tools/timeline/panel.h"

namespace tenure::timeline {

// Folds the events of one candidate or service into its row.
class ProcessRow {
 public:
  explicit ProcessRow(const model::Candidate& candidate);

  void Take(const model::Event& event);
  Row Close(sim::Time end);

 private:
  // Of the work of one term. If there are several, the last here is shown.
  enum class Phase : uint8_t { kStartingUp, kPaused, kWindingDown, kActing };

  void TakeWork(const model::Event& event);
  void TakePod(const model::Event& event);
  Mark State(sim::Time at) const;

  const model::Candidate& candidate_;
  bool has_started_ = false;
  bool up_ = false;
  bool ready_ = false;
  bool frozen_ = false;
  bool elector_ended_ = false;
  bool pod_is_ending_ = false;
  // By the number that the events give the work.
  std::map<int, Phase> work_;
  Spans states_;
  Spans pod_;
  Spans connection_;
  std::vector<Mark> restarts_;
};

}  // namespace tenure::timeline

#endif  // TENURE_TOOLS_TIMELINE_PROCESS_ROW_H_
