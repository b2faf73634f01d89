// How a candidate runs as a pod. The defaults are Kubernetes' own.

#ifndef TENURE_MODEL_SCENARIO_POD_SPEC_H_
#define TENURE_MODEL_SCENARIO_POD_SPEC_H_

#include <chrono>
#include <optional>
#include <string>

#include "lib/protocol.h"
#include "sim/time.h"

namespace tenure::model {

struct Liveness {
  Duration period = std::chrono::seconds(10);
  Duration timeout = std::chrono::seconds(1);
  int failure_threshold = 3;
  Duration initial_delay{0};
  // The tolerance of client-go's health check, if the probe asks that.
  std::optional<Duration> watchdog;
  // The probe fails while the process cannot reach the API server.
  bool checks_server = false;
};

// A Deployment has this many candidates for each replica, so that its new pods
// can run beside those that are still terminating.
inline constexpr int kCandidatesPerReplica = 3;

struct PodSpec {
  std::string deployment;
  // It is of the version that a rolling update brings.
  bool is_update = false;
  // The loader added it, as room for a pod that is yet to be created.
  bool is_spare = false;
  Duration grace_period = std::chrono::seconds(30);
  // From the creation of a new pod to the start of its container.
  sim::Range start_time = sim::Range::Exactly(std::chrono::seconds(2));
  sim::Range ready_after;
  bool ready_when_leading = false;
  bool name_as_identity = false;
  std::optional<Liveness> liveness;

  bool exists_at_start() const { return !is_update && !is_spare; }
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_SCENARIO_POD_SPEC_H_
