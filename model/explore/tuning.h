// Judges and recommends lease timings by simulating them.

#ifndef TENURE_MODEL_EXPLORE_TUNING_H_
#define TENURE_MODEL_EXPLORE_TUNING_H_

#include <algorithm>
#include <optional>

#include "absl/status/statusor.h"
#include "model/explore/deployment.h"
#include "model/explore/failover.h"
#include "model/explore/margin.h"
#include "model/explore/overlap.h"

namespace tenure::model {

struct Demands {
  Duration outage{0};
  // For the slowest simulated failover after a crash.
  std::optional<Duration> failover;
};

struct Assessment {
  // The longest total outage that costs no term, whenever it begins.
  Duration refused_outage{0};
  Duration black_holed_outage{0};
  FailoverReport crash;
  FailoverReport graceful;
  FailoverReport partition;
  // From the end of a cut-off leader's work to the earliest instant at which a
  // rival may start. Negative: they can overlap. Absent: it never stops.
  std::optional<Duration> margin;
  MarginParts parts;
  Overlaps overlaps;

  Duration outage() const {
    return std::min(refused_outage, black_holed_outage);
  }
  bool FailsOverWithin(std::optional<Duration> limit) const {
    return !limit || (crash.runs_without_successor == 0 &&
                      crash.failover.max() <= *limit);
  }
  bool Meets(const Demands& demands) const {
    return outage() >= demands.outage && FailsOverWithin(demands.failover);
  }
  bool safe() const {
    return margin && *margin >= Duration(0) && !overlaps.releases_early &&
           !overlaps.run;
  }
};

absl::StatusOr<Assessment> Assess(const Deployment& deployment);

// An Assessment's `crash` alone, for when there are many to make.
absl::StatusOr<FailoverReport> FailoverAfterCrash(const Deployment& deployment);

struct Recommendation {
  ElectorSettings settings;
  Assessment evidence;
  // If not, these are the safe timings that come nearest.
  bool meets_demands = false;
};

// Keeps all of the deployment but its three timings. Absent if no timings make
// it both safe and able to ride out the outage.
absl::StatusOr<std::optional<Recommendation>> Recommend(Deployment deployment,
                                                        const Demands& demands);

}  // namespace tenure::model

#endif  // TENURE_MODEL_EXPLORE_TUNING_H_
