// Judges and recommends lease timings by simulating them.

#ifndef TENURE_MODEL_EXPLORE_TUNING_H_
#define TENURE_MODEL_EXPLORE_TUNING_H_

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"
#include "model/electors/registry.h"
#include "model/explore/failover.h"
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
  // The Lease can be released so long before the work ends that a rival which
  // happens to look has time to start.
  bool releases_early = false;
  // A run in which two leaders do overlap, with its seed.
  std::optional<Scenario> overlap;
  // safe() assumes that no reply is slow or lost, since few timings survive
  // that. These are the longest overlaps seen in two such cases, or zero.
  Duration overlap_if_replies_are_lost{0};
  Duration overlap_if_renewal_stalls{0};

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
    return margin && *margin >= Duration(0) && !releases_early && !overlap;
  }
};

absl::StatusOr<Assessment> Assess(const Deployment& deployment);

// Parts of an Assessment, for when there are many to make: `margin`, `crash`,
// and `outage()` from fewer runs.
absl::StatusOr<std::optional<Duration>> MarginOf(const Deployment& deployment);
absl::StatusOr<FailoverReport> FailoverAfterCrash(const Deployment& deployment);
absl::StatusOr<Duration> OutageSurvived(const Deployment& deployment);

// Whether no term is lost to such an outage, refused or black-holed.
bool RidesOut(const Deployment& deployment, Duration outage);

// `kind` names a fault on requests, such as "refuse" or "partition".
absl::StatusOr<Duration> OutageTolerance(const Deployment& deployment,
                                         const char* kind);

// The shortest lease, in whole seconds, that leaves a margin of 1 s and of 5%
// to a leader that works for this long after its last renewal.
Duration LeaseToCover(Duration busy);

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
