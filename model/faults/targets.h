#ifndef TENURE_MODEL_FAULTS_TARGETS_H_
#define TENURE_MODEL_FAULTS_TARGETS_H_

#include <optional>
#include <vector>

#include "model/events/event.h"
#include "model/faults/fault_kind.h"

namespace tenure::model {

// Works out whom a fault hits, at the moment when it starts.
class Targets {
 public:
  explicit Targets(const World& world) : world_(world) {}

  // Takes every kWorkStarted and, for the old leader, every write to a Lease.
  void On(const Event& event);

  // Nothing if it is aimed by a role that nobody has.
  std::optional<std::vector<int>> Choose(const Fault& fault,
                                         sim::Stream& draws) const;
  // The far ends of the links that it is on. Some may be its targets too.
  std::vector<int> ChooseFarEnds(const Fault& fault) const;
  // The one API server that it is on, or kAnyServer. Nothing if it is aimed at
  // the server of someone who has none.
  std::optional<int> ChooseServer(const Fault& fault, sim::Stream& draws) const;

 private:
  int OldLeader() const;
  void Pick(int count, sim::Stream& draws, std::vector<int>& targets) const;
  void AddNeighbours(const FaultKind& kind, std::vector<int>& targets) const;

  const World& world_;
  // The last two candidates to begin a term, and the one that the Lease names.
  int last_leader_ = kNobody;
  int leader_before_ = kNobody;
  int holder_ = kNobody;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_FAULTS_TARGETS_H_
