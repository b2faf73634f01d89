#ifndef TENURE_MODEL_KUBERNETES_PODS_H_
#define TENURE_MODEL_KUBERNETES_PODS_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "model/kubernetes/api_server.h"
#include "model/scenario/process_sink.h"
#include "model/world/world.h"

namespace tenure::model {

// Each pod from its creation until it is gone: what the kubelet, the node
// controller and the garbage collector do with it. A pod is known by the
// candidate that runs it, which may later run another.
class Pods final : public Listener, public PodApi {
 public:
  struct State : PodStatus {
    sim::Time ready_since;

    // It counts as one of its ReplicaSet's replicas.
    bool active() const { return exists && !terminating && !evicted; }
  };

  Pods(World& world, ApiServer& server);

  const State& state(int candidate) const { return pods_[candidate].state; }
  // Whether the candidate could run a new pod.
  bool HasRoom(int candidate) const;
  void Create(int candidate);

  // These two return whether there was anything to do. With `force` the pod is
  // gone at once, whether or not its container is.
  bool Delete(int candidate, bool force = false);
  // As under memory pressure: it is killed, and stays behind as Failed.
  bool Evict(int candidate);
  void OnConditionsChanged(int candidate);

  PodStatus StatusOf(Identity pod) const override;
  void DeleteByName(Identity pod) override;
  void On(const Event& event) override;

 private:
  struct Pod {
    State state;
    sim::Stream draws;
    // When its container passes its readiness probe, if it is running.
    std::optional<sim::Time> ready_from;
    int terms = 0;
    bool node_down = false;
    // Counts the changes of that, so that a timer knows if it is out of date.
    uint32_t node_epoch = 0;
  };

  std::optional<int> Find(Identity name) const;
  void Emit(int candidate, PodChange change) const;
  void OnNodeDown(int candidate);
  void UpdateAfter(Duration delay, int candidate);
  void Update(int candidate);
  void SetReady(int candidate, bool ready);
  void Remove(int candidate);

  World& world_;
  ApiServer& server_;
  // By candidate. Empty if none has a pod.
  std::vector<Pod> pods_;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_KUBERNETES_PODS_H_
