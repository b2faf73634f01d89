#include "model/explore/margin.h"

#include <algorithm>
#include <chrono>

#include "lib/os/status_macros.h"
#include "model/electors/registry.h"
#include "model/faults/fault_kind.h"

namespace tenure::model {
namespace {

using sim::Range;
using std::chrono::seconds;

Expiry ExpiryOf(const Deployment& deployment) {
  return (*FindElector(deployment.candidate.elector))->expiry;
}

// How long the release adds to the leader's work in this run.
absl::StatusOr<Duration> TimeToRelease(const Deployment& deployment,
                                       Scenario scenario, uint64_t seed,
                                       sim::Time work_ended) {
  scenario.candidates[0].settings.release = false;
  TENURE_RETURN_IF_ERROR(PrepareCandidate(scenario.candidates[0]));
  return work_ended -
         deployment.runner->Run(scenario, seed).history.terms.back().to;
}

}  // namespace

absl::StatusOr<Margin> MeasureMargin(const Deployment& deployment) {
  TENURE_ASSIGN_OR_RETURN(Scenario scenario, FleetOf(deployment, 1));
  scenario.duration += kSlowestGiveUp;
  Margin margin{.least = Duration::max()};
  uint64_t seed = 0;
  for (const char* kind : {"partition", "hold", "refuse", "reject"}) {
    for (const Trigger& phase : RenewalPhases(deployment)) {
      scenario.faults = {
          MakeFault(kind, {.at = Range::Exactly(SettledAt(deployment)),
                           .after = phase,
                           .on_leader = true})};
      EventLog log;
      const History history =
          deployment.runner->Run(scenario, ++seed, &log).history;
      const auto last = std::find_if(
          log.events.rbegin(), log.events.rend(), [](const Event& event) {
            return event.kind == EventKind::kLeaseChanged &&
                   !event.lease.spec.holder.empty();
          });
      if (history.terms.empty() || last == log.events.rend()) {
        return absl::InvalidArgumentError(
            "with these timings and this latency nobody ever becomes leader");
      }
      if (history.terms.back().to == history.end) {
        return Margin{std::nullopt, scenario.faults[0]};
      }
      const sim::Time work_ended = history.terms.back().to;
      MarginParts parts{
          .fault = kind,
          .lease = seconds(last->lease.spec.duration_seconds),
          .stopping = deployment.candidate.work.stop_time.high,
          .head_start =
              ExpiryOf(deployment) == Expiry::kFromRenewTime
                  ? scenario.WallAt(last->at) - last->lease.spec.renew_time
                  : UnseenRenewals(deployment)};
      const Duration busy = work_ended - last->at;
      const Duration left = parts.lease - parts.head_start - busy;
      if (left >= *margin.least) continue;
      TENURE_ASSIGN_OR_RETURN(
          parts.release, TimeToRelease(deployment, scenario, seed, work_ended));
      parts.giving_up = busy - parts.release - parts.stopping;
      margin = {left, scenario.faults[0], parts};
    }
  }
  return margin;
}

absl::StatusOr<std::optional<Duration>> MarginOf(const Deployment& deployment) {
  TENURE_ASSIGN_OR_RETURN(const Margin margin, MeasureMargin(deployment));
  return margin.least;
}

Duration UnseenRenewals(const Deployment& deployment) {
  if (ExpiryOf(deployment) != Expiry::kFromFirstSightOfSecond) return {};
  const Duration period = deployment.candidate.settings.retry_period;
  return (seconds(1) - Duration(1)) / period * period;
}

Duration LeaseToCover(Duration busy) {
  return std::chrono::ceil<seconds>(busy +
                                    std::max<Duration>(seconds(1), busy / 20));
}

}  // namespace tenure::model
