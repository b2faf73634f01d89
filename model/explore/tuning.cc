#include "model/explore/tuning.h"

#include <functional>
#include <vector>

#include "absl/strings/str_cat.h"
#include "lib/os/status_macros.h"
#include "model/faults/fault_kind.h"
#include "model/runner/runner.h"
#include "sim/parallel.h"

namespace tenure::model {
namespace {

using sim::Range;
using std::chrono::milliseconds;
using std::chrono::seconds;

constexpr int kPhases = 16;
// Into how many the search for an outage divides the renew deadline.
constexpr int kSteps = 32;
constexpr int kQuickSteps = 4;
constexpr int kSeedsPerPhase = 4;
constexpr uint64_t kReleaseSeeds = 100;
constexpr uint64_t kSlowReplySeeds = 200;
// A release is a read and a write, each of which a client may repeat.
constexpr int kMaxReleaseRequests = 24;
constexpr Duration kResolution = milliseconds(10);
// fabric8 6 retries a black-holed call for 129 s, and then again to release.
constexpr Duration kSlowestGiveUp = std::chrono::minutes(5);

// Faults begin here, when the first leader is well established.
Duration Settled(const Deployment& deployment) {
  return 5 * deployment.candidate.settings.retry_period +
         20 * deployment.latency.High();
}

// The first candidate leads, because it starts first on a free Lease.
absl::StatusOr<Scenario> Fleet(const Deployment& deployment, int candidates) {
  Candidate candidate = deployment.candidate;
  candidate.work.checks_term = false;
  TENURE_RETURN_IF_ERROR(PrepareCandidate(candidate));
  const ElectorSettings& settings = candidate.settings;
  Scenario scenario{
      .duration = Settled(deployment) + 2 * settings.lease_duration +
                  8 * settings.retry_period + candidate.work.stop_time.high +
                  20 * deployment.latency.High(),
      .latency = deployment.latency,
      .lease = InitialLease{.duration_seconds = 1}};
  for (int i = 0; i < candidates; ++i) {
    candidate.name = i == 0 ? "first" : absl::StrCat("standby-", i);
    if (i > 0) {
      candidate.start = {4 * deployment.latency.High() + milliseconds(1),
                         4 * deployment.latency.High() + settings.retry_period};
    }
    scenario.candidates.push_back(candidate);
  }
  return scenario;
}

// Starting points across one renewal cycle, and on its requests.
std::vector<Trigger> Phases(const Deployment& deployment) {
  std::vector<Trigger> phases = {{.event = TriggerEvent::kWriteSent, .by = 0}};
  const Duration period = deployment.candidate.settings.retry_period;
  const Duration latency = deployment.latency.range.low;
  // Just before the next request, whether that counts from the send or the
  // reply.
  std::vector<Duration> offsets = {period + latency,
                                   std::max(period - latency, Duration(0))};
  for (int i = 0; i < kPhases; ++i) offsets.push_back(period * i / kPhases);
  for (const Duration offset : offsets) {
    phases.push_back(
        {.event = TriggerEvent::kRenewed, .plus = Range::Exactly(offset)});
  }
  return phases;
}

bool Survives(const Deployment& deployment, Scenario scenario, const char* kind,
              Duration outage, const std::vector<Trigger>& phases, int seeds) {
  uint64_t seed = 0;
  scenario.duration += outage;
  for (const Trigger& phase : phases) {
    scenario.faults = {
        MakeFault(kind, {.at = Range::Exactly(Settled(deployment)),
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
  return Survives(deployment, scenario, kind, outage, Phases(deployment),
                  kSeedsPerPhase);
}

Duration LongestSurvived(const Deployment& deployment, int steps,
                         const std::function<bool(Duration)>& survives) {
  const ElectorSettings& settings = deployment.candidate.settings;
  // A short outage can fail where a longer one does not, so go up in steps
  // first.
  const Duration step = std::max(
      kResolution, settings.renew_deadline / steps / kResolution * kResolution);
  Duration survived{0};
  while (survived < settings.lease_duration + kSlowestGiveUp &&
         survives(survived + step)) {
    survived += step;
  }
  for (Duration failed = survived + step; failed - survived > kResolution;) {
    const Duration middle = (survived + failed) / 2 / kResolution * kResolution;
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
  TENURE_ASSIGN_OR_RETURN(Scenario alone, Fleet(deployment, 1));
  // With no rival, it is enough to see the round out.
  const ElectorSettings& settings = deployment.candidate.settings;
  alone.duration =
      Settled(deployment) + 4 * settings.retry_period + settings.renew_deadline;
  const std::vector<Trigger> all = Phases(deployment);
  std::vector<Trigger> worst(all.begin(), all.end() - kPhases);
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

Expiry ExpiryOf(const Deployment& deployment) {
  return (*FindElector(deployment.candidate.elector))->expiry;
}

// client-go compares renew times in whole seconds, so a rival may be counting
// from an earlier renewal of the same second.
Duration UnseenRenewals(const Deployment& deployment) {
  if (ExpiryOf(deployment) != Expiry::kFromFirstSightOfSecond) return {};
  const Duration period = deployment.candidate.settings.retry_period;
  return (seconds(1) - Duration(1)) / period * period;
}

struct Margin {
  std::optional<Duration> least;
  Fault worst_fault;
  MarginParts parts;
};

// How long the release adds to the leader's work in this run.
absl::StatusOr<Duration> TimeToRelease(const Deployment& deployment,
                                       Scenario scenario, uint64_t seed,
                                       sim::Time work_ended) {
  scenario.candidates[0].settings.release = false;
  TENURE_RETURN_IF_ERROR(PrepareCandidate(scenario.candidates[0]));
  return work_ended -
         deployment.runner->Run(scenario, seed).history.terms.back().to;
}

// A lone leader meets each kind of lasting failure at each phase.
absl::StatusOr<Margin> MeasureMargin(const Deployment& deployment) {
  TENURE_ASSIGN_OR_RETURN(Scenario scenario, Fleet(deployment, 1));
  scenario.duration += kSlowestGiveUp;
  Margin margin{.least = Duration::max()};
  uint64_t seed = 0;
  for (const char* kind : {"partition", "hold", "refuse", "reject"}) {
    for (const Trigger& phase : Phases(deployment)) {
      scenario.faults = {
          MakeFault(kind, {.at = Range::Exactly(Settled(deployment)),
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

absl::StatusOr<Scenario> LeaderSuffers(const Deployment& deployment,
                                       const char* kind) {
  TENURE_ASSIGN_OR_RETURN(Scenario scenario,
                          Fleet(deployment, deployment.candidates));
  const Duration from = Settled(deployment);
  scenario.faults = {MakeFault(
      kind, {.at = {from, from + deployment.candidate.settings.retry_period},
             .on_leader = true})};
  if (deployment.candidates == 1) {
    scenario.candidates[0].restart = {Range::Exactly(kLoneRestart)};
    scenario.duration += kLoneRestart;
  }
  return scenario;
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
  TENURE_ASSIGN_OR_RETURN(Scenario scenario, Fleet(deployment, 1));
  scenario.duration += kSlowestGiveUp;
  Fault& outage = scenario.faults.emplace_back(
      MakeFault("reject", {.at = Range::Exactly(Settled(deployment)),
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
  return {MakeFault("drop_reply", {.at = Range::Exactly(Settled(deployment)),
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
      Scenario scenario, Fleet(deployment, std::max(deployment.candidates, 2)));
  scenario.duration += 2 * deployment.candidate.settings.renew_deadline;
  scenario.faults = std::move(faults);
  TENURE_ASSIGN_OR_RETURN(const FailoverReport report,
                          MeasureFailover(*deployment.runner, scenario, 1,
                                          kSlowReplySeeds, deployment.jobs));
  return report.ranges.max_overlap.max();
}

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

Duration LeaseToCover(Duration busy) {
  return std::chrono::ceil<seconds>(busy +
                                    std::max<Duration>(seconds(1), busy / 20));
}

bool RidesOut(const Deployment& deployment, Duration outage) {
  // With some to spare, for the jitter that these few seeds do not show.
  outage += deployment.candidate.settings.retry_period / 16 +
            4 * deployment.latency.High();
  const absl::StatusOr<Scenario> fleet = Fleet(deployment, 2);
  return fleet.ok() && Survives(deployment, *fleet, "refuse", outage) &&
         Survives(deployment, *fleet, "partition", outage);
}

absl::StatusOr<Duration> OutageTolerance(const Deployment& deployment,
                                         const char* kind) {
  TENURE_ASSIGN_OR_RETURN(const Scenario fleet, Fleet(deployment, 2));
  return LongestSurvived(deployment, kSteps, [&](Duration outage) {
    return Survives(deployment, fleet, kind, outage);
  });
}

absl::StatusOr<std::optional<Duration>> MarginOf(const Deployment& deployment) {
  TENURE_ASSIGN_OR_RETURN(const Margin margin, MeasureMargin(deployment));
  return margin.least;
}

absl::StatusOr<Duration> OutageSurvived(const Deployment& deployment) {
  TENURE_ASSIGN_OR_RETURN(const Duration refused,
                          QuickOutageTolerance(deployment, "refuse"));
  TENURE_ASSIGN_OR_RETURN(const Duration black_holed,
                          QuickOutageTolerance(deployment, "partition"));
  return std::min(refused, black_holed);
}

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
  TENURE_ASSIGN_OR_RETURN(const std::optional<Fault> outage,
                          OutageUntilRelease(deployment));
  assessment.releases_early = outage.has_value();
  if (!outage) {
    TENURE_ASSIGN_OR_RETURN(assessment.releases_early,
                            ReleasesEarly(deployment));
  }
  TENURE_ASSIGN_OR_RETURN(assessment.overlap,
                          SearchForOverlap(deployment, margin, outage));
  TENURE_ASSIGN_OR_RETURN(assessment.overlap_if_replies_are_lost,
                          LongestOverlap(deployment, LostReplies(deployment)));
  TENURE_ASSIGN_OR_RETURN(
      assessment.overlap_if_renewal_stalls,
      LongestOverlap(deployment, StalledRenewal(deployment)));
  return assessment;
}

absl::StatusOr<std::optional<Recommendation>> Recommend(
    Deployment deployment, const Demands& demands) {
  std::optional<Recommendation> nearest;
  // What the elector refuses at any timings is an error, not a demand unmet.
  deployment.candidate.settings.lease_duration = std::chrono::hours(12);
  deployment.candidate.settings.renew_deadline = std::chrono::hours(6);
  TENURE_RETURN_IF_ERROR(Fleet(deployment, 1).status());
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
        evidence.outage() < demands.outage / kResolution * kResolution ||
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
