// How long an API server outage a leader survives.

#ifndef TENURE_MODEL_EXPLORE_OUTAGE_TOLERANCE_H_
#define TENURE_MODEL_EXPLORE_OUTAGE_TOLERANCE_H_

#include <chrono>

#include "absl/status/statusor.h"
#include "model/explore/deployment.h"

namespace tenure::model {

inline constexpr Duration kOutageResolution = std::chrono::milliseconds(10);

// Whether no term is lost to such an outage, refused or black-holed.
bool RidesOut(const Deployment& deployment, Duration outage);

// `kind` names a fault on requests, such as "refuse" or "partition".
absl::StatusOr<Duration> OutageTolerance(const Deployment& deployment,
                                         const char* kind);

// The lesser of its tolerances for those two kinds, from fewer runs.
absl::StatusOr<Duration> OutageSurvived(const Deployment& deployment);

}  // namespace tenure::model

#endif  // TENURE_MODEL_EXPLORE_OUTAGE_TOLERANCE_H_
