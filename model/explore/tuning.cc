#include "model/explore/tuning.h"

#include <chrono>

#include "lib/os/status_macros.h"
#include "model/explore/outage_tolerance.h"

namespace tenure::model {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;

// For the deployment's retry period: the shortest deadline that rides out the
// outage, then the shortest lease that leaves a margin of 1 s and of 5%.
bool FitTimings(Deployment& deployment, Duration outage) {
  ElectorSettings& settings = deployment.candidate.settings;
  const Duration stop_time = deployment.candidate.work.stop_time.high;
  const auto works = [&](seconds deadline) {
    settings.renew_deadline = deadline;
    settings.lease_duration = std::chrono::ceil<seconds>(
        3 * deadline + 2 * stop_time + settings.retry_period);
    return RidesOut(deployment, outage);
  };
  seconds fails(0);
  auto enough = std::chrono::ceil<seconds>(
      2 * outage + 4 * settings.retry_period + 20 * deployment.latency.High() +
      settings.request_timeout.value_or(Duration(0)) + seconds(1));
  if (!works(enough)) return false;
  while (enough - fails > seconds(1)) {
    const seconds middle = (fails + enough) / 2;
    if (works(middle)) {
      enough = middle;
    } else {
      fails = middle;
    }
  }
  works(enough);
  const absl::StatusOr<Margin> margin = MeasureMargin(deployment);
  if (!margin.ok() || !margin->least) return false;
  const Duration busy = std::max(settings.lease_duration - *margin->least,
                                 settings.renew_deadline + stop_time);
  settings.lease_duration = LeaseToCover(busy);
  return true;
}

}  // namespace

absl::StatusOr<FailoverReport> FailoverAfterCrash(
    const Deployment& deployment) {
  TENURE_ASSIGN_OR_RETURN(const Scenario crash,
                          LeaderSuffers(deployment, "crash"));
  return MeasureFailover(*deployment.runner, crash, 1, deployment.runs,
                         deployment.jobs);
}

absl::StatusOr<Assessment> Assess(const Deployment& deployment) {
  Assessment assessment;
  TENURE_ASSIGN_OR_RETURN(const Margin margin, MeasureMargin(deployment));
  assessment.margin = margin.least;
  assessment.parts = margin.parts;
  TENURE_ASSIGN_OR_RETURN(assessment.refused_outage,
                          OutageTolerance(deployment, "refuse"));
  TENURE_ASSIGN_OR_RETURN(assessment.black_holed_outage,
                          OutageTolerance(deployment, "partition"));
  TENURE_ASSIGN_OR_RETURN(assessment.crash, FailoverAfterCrash(deployment));
  TENURE_ASSIGN_OR_RETURN(const Scenario stop,
                          LeaderSuffers(deployment, "stop"));
  TENURE_ASSIGN_OR_RETURN(assessment.graceful,
                          MeasureFailover(*deployment.runner, stop, 1,
                                          deployment.runs, deployment.jobs));
  TENURE_ASSIGN_OR_RETURN(const Scenario partition,
                          LeaderSuffers(deployment, "partition"));
  TENURE_ASSIGN_OR_RETURN(assessment.partition,
                          MeasureFailover(*deployment.runner, partition, 1,
                                          deployment.runs, deployment.jobs));
  TENURE_ASSIGN_OR_RETURN(assessment.overlaps,
                          FindOverlaps(deployment, margin));
  return assessment;
}

absl::StatusOr<std::optional<Recommendation>> Recommend(
    Deployment deployment, const Demands& demands) {
  std::optional<Recommendation> nearest;
  // What the elector refuses at any timings is an error, not a demand unmet.
  deployment.candidate.settings.lease_duration = std::chrono::hours(12);
  deployment.candidate.settings.renew_deadline = std::chrono::hours(6);
  TENURE_RETURN_IF_ERROR(FleetOf(deployment, 1).status());
  // Longer periods mean fewer requests; shorter ones, a faster failover.
  for (const int period_ms : {60'000, 30'000, 20'000, 15'000, 10'000, 5000,
                              3000, 2000, 1000, 500, 250}) {
    const milliseconds period(period_ms);
    if (period > std::max<Duration>(seconds(2), demands.outage / 4)) continue;
    // No lease both outlasts the outage and ends sooner, so only the nearest
    // matters.
    if (demands.failover && *demands.failover <= demands.outage &&
        period != seconds(1)) {
      continue;
    }
    deployment.candidate.settings.retry_period = period;
    if (!FitTimings(deployment, demands.outage)) continue;
    TENURE_ASSIGN_OR_RETURN(const Assessment evidence, Assess(deployment));
    if (!evidence.safe() ||
        evidence.outage() <
            demands.outage / kOutageResolution * kOutageResolution ||
        evidence.crash.runs_without_successor > 0) {
      continue;
    }
    const Duration slowest = evidence.crash.failover.max();
    if (nearest && slowest >= nearest->evidence.crash.failover.max()) continue;
    nearest = {deployment.candidate.settings, evidence,
               slowest <= demands.failover.value_or(slowest)};
    if (nearest->meets_demands) break;
  }
  return nearest;
}

}  // namespace tenure::model
