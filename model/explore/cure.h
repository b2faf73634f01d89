// The least that must change to make unsafe timings safe.

#ifndef TENURE_MODEL_EXPLORE_CURE_H_
#define TENURE_MODEL_EXPLORE_CURE_H_

#include <vector>

#include "absl/status/statusor.h"
#include "model/explore/tuning.h"

namespace tenure::model {

struct Cure {
  ElectorSettings settings;
  Assessment evidence;
};

// It releases, and is not a component that has no way to be told otherwise.
bool CanTurnReleaseOff(const Candidate& candidate);

// Release off, a longer lease, or both: those that simulation shows to be safe,
// the one with the fastest failover after a crash first. `found` is the
// assessment of `deployment`.
absl::StatusOr<std::vector<Cure>> Cures(const Deployment& deployment,
                                        const Assessment& found);

}  // namespace tenure::model

#endif  // TENURE_MODEL_EXPLORE_CURE_H_
