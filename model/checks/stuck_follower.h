#ifndef TENURE_MODEL_CHECKS_STUCK_FOLLOWER_H_
#define TENURE_MODEL_CHECKS_STUCK_FOLLOWER_H_

#include "model/checks/history.h"
#include "model/scenario/scenario.h"

namespace tenure::model {

// What the bound allows for polling, back-off and letting others go first.
inline constexpr int kPeriodsInBound = 5;

// How long nobody may act while a candidate is eligible.
Duration StuckBound(const Scenario& scenario, const History& history);

}  // namespace tenure::model

#endif  // TENURE_MODEL_CHECKS_STUCK_FOLLOWER_H_
