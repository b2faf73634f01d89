#ifndef TENURE_MODEL_KUBERNETES_CONTROLLERS_H_
#define TENURE_MODEL_KUBERNETES_CONTROLLERS_H_

#include "model/kubernetes/coordinator.h"
#include "model/kubernetes/deployments.h"
#include "model/kubernetes/liveness_probes.h"
#include "model/kubernetes/pods.h"

namespace tenure::model {

// The parts of Kubernetes that act on the candidates. Each does nothing in a
// scenario that has no use for it, and none is held up by a fault on the API
// server. They act on an event only from the queue, never while it is emitted.
struct Controllers {
  Controllers(World& world, ApiServer& server)
      : pods(world, server),
        deployments(world, pods),
        probes(world),
        coordinator(world, server) {}

  Pods pods;
  Deployments deployments;
  LivenessProbes probes;
  Coordinator coordinator;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_KUBERNETES_CONTROLLERS_H_
