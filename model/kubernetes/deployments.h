#ifndef TENURE_MODEL_KUBERNETES_DEPLOYMENTS_H_
#define TENURE_MODEL_KUBERNETES_DEPLOYMENTS_H_

#include <optional>
#include <string>
#include <vector>

#include "model/kubernetes/pods.h"

namespace tenure::model {

// Absent: a quarter of the replicas, rounded up for the first and down for the
// second.
struct RolloutStrategy {
  std::optional<int> max_surge;
  std::optional<int> max_unavailable;
  // Every old pod is gone before a new one is created.
  bool recreate = false;
};

// The Deployment and ReplicaSet controllers. They take no time, and treat all
// old ReplicaSets as one. docs/testing.md compares them with the real ones.
class Deployments final : public Listener {
 public:
  Deployments(World& world, Pods& pods);

  // Of the Deployment that the candidate is in. Returns false if it is in none,
  // or one has begun in this instant.
  bool StartRollout(int candidate, const RolloutStrategy& strategy);
  void On(const Event& event) override;

  // The name of a Deployment that had no room for a pod, or "".
  const std::string& out_of_room() const { return out_of_room_; }

 private:
  struct ReplicaSet {
    int desired = 0;
    // As PodSpec::is_update.
    bool is_update = false;
  };

  struct Deployment {
    std::string name;
    sim::Stream draws;
    std::vector<int> members;
    int replicas = 0;
    bool has_update = false;
    int revision = 0;
    ReplicaSet current;
    ReplicaSet old;
    std::optional<RolloutStrategy> rollout;
    std::optional<sim::Time> rollout_began;
    bool sync_is_due = false;
  };

  void ScheduleSync(Deployment& deployment);
  void Sync(Deployment& deployment);
  // Returns whether it changed a ReplicaSet's size.
  bool Advance(Deployment& deployment) const;
  void Scale(Deployment& deployment, bool current);
  bool CollectEvicted(const Deployment& deployment, bool is_update);
  std::optional<int> FindRoom(const Deployment& deployment,
                              bool is_update) const;
  int ChooseVictim(Deployment& deployment, const std::vector<int>& pods) const;
  std::vector<int> ActivePods(const Deployment& deployment, bool current) const;
  int ReadyPods(const Deployment& deployment, bool current) const;
  void Emit(const Deployment& deployment, RolloutStage stage) const;

  World& world_;
  Pods& pods_;
  std::vector<Deployment> deployments_;
  // By candidate: its Deployment, and the revision of its pod.
  std::vector<int> deployment_of_;
  std::vector<int> revision_of_;
  std::string out_of_room_;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_KUBERNETES_DEPLOYMENTS_H_
