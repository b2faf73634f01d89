// The election that `tune` judges, and the scenarios that it starts from.

#ifndef TENURE_MODEL_EXPLORE_DEPLOYMENT_H_
#define TENURE_MODEL_EXPLORE_DEPLOYMENT_H_

#include <chrono>
#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "model/runner/runner.h"
#include "model/scenario/scenario.h"

namespace tenure::model {

// A lone replica is its own successor, after the kubelet's first back-off.
inline constexpr Duration kLoneRestart = std::chrono::seconds(10);

struct Deployment {
  // Never null.
  const Runner* runner;
  // Every candidate is like this one. Its work does not ask a Term.
  Candidate candidate;
  int candidates = 3;
  Latency latency;
  uint64_t runs = 2000;
  int jobs = 1;
};

// fabric8 6 retries a black-holed call for 129 s, and then again to release.
inline constexpr Duration kSlowestGiveUp = std::chrono::minutes(5);

// Faults begin here, when the first leader is well established.
Duration SettledAt(const Deployment& deployment);

// The first candidate leads, because it starts first on a free Lease.
absl::StatusOr<Scenario> FleetOf(const Deployment& deployment, int candidates);

// The whole fleet, with one fault of this kind on its leader.
absl::StatusOr<Scenario> LeaderSuffers(const Deployment& deployment,
                                       const char* kind);

// Starting points for a fault: on a renewal's requests, and then kEvenPhases
// more across one renewal cycle.
inline constexpr int kEvenPhases = 16;
std::vector<Trigger> RenewalPhases(const Deployment& deployment);

}  // namespace tenure::model

#endif  // TENURE_MODEL_EXPLORE_DEPLOYMENT_H_
