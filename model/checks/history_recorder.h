#ifndef TENURE_MODEL_CHECKS_HISTORY_RECORDER_H_
#define TENURE_MODEL_CHECKS_HISTORY_RECORDER_H_

#include <optional>
#include <vector>

#include "model/checks/history.h"
#include "model/checks/reachability.h"
#include "model/events/event_stream.h"
#include "model/events/holder_changes.h"
#include "model/scenario/scenario.h"

namespace tenure::model {

// Folds events into a History.
class HistoryRecorder final : public Listener {
 public:
  explicit HistoryRecorder(const Scenario& scenario);

  static EventSet Wanted();
  void On(const Event& event) override;
  const History& history() const { return history_; }
  // Closes whatever is still open.
  History& Finish(sim::Time end);

 private:
  struct OpenTerm {
    int work;
    size_t index;
    std::optional<sim::Time> acting_since;
  };

  struct Progress {
    // Of its last write that named itself.
    sim::Time wrote_at;
    sim::Time wrote_while_acting_at;
    sim::Time record_ends;
    std::vector<OpenTerm> terms;
    LinkState link;
    bool connected = true;
    // Its next start is that of a new pod, and so no restart.
    bool in_new_pod = false;
    // When the wait that a Retry-After asked of it is over.
    sim::Time served_from;
    std::optional<sim::Time> eligible_since;
    std::optional<sim::Time> serving_since;
  };

  void OnLeaseWrite(const Event& event);
  void OnOutsiderWrite(const Event& event);
  void OnRunEvent(const Event& event);
  void OnCandidateEvent(const Event& event);
  void OnWorkEvent(const Event& event);
  void FollowReachability(const Event& event);
  void SetActing(int candidate, OpenTerm& term, bool acting, sim::Time now);
  void UpdateSpans(int candidate, sim::Time now);

  const Scenario& scenario_;
  History history_;
  // By candidate.
  std::vector<Progress> progress_;
  // As FirstOfEachProcess. Empty if no process has several elections.
  std::vector<int> firsts_;
  // By Lease: when its spec last changed.
  std::vector<sim::Time> spec_since_;
  HolderChanges holder_changes_;
  // Only with able_to_lead. It then stands in for the way to the API server.
  std::optional<Reachability> reachability_;
  std::optional<sim::Time> label_changed_at_;
  // When the records that outsiders have replaced would all have run out.
  sim::Time replaced_record_ends_;
  // The latest fault to start has cost someone a connection or a token.
  bool fault_forced_retry_ = false;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_CHECKS_HISTORY_RECORDER_H_
