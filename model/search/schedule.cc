#include "model/search/schedule.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "model/search/vary_timings.h"

namespace tenure::model {
namespace {

using sim::Range;
using std::chrono::milliseconds;

constexpr std::array kTriggers = {
    Happening::kWriteSent, Happening::kWriteSent,   Happening::kWriteSent,
    Happening::kReadSent,  Happening::kRenewed,     Happening::kRenewed,
    Happening::kAcquired,  Happening::kWorkStarted, Happening::kWorkStopped,
    Happening::kLost,      Happening::kReleased,    Happening::kExited};
constexpr std::array kEnds = {Happening::kHolderChanged,
                              Happening::kHolderChanged, Happening::kLost,
                              Happening::kWorkStarted, Happening::kWorkStopped};
constexpr std::array kStatuses = {401, 403, 404, 409, 410,
                                  429, 429, 500, 503, 504};

Duration LongestWait(const Scenario& fleet) {
  Duration longest = LongestLease(fleet);
  if (fleet.lease) {
    longest = std::max<Duration>(
        longest,
        std::chrono::seconds(std::min(fleet.lease->duration_seconds, 3600)));
  }
  for (const Candidate& candidate : fleet.candidates) {
    longest = std::max(
        longest, candidate.settings.missing_lease_wait.value_or(Duration(0)));
  }
  return longest;
}

}  // namespace

Scenario SearchStage(const Scenario& fleet) {
  Scenario stage = fleet;
  stage.checks.promises = true;
  const Duration lease = LongestWait(fleet);
  const Duration recovery = std::max(StuckBound(fleet, {}), lease) + lease / 2;
  stage.heal =
      fleet.heal.value_or(std::max(fleet.duration - recovery, 4 * lease));
  stage.duration = std::max(fleet.duration, *stage.heal + recovery);
  return stage;
}

ScheduleDrawer::ScheduleDrawer(const Scenario& fleet,
                               const SearchOptions& options)
    : fleet_(fleet), options_(options) {
  SetFleet(fleet);
}

void ScheduleDrawer::SetFleet(const Scenario& fleet) {
  drawn_ = stage_ = SearchStage(fleet);
  leeway_ppm_ = ClockLeewayPpm(fleet);
  max_length_ = options_.max_length.value_or(3 * LongestWait(fleet));
  kinds_ = options_.kinds.empty() ? SafeFaultKinds(fleet) : options_.kinds;
  // Adding a kind to every search would change what each of its seeds means.
  if (options_.vary_timings && options_.kinds.empty() &&
      std::ranges::count(kinds_, FaultKind::kDeleteLease) > 0) {
    kinds_.push_back(FaultKind::kReplaceLease);
  }
}

const Scenario& ScheduleDrawer::Draw(uint64_t seed) {
  if (options_.vary_timings) SetFleet(VaryTimings(fleet_, seed));
  sim::SeededChooser chooser(seed);
  sim::Stream draws(&chooser, "search", "schedule");
  drawn_.seed = seed;
  ChooseCandidates(draws);
  // A few kinds at a time reach further than all at once, which crowd each
  // other out.
  enabled_.clear();
  for (uint64_t n = 1 + draws.Below(5); n > 0; --n) {
    enabled_.push_back(draws.Among(kinds_));
  }
  drawn_.faults.resize(stage_.faults.size());
  for (uint64_t n = 1 + draws.Below(options_.max_faults); n > 0; --n) {
    const bool follows =
        drawn_.faults.size() > stage_.faults.size() && !draws.OneIn(3);
    const FaultKind kind = draws.Among(enabled_);
    drawn_.faults.push_back(
        DrawFault(draws, kind, follows ? &drawn_.faults.back() : nullptr));
  }
  if (options_.vary_timings) KeepDelaysToTheLimit(drawn_);
  return drawn_;
}

void ScheduleDrawer::ChooseCandidates(sim::Stream& draws) {
  const size_t count = stage_.candidates.size();
  const bool all = !stage_.faults.empty() || draws.OneIn(3);
  const size_t certain = draws.Below(count);
  present_.clear();
  for (size_t i = 0; i < count; ++i) {
    const bool present = all || i == certain || draws.OneIn(2);
    drawn_.candidates[i].start =
        present ? stage_.candidates[i].start
                : Range::Exactly(stage_.duration + milliseconds(1));
    if (present) present_.push_back(static_cast<int>(i));
  }
}

Duration ScheduleDrawer::Telling(sim::Stream& draws,
                                 const ElectorSettings& timings) const {
  const Duration period = timings.retry_period;
  const Duration deadline = timings.renew_deadline;
  const Duration lease = timings.lease_duration;
  const std::array moments = {Duration(0),          period,   deadline / 2,
                              deadline - period,    deadline, deadline + period,
                              lease - period,       lease,    lease + period,
                              2 * deadline + period};
  const std::array spreads = {3 * stage_.latency.High(), period, period};
  Duration duration = draws.Within({Duration(0), max_length_});
  if (!draws.OneIn(4)) {
    const Duration spread = draws.Among(spreads);
    duration = draws.Among(moments);
    duration += draws.Within({-spread, spread});
  }
  return std::clamp<Duration>(
      std::chrono::floor<milliseconds>(std::chrono::abs(duration)),
      std::min<Duration>(milliseconds(1), max_length_), max_length_);
}

Fault ScheduleDrawer::DrawFault(sim::Stream& draws, FaultKind kind,
                                const Fault* previous) {
  Fault fault{.kind = kind, .optional = true};
  const int someone = draws.Among(present_);
  const ElectorSettings& timings = stage_.candidates[someone].settings;
  const uint64_t target = draws.Below(10);
  if (previous != nullptr && draws.OneIn(2)) {
    fault.on = previous->on;
    fault.on_leader = previous->on_leader;
    fault.on_followers = previous->on_followers;
  } else if (target < 4) {
    fault.on_leader = true;
  } else if (target < 8) {
    fault.on = {someone};
  } else if (target == 8) {
    fault.on_followers = true;
  }
  // Faults that come close together are the ones that interact.
  Duration at = std::chrono::floor<milliseconds>(
      draws.Within({Duration(0), *stage_.heal}));
  if (previous != nullptr) {
    at = previous->at.low +
         (draws.OneIn(3) ? Duration(0) : Telling(draws, timings));
  }
  fault.at = Range::Exactly(at);
  DrawTiming(draws, timings, fault);
  DrawParameters(draws, timings, fault);
  return fault;
}

void ScheduleDrawer::DrawTiming(sim::Stream& draws,
                                const ElectorSettings& timings,
                                Fault& fault) const {
  const auto soon = [&] {
    const uint64_t choice = draws.Below(3);
    if (choice == 0) return Range{};
    if (choice == 1) return Range::Exactly(Telling(draws, timings));
    return Range::Exactly(std::chrono::floor<milliseconds>(
        draws.Within({Duration(0), 3 * stage_.latency.High()})));
  };
  if (draws.OneIn(2)) {
    fault.after = {.event = draws.Among(kTriggers), .plus = soon()};
    if (fault.on.size() == 1 && draws.OneIn(2)) {
      fault.after->by = fault.on.front();
    }
  }
  const Extent extent = Info(fault.kind).extent;
  const bool ends_process =
      fault.kind == FaultKind::kCrash || fault.kind == FaultKind::kStop;
  const bool may_last = ends_process ||
                        fault.kind == FaultKind::kDeadConnection ||
                        fault.kind == FaultKind::kClock;
  if (extent != Extent::kInstant && !(may_last && draws.OneIn(2))) {
    // An event may never come, so only the default bound lets a fault wait for
    // one.
    if (max_length_ >= 3 * timings.lease_duration && draws.OneIn(4)) {
      fault.until = {.event = draws.Among(kEnds), .plus = soon()};
    } else {
      fault.length = Range::Exactly(Telling(draws, timings));
    }
  }
  if (extent == Extent::kRequests) {
    const bool one_sided = fault.kind == FaultKind::kConflict ||
                           fault.kind == FaultKind::kStaleReads;
    if (!one_sided && draws.OneIn(2)) {
      fault.only = draws.OneIn(3) ? Only::kRead : Only::kWrite;
    }
    if (draws.OneIn(3)) fault.count = 1 + static_cast<int>(draws.Below(3));
  }
  if (!fault.until && fault.kind != FaultKind::kClock && draws.OneIn(12)) {
    fault.every =
        std::max(timings.retry_period,
                 fault.length.value_or(Range{}).high + Telling(draws, timings));
  }
}

void ScheduleDrawer::DrawParameters(sim::Stream& draws,
                                    const ElectorSettings& timings,
                                    Fault& fault) const {
  switch (fault.kind) {
    case FaultKind::kDelay: {
      const uint64_t legs = 1 + draws.Below(3);
      if (legs & 1) {
        fault.request_delay = Range::Exactly(Telling(draws, timings));
      }
      if (legs & 2) fault.reply_delay = Range::Exactly(Telling(draws, timings));
      break;
    }
    case FaultKind::kReject:
      fault.status = draws.Among(kStatuses);
      if (fault.status >= http::kTooManyRequests && draws.OneIn(2)) {
        fault.retry_after = std::chrono::seconds(1 + draws.Below(8));
      }
      fault.after_commit =
          fault.status >= http::kInternalError && draws.OneIn(2);
      break;
    case FaultKind::kStaleReads:
    case FaultKind::kRollBack:
      fault.lag = Telling(draws, timings);
      break;
    case FaultKind::kClock:
      if (leeway_ppm_ > 0 && draws.OneIn(2)) {
        fault.rate_ppm += draws.OneIn(2) ? leeway_ppm_ : -leeway_ppm_;
      } else {
        fault.step =
            draws.OneIn(3) ? std::chrono::hours(1) : Telling(draws, timings);
        if (draws.OneIn(2)) fault.step = -fault.step;
      }
      break;
    case FaultKind::kKillWork:
      // No elector can notice a hang in work that reports no progress.
      fault.silent =
          draws.OneIn(2) && fault.on.size() == 1 &&
          stage_.candidates[fault.on.front()].settings.progress_timeout;
      break;
    case FaultKind::kTraffic:
      fault.requests = 1 + static_cast<int>(draws.Below(200));
      break;
    default:
      break;
  }
}

}  // namespace tenure::model
