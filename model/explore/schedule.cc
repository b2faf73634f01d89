#include "model/explore/schedule.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>

#include "model/checks/check.h"
#include "model/checks/stuck_follower.h"
#include "model/explore/vary_timings.h"

namespace tenure::model {
namespace {

using sim::Range;
using std::chrono::milliseconds;

constexpr std::array kTriggers = {
    TriggerEvent::kWriteSent,   TriggerEvent::kWriteSent,
    TriggerEvent::kWriteSent,   TriggerEvent::kReadSent,
    TriggerEvent::kRenewed,     TriggerEvent::kRenewed,
    TriggerEvent::kAcquired,    TriggerEvent::kWorkStarted,
    TriggerEvent::kWorkStopped, TriggerEvent::kLost,
    TriggerEvent::kReleased,    TriggerEvent::kExited};
constexpr std::array kEnds = {TriggerEvent::kHolderChanged,
                              TriggerEvent::kHolderChanged, TriggerEvent::kLost,
                              TriggerEvent::kWorkStarted,
                              TriggerEvent::kWorkStopped};

// With able_to_lead there is no Lease to watch.
constexpr std::array kWorkTriggers = {TriggerEvent::kWorkStarted,
                                      TriggerEvent::kWorkStopped};

// The programs' own timeouts are unknown, but they lie within the bound.
ElectorSettings TimingsWithin(Duration bound) {
  ElectorSettings timings;
  timings.lease_duration = bound * 3 / 4;
  timings.renew_deadline = bound / 2;
  timings.retry_period = bound / 8;
  return timings;
}

Duration LongestWait(const Scenario& fleet) {
  if (fleet.able_to_lead) {
    // A fault must be able to outlast the overlap that is allowed.
    return std::max(TimingsWithin(*fleet.checks.stuck_after).lease_duration,
                    fleet.checks.fenced_overlap.value_or(Duration(0)));
  }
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

Scenario PrepareForSearch(const Scenario& fleet) {
  Scenario base = fleet;
  base.checks.promises = !fleet.able_to_lead;
  // A client that loses its session with a server may have no choice. Members
  // that elect among themselves do.
  if (fleet.able_to_lead && !fleet.able_to_lead->majority_of.empty() &&
      !fleet.candidates[fleet.able_to_lead->majority_of.back()].is_service) {
    EnableCheck(ViolationKind::kNeedlessElection, base);
  }
  const Duration lease = LongestWait(fleet);
  const Duration recovery = std::max(StuckBound(fleet, {}), lease) + lease / 2;
  base.heal =
      fleet.heal.value_or(std::max(fleet.duration - recovery, 4 * lease));
  base.duration = std::max(fleet.duration, *base.heal + recovery);
  // An update may have to wait out the kubelet's longest back-off.
  if (HasPods(fleet)) base.duration += std::chrono::minutes(5);
  return base;
}

ScheduleDrawer::ScheduleDrawer(const Scenario& fleet,
                               const SearchOptions& options)
    : fleet_(fleet), options_(options) {
  SetFleet(fleet);
}

void ScheduleDrawer::SetFleet(const Scenario& fleet) {
  drawn_ = base_ = PrepareForSearch(fleet);
  max_length_ = options_.max_length.value_or(3 * LongestWait(fleet));
  kinds_ = options_.KindsFor(fleet);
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
  drawn_.faults.resize(base_.faults.size());
  for (uint64_t n = 1 + draws.Below(options_.max_faults); n > 0; --n) {
    const bool follows =
        drawn_.faults.size() > base_.faults.size() && !draws.OneIn(3);
    const FaultKind& kind = *draws.Among(enabled_);
    drawn_.faults.push_back(
        DrawFault(draws, kind, follows ? &drawn_.faults.back() : nullptr));
  }
  if (options_.vary_timings) KeepDelaysToTheLimit(drawn_);
  return drawn_;
}

void ScheduleDrawer::ChooseCandidates(sim::Stream& draws) {
  const size_t count = base_.candidates.size();
  const bool all = !base_.faults.empty() || HasPods(base_) || base_.has_peers ||
                   HasSharedProcesses(base_) || draws.OneIn(3);
  const size_t certain = draws.Below(count);
  present_.clear();
  for (size_t i = 0; i < count; ++i) {
    const bool present = all || i == certain || draws.OneIn(2);
    drawn_.candidates[i].start =
        present ? base_.candidates[i].start
                : Range::Exactly(base_.duration + milliseconds(1));
    if (present && base_.candidates[i].runs_from_start()) {
      present_.push_back(static_cast<int>(i));
    }
  }
}

Duration ScheduleDrawer::DrawDuration(sim::Stream& draws,
                                      const ElectorSettings& timings) const {
  const Duration period = timings.retry_period;
  const Duration deadline = timings.renew_deadline;
  const Duration lease = timings.lease_duration;
  const std::array moments = {Duration(0),          period,   deadline / 2,
                              deadline - period,    deadline, deadline + period,
                              lease - period,       lease,    lease + period,
                              2 * deadline + period};
  const std::array spreads = {3 * base_.latency.High(), period, period};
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

Fault ScheduleDrawer::DrawFault(sim::Stream& draws, const FaultKind& kind,
                                const Fault* previous) {
  Fault fault{.kind = &kind, .parameters = kind.defaults, .optional = true};
  const int someone = draws.Among(present_);
  const ElectorSettings timings = base_.able_to_lead
                                      ? TimingsWithin(*base_.checks.stuck_after)
                                      : base_.candidates[someone].settings;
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
      draws.Within({Duration(0), *base_.heal}));
  if (previous != nullptr) {
    at = previous->at.low +
         (draws.OneIn(3) ? Duration(0) : DrawDuration(draws, timings));
  }
  fault.at = Range::Exactly(at);
  DrawTiming(draws, timings, fault);
  const int servers = base_.control_plane.api_servers;
  if (servers > 1 && !base_.able_to_lead && kind.extent == Extent::kRequests &&
      draws.OneIn(2)) {
    fault.on.clear();
    fault.on_leader = fault.on_followers = false;
    fault.server = static_cast<int>(draws.Below(servers));
  }
  if (IsOnPeerLinks(fault, base_)) {
    DrawLinks(draws, fault);
  } else if (!kind.on_process_alone) {
    // It is about the Lease, which services do not use.
    std::erase_if(fault.on, [this](int target) {
      return base_.candidates[target].is_service;
    });
  }
  if (kind.draw) {
    kind.draw({draws, base_, [&] { return DrawDuration(draws, timings); }},
              fault);
  }
  return fault;
}

// Half are on all of their targets' links, in both directions.
void ScheduleDrawer::DrawLinks(sim::Stream& draws, Fault& fault) const {
  if (draws.OneIn(3)) {
    const std::vector<int> other = {draws.Among(present_)};
    if (other != fault.on) fault.to = {.named = other};
  }
  if (fault.kind->takes_direction && (fault.to || base_.able_to_lead) &&
      draws.OneIn(4)) {
    fault.direction = draws.OneIn(2) ? Direction::kOut : Direction::kIn;
  }
}

void ScheduleDrawer::DrawTiming(sim::Stream& draws,
                                const ElectorSettings& timings,
                                Fault& fault) const {
  const auto soon = [&] {
    const uint64_t choice = draws.Below(3);
    if (choice == 0) return Range{};
    if (choice == 1) return Range::Exactly(DrawDuration(draws, timings));
    return Range::Exactly(std::chrono::floor<milliseconds>(
        draws.Within({Duration(0), 3 * base_.latency.High()})));
  };
  const auto event_among = [&](const auto& usual) {
    return base_.able_to_lead ? draws.Among(kWorkTriggers) : draws.Among(usual);
  };
  // Without a Lease's renewals, few events come.
  if (draws.OneIn(base_.able_to_lead ? 4 : 2)) {
    fault.after = {.event = event_among(kTriggers), .plus = soon()};
    if (fault.on.size() == 1 && draws.OneIn(2)) {
      fault.after->by = fault.on.front();
    }
  }
  const FaultKind& kind = *fault.kind;
  if (kind.extent != Extent::kInstant &&
      !(kind.may_be_endless && draws.OneIn(2))) {
    // An event may never come, so only the default bound lets a fault wait for
    // one.
    if (max_length_ >= 3 * timings.lease_duration && draws.OneIn(4)) {
      fault.until = {.event = event_among(kEnds), .plus = soon()};
    } else {
      fault.length = Range::Exactly(DrawDuration(draws, timings));
    }
  }
  if (kind.extent == Extent::kRequests && !base_.able_to_lead) {
    if (kind.selects == Only::kAll && draws.OneIn(2)) {
      fault.only = draws.OneIn(3) ? Only::kRead : Only::kWrite;
    }
    if (draws.OneIn(3)) fault.count = 1 + static_cast<int>(draws.Below(3));
  }
  // Pods that are replaced every few seconds would only pile up.
  if (!fault.until && !kind.adds_up && !kind.needs_pod && draws.OneIn(12)) {
    fault.every =
        std::max(timings.retry_period, fault.length.value_or(Range{}).high +
                                           DrawDuration(draws, timings));
  }
}

}  // namespace tenure::model
