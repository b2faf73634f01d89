// Draws other timings for a fleet, and a latency to go with them.

#ifndef TENURE_MODEL_EXPLORE_VARY_TIMINGS_H_
#define TENURE_MODEL_EXPLORE_VARY_TIMINGS_H_

#include <cstdint>

#include "model/scenario/scenario.h"

namespace tenure::model {

// The fleet with timings from the whole range that its electors accept, and a
// latency up to the limit in docs/guarantees.md. Its other durations are scaled
// with the lease. A term that is lost before any fault is then a violation.
Scenario VaryTimings(const Scenario& fleet, uint64_t seed);

// A short delay leaves a candidate eligible, as the checks see it. Where it
// could take the round trip past the limit, this makes it a long one.
void KeepDelaysToTheLimit(Scenario& scenario);

}  // namespace tenure::model

#endif  // TENURE_MODEL_EXPLORE_VARY_TIMINGS_H_
