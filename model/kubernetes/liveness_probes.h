#ifndef TENURE_MODEL_KUBERNETES_LIVENESS_PROBES_H_
#define TENURE_MODEL_KUBERNETES_LIVENESS_PROBES_H_

#include <cstdint>
#include <vector>

#include "model/world/world.h"

namespace tenure::model {

// The kubelet's liveness probes. It asks no process: it works out the answer
// from what can be seen from outside, so that real programs are probed alike.
class LivenessProbes final : public Listener {
 public:
  explicit LivenessProbes(World& world);
  void On(const Event& event) override;

 private:
  // Of one life of a container.
  struct Container {
    int failures = 0;
    // What client-go's watchdog goes by: the holder that it last wrote, the
    // record that it last saw, and since when.
    Holder own;
    LeaseSpec observed;
    MonoTime observed_at;
  };

  void Observe(const Event& event);
  void ProbeAfter(Duration delay, int candidate, uint32_t life);
  void Conclude(int candidate, uint32_t life);
  bool IsHealthy(int candidate) const;

  World& world_;
  // By candidate.
  std::vector<Container> containers_;
  std::vector<sim::Stream> draws_;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_KUBERNETES_LIVENESS_PROBES_H_
