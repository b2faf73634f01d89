#include "model/explore/overlap.h"

#include <algorithm>
#include <chrono>
#include <utility>
#include <vector>

#include "lib/os/status_macros.h"
#include "model/explore/failover.h"
#include "model/faults/fault_kind.h"
#include "sim/parallel.h"

namespace tenure::model {
namespace {

using sim::Range;
using std::chrono::seconds;

constexpr uint64_t kReleaseSeeds = 100;
constexpr uint64_t kSlowReplySeeds = 200;
// A release is a read and a write, each of which a client may repeat.
constexpr int kMaxReleaseRequests = 24;

std::optional<Scenario> FindOverlap(const Deployment& deployment,
                                    const Scenario& scenario, uint64_t runs) {
  const uint64_t index =
      sim::ParallelFor(runs, deployment.jobs, [&](uint64_t i, int /*worker*/) {
        return !deployment.runner->Run(scenario, i + 1)
                    .verdict.Has(ViolationKind::kTwoLeaders);
      });
  if (index == runs) return std::nullopt;
  Scenario found = scenario;
  found.seed = index + 1;
  // A file draws its ranges anew, so it gets the times that this seed drew.
  Fault& fault = found.faults[0];
  sim::SeededChooser chooser(found.seed);
  sim::Stream draws(&chooser, "fault", fault.stream);
  fault.at = Range::Exactly(draws.Within(fault.at));
  if (fault.length) fault.length = Range::Exactly(draws.Within(*fault.length));
  return found;
}

// A link that comes back lets a release through while the work still runs.
Scenario WithHealingPartition(Scenario scenario) {
  const ElectorSettings& settings = scenario.candidates[0].settings;
  scenario.faults[0].kind = FindFaultKind("partition");
  scenario.faults[0].length = {
      settings.renew_deadline - settings.retry_period,
      2 * (settings.renew_deadline + settings.retry_period)};
  return scenario;
}

bool ShowsEarlyRelease(const Deployment& deployment, const Scenario& scenario,
                       uint64_t seed) {
  // A rival's read is answered, its write goes out, and that is answered.
  const Duration takeover = 3 * deployment.latency.range.low;
  const History history = deployment.runner->Run(scenario, seed).history;
  return std::ranges::any_of(
      history.holder_writes, [&](const HolderWrite& write) {
        return write.after.empty() && !history.terms.empty() &&
               write.at + takeover < history.terms.front().to;
      });
}

// Every renewal fails, and the release is the first request to succeed. An
// outage of a random length seldom ends just then, so this one counts requests.
absl::StatusOr<std::optional<Fault>> OutageUntilRelease(
    const Deployment& deployment) {
  TENURE_ASSIGN_OR_RETURN(Scenario scenario, FleetOf(deployment, 1));
  scenario.duration += kSlowestGiveUp;
  Fault& outage = scenario.faults.emplace_back(
      MakeFault("reject", {.at = Range::Exactly(SettledAt(deployment)),
                           .after = Trigger{.event = TriggerEvent::kRenewed},
                           .on_leader = true}));
  EventLog log;
  deployment.runner->Run(scenario, /*seed=*/1, &log);
  const auto from =
      std::ranges::find(log.events, EventKind::kFaultStarted, &Event::kind);
  const auto to = std::ranges::find(from, log.events.end(),
                                    EventKind::kWorkEnded, &Event::kind);
  const int sent = static_cast<int>(
      std::ranges::count(from, to, EventKind::kSent, &Event::kind));
  for (outage.count = sent;
       outage.count > std::max(0, sent - kMaxReleaseRequests); --outage.count) {
    if (ShowsEarlyRelease(deployment, scenario, /*seed=*/1)) return outage;
  }
  return std::nullopt;
}

// It takes a lone leader, so that no rival's luck is needed to show it.
absl::StatusOr<bool> ReleasesEarly(Deployment deployment) {
  deployment.candidates = 1;
  TENURE_ASSIGN_OR_RETURN(const Scenario stop,
                          LeaderSuffers(deployment, "stop"));
  for (const Scenario& scenario : {stop, WithHealingPartition(stop)}) {
    for (uint64_t seed = 1; seed <= kReleaseSeeds; ++seed) {
      if (ShowsEarlyRelease(deployment, scenario, seed)) return true;
    }
  }
  return false;
}

// Even a lone replica has a rival during a rolling update.
absl::StatusOr<std::optional<Scenario>> SearchForOverlap(
    Deployment deployment, const Margin& margin,
    const std::optional<Fault>& outage) {
  deployment.candidates = std::max(deployment.candidates, 2);
  TENURE_ASSIGN_OR_RETURN(const Scenario stop,
                          LeaderSuffers(deployment, "stop"));
  std::optional<Scenario> overlap;
  if (!margin.least || *margin.least < seconds(1)) {
    Scenario cut_off = stop;
    cut_off.faults = {margin.worst_fault};
    // Where in a second it falls matters too.
    cut_off.faults[0].at.high += UnseenRenewals(deployment);
    overlap = FindOverlap(deployment, cut_off, 20 * deployment.runs);
  }
  Scenario standby_stops = stop;
  standby_stops.faults[0].on_leader = false;
  standby_stops.faults[0].on_followers = true;
  std::vector<Scenario> scenarios = {stop, WithHealingPartition(stop),
                                     standby_stops};
  if (outage) scenarios.emplace_back(stop).faults = {*outage};
  for (const Scenario& scenario : scenarios) {
    if (overlap) break;
    overlap = FindOverlap(deployment, scenario, deployment.runs);
  }
  return overlap;
}

// The replies to the leader's writes are lost. A release then frees the Lease,
// while the leader waits for the answer.
std::vector<Fault> LostReplies(const Deployment& deployment) {
  return {MakeFault("drop_reply", {.at = Range::Exactly(SettledAt(deployment)),
                                   .on = {0},
                                   .only = Only::kWrite})};
}

// The first renewal lands late, with the time at which it began, and the leader
// is then cut off. A standby may not count it, or count from that time.
std::vector<Fault> StalledRenewal(const Deployment& deployment) {
  const ElectorSettings& settings = deployment.candidate.settings;
  const Trigger elected = {.event = TriggerEvent::kWorkStarted};
  const Range stall = {settings.renew_deadline / 2, settings.renew_deadline};
  const Trigger between_rounds = {
      .event = TriggerEvent::kRenewed,
      .plus = Range::Exactly(settings.retry_period / 2)};
  return {MakeFault("hold", {.after = elected, .length = stall, .on = {0}}),
          MakeFault("partition", {.after = between_rounds, .on = {0}})};
}

absl::StatusOr<Duration> LongestOverlap(const Deployment& deployment,
                                        std::vector<Fault> faults) {
  TENURE_ASSIGN_OR_RETURN(
      Scenario scenario,
      FleetOf(deployment, std::max(deployment.candidates, 2)));
  scenario.duration += 2 * deployment.candidate.settings.renew_deadline;
  scenario.faults = std::move(faults);
  TENURE_ASSIGN_OR_RETURN(const FailoverReport report,
                          MeasureFailover(*deployment.runner, scenario, 1,
                                          kSlowReplySeeds, deployment.jobs));
  return report.ranges.max_overlap.max();
}

}  // namespace

absl::StatusOr<Overlaps> FindOverlaps(const Deployment& deployment,
                                      const Margin& margin) {
  Overlaps found;
  TENURE_ASSIGN_OR_RETURN(const std::optional<Fault> outage,
                          OutageUntilRelease(deployment));
  found.releases_early = outage.has_value();
  if (!outage) {
    TENURE_ASSIGN_OR_RETURN(found.releases_early, ReleasesEarly(deployment));
  }
  TENURE_ASSIGN_OR_RETURN(found.run,
                          SearchForOverlap(deployment, margin, outage));
  TENURE_ASSIGN_OR_RETURN(found.if_replies_are_lost,
                          LongestOverlap(deployment, LostReplies(deployment)));
  TENURE_ASSIGN_OR_RETURN(
      found.if_renewal_stalls,
      LongestOverlap(deployment, StalledRenewal(deployment)));
  return found;
}

}  // namespace tenure::model
