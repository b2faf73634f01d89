#include "model/checks/checks.h"

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <tuple>
#include <utility>
#include <vector>

namespace tenure::model {
namespace {

using sim::Time;

Violation Instant(ViolationKind kind, int candidate, Time at) {
  return {.kind = kind, .from = at, .to = at, .candidate = candidate};
}

// Joins violations that touch, then adds them to the verdict.
void AddMerged(std::vector<Violation> found, Time end, bool join_adjacent,
               Verdict& verdict) {
  std::stable_sort(
      found.begin(), found.end(),
      [](const auto& a, const auto& b) { return a.from < b.from; });
  const size_t first = verdict.violations.size();
  for (const Violation& next : found) {
    if (verdict.violations.size() > first &&
        (next.from < verdict.violations.back().to ||
         (join_adjacent && next.from == verdict.violations.back().to))) {
      verdict.violations.back().to =
          std::max(verdict.violations.back().to, next.to);
    } else {
      verdict.violations.push_back(next);
    }
    verdict.violations.back().ongoing = verdict.violations.back().to == end;
  }
}

// Reports overlaps, and returns the gaps in which nobody acted.
std::vector<Span> CheckOverlap(const History& history, Verdict& verdict) {
  std::vector<Span> acting = history.acting;
  std::erase_if(acting, [](const Span& span) { return span.from == span.to; });
  std::sort(acting.begin(), acting.end(), [](const Span& a, const Span& b) {
    return std::tie(a.from, a.candidate) < std::tie(b.from, b.candidate);
  });
  std::vector<Violation> overlaps;
  std::vector<Span> gaps;
  Span furthest;
  for (const Span& span : acting) {
    if (span.from > furthest.to) {
      gaps.push_back({.from = furthest.to, .to = span.from});
    }
    if (span.from < furthest.to) {
      overlaps.push_back({.kind = ViolationKind::kTwoLeaders,
                          .from = span.from,
                          .to = std::min(span.to, furthest.to),
                          .candidate = furthest.candidate,
                          .rival = span.candidate});
    }
    if (span.to > furthest.to) furthest = span;
  }
  if (furthest.to < history.end) {
    gaps.push_back({.from = furthest.to, .to = history.end});
  }

  AddMerged(std::move(overlaps), history.end, true, verdict);
  for (const Violation& overlap : verdict.violations) {
    verdict.max_overlap =
        std::max(verdict.max_overlap, overlap.to - overlap.from);
  }
  const Time first_term =
      history.terms.empty() ? history.end : history.terms.front().from;
  for (const Span& gap : gaps) {
    verdict.max_leaderless = std::max(verdict.max_leaderless,
                                      gap.to - std::max(gap.from, first_term));
  }
  return gaps;
}

void MeasureService(const History& history, Verdict& verdict) {
  if (history.terms.empty()) {
    verdict.max_unserved = history.end.time_since_epoch();
    return;
  }
  std::vector<Span> serving = history.serving;
  std::ranges::sort(serving, {}, &Span::from);
  serving.push_back({.from = history.end, .to = history.end});
  const Time first_term = history.terms.front().from;
  Time served_until = first_term;
  Duration unserved{0};
  for (const Span& span : serving) {
    const Duration gap = std::max(span.from - served_until, Duration(0));
    unserved += gap;
    verdict.max_unserved = std::max(verdict.max_unserved, gap);
    served_until = std::max(served_until, span.to);
  }
  if (history.end > first_term) {
    verdict.availability =
        1 - sim::Seconds(unserved) / sim::Seconds(history.end - first_term);
  }
}

void CheckStuck(const History& history, std::vector<Span> gaps, Duration bound,
                Verdict& verdict) {
  std::erase_if(
      gaps, [bound](const Span& gap) { return gap.to - gap.from <= bound; });
  if (gaps.empty()) return;
  std::vector<Time> restarts = history.disruptions;
  std::sort(restarts.begin(), restarts.end());
  std::vector<Span> counted;
  for (const Span& gap : gaps) {
    auto restart = std::upper_bound(restarts.begin(), restarts.end(), gap.from);
    for (Time from = gap.from; from < gap.to;) {
      const Time to =
          restart == restarts.end() ? gap.to : std::min(*restart++, gap.to);
      if (to - from > bound) counted.push_back({.from = from, .to = to});
      from = to;
    }
  }
  std::vector<Violation> stuck;
  for (const Span& able : history.available) {
    auto gap = std::partition_point(
        counted.begin(), counted.end(),
        [&](const Span& span) { return span.to <= able.from; });
    for (; gap != counted.end() && gap->from < able.to; ++gap) {
      const Time from = std::max(gap->from, able.from);
      const Time to = std::min(gap->to, able.to);
      if (to - from <= bound) continue;
      stuck.push_back({.kind = ViolationKind::kStuckFollower,
                       .from = from,
                       .to = to,
                       .candidate = able.candidate});
    }
  }
  AddMerged(std::move(stuck), history.end, false, verdict);
}

void CheckResourceWrites(const History& history, Verdict& verdict) {
  ResourceWrite newest;
  std::vector<Time> reported;
  for (const ResourceWrite& write : history.resource_writes) {
    if (write.term_start > newest.term_start) {
      newest = write;
      reported.clear();
    } else if (write.term_start < newest.term_start &&
               std::find(reported.begin(), reported.end(), write.term_start) ==
                   reported.end()) {
      reported.push_back(write.term_start);
      verdict.violations.push_back(
          Instant(ViolationKind::kStaleWrite, write.candidate, write.at));
      verdict.violations.back().rival = newest.candidate;
    }
  }
}

bool NamedAnother(const LeaseWrite& write) {
  return !write.before.spec.holder.empty() && !write.before_named_writer;
}

// A fast clock shortens the wait, and the elector allows for that elsewhere.
// A clock shows whole nanoseconds, so up to one is lost to rounding.
bool ReplacedLiveRecord(const LeaseWrite& write, const History& history) {
  const Duration too_short =
      std::chrono::seconds(write.before.spec.duration_seconds) - Duration(1);
  const __int128_t waited = (write.at - write.before_since).count();
  return NamedAnother(write) &&
         waited * history.fastest_clock_ppm <=
             static_cast<__int128_t>(too_short.count()) * kTrueRatePpm;
}

void CheckReleases(const History& history, Verdict& verdict) {
  for (const LeaseWrite& write : history.lease_writes) {
    const bool emptied = NamedAnother(write) && write.after.spec.holder.empty();
    if (emptied || (write.deleted && ReplacedLiveRecord(write, history))) {
      verdict.violations.push_back(
          Instant(ViolationKind::kForeignRelease, write.candidate, write.at));
    }
  }
}

void CheckPromises(const Scenario& scenario, const History& history,
                   Verdict& verdict) {
  const auto report = [&](ViolationKind kind, int candidate, Time at) {
    if (scenario.candidates[candidate].makes_promises) {
      verdict.violations.push_back(Instant(kind, candidate, at));
    }
  };
  Version highest = Version::kNone;
  for (const Grant& grant : history.grants) {
    if (grant.stop_notices > 1 || grant.notice_overdue) {
      report(ViolationKind::kStopNotice, grant.candidate, grant.at);
    }
    if (grant.token == Version::kNone) continue;
    if (grant.token <= highest) {
      report(ViolationKind::kTokenOrder, grant.candidate, grant.at);
    }
    highest = std::max(highest, grant.token);
  }
  for (const LeaseWrite& write : history.lease_writes) {
    if (write.before.foreign != write.after.foreign) {
      report(ViolationKind::kFieldsLost, write.candidate, write.at);
    }
    if (!write.deleted && !write.after.spec.holder.empty() &&
        ReplacedLiveRecord(write, history)) {
      report(ViolationKind::kEarlyTakeover, write.candidate, write.at);
    }
  }
  for (const Moment& overstay : history.overstays) {
    report(ViolationKind::kOverstay, overstay.candidate, overstay.at);
  }
}

void CheckLosses(const History& history, Verdict& verdict) {
  for (const Span& loss : history.losses) {
    if (loss.from >= history.first_fault.value_or(sim::kEndOfTime)) return;
    verdict.violations.push_back(
        Instant(ViolationKind::kUnforcedLoss, loss.candidate, loss.from));
  }
}

// The slowest clock of the run, as far as the fleet is configured to allow.
int64_t SlowestAllowedPpm(const Scenario& scenario, const History& history) {
  if (history.slowest_clock_ppm == kTrueRatePpm) return kTrueRatePpm;
  const int64_t allowed =
      kTrueRatePpm * kTrueRatePpm / (kTrueRatePpm + AllowedDriftPpm(scenario));
  return std::max(history.slowest_clock_ppm, allowed);
}

}  // namespace

bool Verdict::Has(ViolationKind kind) const {
  return std::any_of(violations.begin(), violations.end(),
                     [kind](const Violation& v) { return v.kind == kind; });
}

Duration StuckBound(const Scenario& scenario, const History& history) {
  if (scenario.checks.stuck_after) return *scenario.checks.stuck_after;
  const Duration lease =
      std::max<Duration>(std::chrono::seconds(history.longest_record_seconds),
                         LongestLease(scenario));
  Duration retry{0};
  for (const Candidate& candidate : scenario.candidates) {
    retry = std::max(retry, candidate.settings.retry_period);
  }
  // These waits are timed by the candidates' own clocks.
  const __int128_t waits =
      (history.hang_noticed_after + lease + kPeriodsInBound * retry).count();
  const Duration in_true_time(static_cast<int64_t>(
      waits * kTrueRatePpm / SlowestAllowedPpm(scenario, history)));
  // A takeover needs at most five round trips.
  return in_true_time + 10 * scenario.latency.High();
}

Verdict Check(const Scenario& scenario, const History& history) {
  Verdict verdict;
  CheckStuck(history, CheckOverlap(history, verdict),
             StuckBound(scenario, history), verdict);
  CheckResourceWrites(history, verdict);
  CheckReleases(history, verdict);
  if (scenario.checks.promises) CheckPromises(scenario, history, verdict);
  if (scenario.checks.keeps_term) CheckLosses(history, verdict);
  MeasureService(history, verdict);
  std::stable_sort(
      verdict.violations.begin(), verdict.violations.end(),
      [](const Violation& a, const Violation& b) { return a.from < b.from; });
  return verdict;
}

}  // namespace tenure::model
