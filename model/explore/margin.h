// The margin: the time from the end of a cut-off leader's work to the earliest
// instant at which a rival may start.

#ifndef TENURE_MODEL_EXPLORE_MARGIN_H_
#define TENURE_MODEL_EXPLORE_MARGIN_H_

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "model/explore/deployment.h"

namespace tenure::model {

// Where the lease goes when its holder is cut off in the worst way. The margin
// is `lease` less all the rest.
struct MarginParts {
  // The name of its kind.
  std::string fault;
  Duration lease{0};
  // From the last renewal until the elector stops trying.
  Duration giving_up{0};
  // A release that comes before the work is told to stop.
  Duration release{0};
  Duration stopping{0};
  // A rival may be counting from this much earlier than the last renewal.
  Duration head_start{0};
};

struct Margin {
  // Absent if the leader never stops.
  std::optional<Duration> least;
  Fault worst_fault;
  MarginParts parts;
};

// A lone leader meets each kind of lasting failure at each phase.
absl::StatusOr<Margin> MeasureMargin(const Deployment& deployment);
// Its `least` alone.
absl::StatusOr<std::optional<Duration>> MarginOf(const Deployment& deployment);

// client-go compares renew times in whole seconds, so a rival may be counting
// from an earlier renewal of the same second.
Duration UnseenRenewals(const Deployment& deployment);

// The shortest lease, in whole seconds, that leaves a margin of 1 s and of 5%
// to a leader that works for this long after its last renewal.
Duration LeaseToCover(Duration busy);

}  // namespace tenure::model

#endif  // TENURE_MODEL_EXPLORE_MARGIN_H_
