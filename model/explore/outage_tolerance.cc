#include "model/explore/outage_tolerance.h"

#include <algorithm>
#include <functional>
#include <vector>

#include "lib/os/status_macros.h"
#include "model/faults/fault_kind.h"

namespace tenure::model {
namespace {

using sim::Range;

// Into how many the search for an outage divides the renew deadline.
constexpr int kSteps = 32;
constexpr int kQuickSteps = 4;
constexpr int kSeedsPerPhase = 4;

bool Survives(const Deployment& deployment, Scenario scenario, const char* kind,
              Duration outage, const std::vector<Trigger>& phases, int seeds) {
  uint64_t seed = 0;
  scenario.duration += outage;
  for (const Trigger& phase : phases) {
    scenario.faults = {
        MakeFault(kind, {.at = Range::Exactly(SettledAt(deployment)),
                         .after = phase,
                         .length = Range::Exactly(outage)})};
    for (int i = 0; i < seeds; ++i) {
      const History history = deployment.runner->Run(scenario, ++seed).history;
      if (history.terms.size() != 1 || history.terms[0].to != history.end) {
        return false;
      }
    }
  }
  return true;
}

bool Survives(const Deployment& deployment, const Scenario& scenario,
              const char* kind, Duration outage) {
  return Survives(deployment, scenario, kind, outage, RenewalPhases(deployment),
                  kSeedsPerPhase);
}

Duration LongestSurvived(const Deployment& deployment, int steps,
                         const std::function<bool(Duration)>& survives) {
  const ElectorSettings& settings = deployment.candidate.settings;
  // A short outage can fail where a longer one does not, so go up in steps
  // first.
  const Duration step =
      std::max(kOutageResolution, settings.renew_deadline / steps /
                                      kOutageResolution * kOutageResolution);
  Duration survived{0};
  while (survived < settings.lease_duration + kSlowestGiveUp &&
         survives(survived + step)) {
    survived += step;
  }
  for (Duration failed = survived + step;
       failed - survived > kOutageResolution;) {
    const Duration middle =
        (survived + failed) / 2 / kOutageResolution * kOutageResolution;
    if (survives(middle)) {
      survived = middle;
    } else {
      failed = middle;
    }
  }
  return survived;
}

// An outage usually does most harm if it starts on a request or just before
// one. Another start joins the search only if it proves worse.
absl::StatusOr<Duration> QuickOutageTolerance(const Deployment& deployment,
                                              const char* kind) {
  TENURE_ASSIGN_OR_RETURN(Scenario alone, FleetOf(deployment, 1));
  // With no rival, it is enough to see the round out.
  const ElectorSettings& settings = deployment.candidate.settings;
  alone.duration = SettledAt(deployment) + 4 * settings.retry_period +
                   settings.renew_deadline;
  const std::vector<Trigger> all = RenewalPhases(deployment);
  std::vector<Trigger> worst(all.begin(), all.end() - kEvenPhases);
  while (true) {
    const Duration longest =
        LongestSurvived(deployment, kQuickSteps, [&](Duration outage) {
          return Survives(deployment, alone, kind, outage, worst, 1);
        });
    const auto worse = std::ranges::find_if(all, [&](const Trigger& phase) {
      return longest > Duration(0) && std::ranges::count(worst, phase) == 0 &&
             !Survives(deployment, alone, kind, longest, {phase}, 1);
    });
    if (worse == all.end()) return longest;
    worst.push_back(*worse);
  }
}

}  // namespace

bool RidesOut(const Deployment& deployment, Duration outage) {
  // With some to spare, for the jitter that these few seeds do not show.
  outage += deployment.candidate.settings.retry_period / 16 +
            4 * deployment.latency.High();
  const absl::StatusOr<Scenario> fleet = FleetOf(deployment, 2);
  return fleet.ok() && Survives(deployment, *fleet, "refuse", outage) &&
         Survives(deployment, *fleet, "partition", outage);
}

absl::StatusOr<Duration> OutageTolerance(const Deployment& deployment,
                                         const char* kind) {
  TENURE_ASSIGN_OR_RETURN(const Scenario fleet, FleetOf(deployment, 2));
  return LongestSurvived(deployment, kSteps, [&](Duration outage) {
    return Survives(deployment, fleet, kind, outage);
  });
}

absl::StatusOr<Duration> OutageSurvived(const Deployment& deployment) {
  TENURE_ASSIGN_OR_RETURN(const Duration refused,
                          QuickOutageTolerance(deployment, "refuse"));
  TENURE_ASSIGN_OR_RETURN(const Duration black_holed,
                          QuickOutageTolerance(deployment, "partition"));
  return std::min(refused, black_holed);
}

}  // namespace tenure::model
