// Looks for runs in which a deployment has two leaders.

#ifndef TENURE_MODEL_EXPLORE_OVERLAP_H_
#define TENURE_MODEL_EXPLORE_OVERLAP_H_

#include <optional>

#include "absl/status/statusor.h"
#include "model/explore/deployment.h"
#include "model/explore/margin.h"

namespace tenure::model {

struct Overlaps {
  // The Lease can be released so long before the work ends that a rival which
  // happens to look has time to start.
  bool releases_early = false;
  // A run in which two leaders do overlap, with its seed.
  std::optional<Scenario> run;
  // The two above assume that no reply is slow or lost, since few timings
  // survive that. These are the longest overlaps seen in two such cases, or
  // zero.
  Duration if_replies_are_lost{0};
  Duration if_renewal_stalls{0};
};

absl::StatusOr<Overlaps> FindOverlaps(const Deployment& deployment,
                                      const Margin& margin);

}  // namespace tenure::model

#endif  // TENURE_MODEL_EXPLORE_OVERLAP_H_
