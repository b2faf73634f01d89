#include "model/checks/stuck_follower.h"

#include <cstddef>
#include <optional>
#include <set>

#include "model/checks/check.h"

namespace tenure::model {
namespace {

using enum EventKind;

class StuckFollower final : public Check {
 public:
  using Check::Check;

  void On(const Event& event) override {
    if (scenario.able_to_lead) return OnEventWithoutLease(event);
    if (event.kind == kFaultStarted || event.kind == kPeerLinkChanged) return;
    if (event.kind == kLeaseChanged || event.kind == kLeaseDeleted) {
      return OnLeaseWrite(event);
    }
    if (event.kind == kStoreRestored) {
      resets_.push_back(event.at);
      return;
    }
    for (Ownership& ownership : ownerships_) {
      if (ownership.owner == event.candidate) OnOwnerEvent(event, ownership);
    }
  }

  void Finish() override {
    const Duration bound = StuckBound(scenario, history);
    const std::vector<Span> counted = CountedGaps(bound);
    for (const Span& eligible : history.eligible) {
      auto gap =
          std::ranges::upper_bound(counted, eligible.from, {}, &Span::to);
      for (; gap != counted.end() && gap->from < eligible.to; ++gap) {
        const sim::Time from = std::max(gap->from, eligible.from);
        const sim::Time to = std::min(gap->to, eligible.to);
        if (to - from > bound) {
          violations.push_back(
              {.from = from, .to = to, .candidate = eligible.candidate});
        }
      }
    }
    MergeViolations(/*touching=*/false);
  }

  size_t Footprint() const override { return resets_.size(); }

 private:
  // A stretch in which one Lease names one process.
  struct Ownership {
    int owner = kNobody;
    sim::Time written_at;
    // The owner has not acted since it wrote the record.
    bool unused = false;
    bool has_reset = false;
  };

  struct FaultStart {
    int index = 0;
    sim::Time at;
    ptrdiff_t able_before = 0;
  };

  // No Lease shows whose turn it is, so a fault that disables any candidate may
  // have hit the next in line. Each fault is that excuse once between leaders.
  void OnEventWithoutLease(const Event& event) {
    const auto able =
        std::ranges::count_if(history.candidates, &CandidateState::eligible);
    if (event.kind == kWorkStarted) excused_faults_.clear();
    if (event.kind == kFaultStarted) {
      latest_fault_ = {event.value, event.at, able};
    } else if (latest_fault_ && latest_fault_->at == event.at &&
               (able < latest_fault_->able_before || MayEndASession(event)) &&
               excused_faults_.insert(latest_fault_->index).second) {
      resets_.push_back(event.at);
    }
  }

  // A candidate that a poor link has made unable keeps its place in line, so it
  // can be hit again.
  bool MayEndASession(const Event& event) const {
    if (const auto* link = std::get_if<PeerLinkState>(&event.detail)) {
      const auto is_unable = [&](int process) {
        const CandidateState& state = history.candidates[process];
        return state.live && !state.link_is_good;
      };
      return link->newest_dead || is_unable(event.candidate) ||
             is_unable(event.value);
    }
    return EventSet{kAskedToStop, kExited, kFrozen}.Has(event.kind) &&
           !scenario.candidates[event.candidate].is_service;
  }

  void OnOwnerEvent(const Event& event, Ownership& ownership) {
    if (event.kind == kWorkStarted || event.kind == kWorkResumed) {
      ownership.unused = ownership.has_reset = false;
    } else if (event.kind == kLinkChanged) {
      if (!history.candidates[ownership.owner].link_is_good) {
        OnOwnerCutOff(ownership);
      }
    } else if (event.kind == kConnectionsKilled) {
      OnOwnerCutOff(ownership);
    } else {
      resets_.push_back(event.at);
      if (event.kind == kExited) ownership.owner = kNobody;
    }
  }

  // No follower can tell a live record from one whose author was cut off before
  // it could act. The count starts again only once, though: an elector that
  // keeps a Lease it cannot use is at fault.
  void OnOwnerCutOff(Ownership& ownership) {
    if (!ownership.unused || ownership.has_reset) return;
    ownership.has_reset = true;
    resets_.push_back(ownership.written_at);
  }

  void OnLeaseWrite(const Event& event) {
    if (static_cast<size_t>(event.value) >= ownerships_.size()) {
      ownerships_.resize(event.value + 1);
    }
    Ownership& ownership = ownerships_[event.value];
    const LeaseWrite& write = event.write();
    if (event.new_holder() != event.old_holder()) ownership = {};
    if (event.candidate == kNobody) {
      const bool only_label = event.kind == kLeaseChanged && !write.created &&
                              write.before.spec == event.lease.spec;
      if (!only_label) resets_.push_back(event.at);
    }
    if (!event.IsOwnRecord()) return;
    // Whoever waits out its own claim on a new Lease begins an ownership after
    // it.
    if (IsClaim(write.before.spec) && !IsClaim(event.lease.spec)) {
      ownership.has_reset = false;
    }
    if (write.author_gone) {
      ownership.owner = kNobody;
      resets_.push_back(event.at);
      return;
    }
    const CandidateState& author = history.candidates[event.candidate];
    ownership.owner = event.candidate;
    ownership.written_at = event.at;
    ownership.unused = !author.acts();
    if (author.acts()) return;
    if (!author.live || author.frozen) {
      resets_.push_back(event.at);
      // A cut-off would add nothing to that, so it must not use up its one
      // turn.
      ownership.unused = false;
    } else if (!author.link_is_good || write.hit_by_fault) {
      OnOwnerCutOff(ownership);
    }
  }

  // The stretches with no leader and no reset that are longer than `bound`.
  std::vector<Span> CountedGaps(Duration bound) {
    std::ranges::sort(resets_);
    std::vector<Span> counted;
    for (const Span& gap : history.Gaps(history.acting, {})) {
      auto reset = std::ranges::upper_bound(resets_, gap.from);
      for (sim::Time from = gap.from; from < gap.to;) {
        const sim::Time to =
            reset == resets_.end() ? gap.to : std::min(*reset++, gap.to);
        if (to - from > bound) counted.push_back({.from = from, .to = to});
        from = to;
      }
    }
    return counted;
  }

  // By Lease.
  std::vector<Ownership> ownerships_;
  // When the count starts again. docs/checks.md lists the reasons.
  std::vector<sim::Time> resets_;
  std::optional<FaultStart> latest_fault_;
  std::set<int> excused_faults_;
};

std::string Sentence(const Wording& words) {
  const Scenario& scenario = words.scenario;
  const std::string& resource =
      scenario.resource_names[scenario.candidates[words.violation.candidate]
                                  .resource];
  return absl::StrCat(
      "nobody acts ", resource.empty() ? "" : "on " + resource + " ", "for ",
      words.length, ", although ", words.candidate,
      scenario.able_to_lead ? " was able to lead"
                            : " could reach the API server",
      "; a takeover should take at most ",
      sim::FormatSeconds(StuckBound(words.scenario, words.history)));
}

// The slowest clock of the run, as far as the fleet is configured to allow.
int64_t SlowestAllowedPpm(const Scenario& scenario, const History& history) {
  if (history.slowest_clock_ppm == kTrueRatePpm) return kTrueRatePpm;
  const int64_t allowed =
      kTrueRatePpm * kTrueRatePpm / (kTrueRatePpm + AllowedDriftPpm(scenario));
  return std::max(history.slowest_clock_ppm, allowed);
}

}  // namespace

Duration StuckBound(const Scenario& scenario, const History& history) {
  constexpr int kRoundTripsInTakeover = 5;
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
  return in_true_time + kRoundTripsInTakeover * 2 * scenario.latency.High();
}

CheckKind StuckFollowerCheck() {
  return {.name = "STUCK_FOLLOWER",
          .when = CheckKind::When::kAlways,
          .events = {kAskedToStop, kExited, kFrozen, kResigned, kWorkKilled,
                     kWorkHung, kWorkStarted, kWorkResumed, kLinkChanged,
                     kConnectionsKilled, kLeaseChanged, kLeaseDeleted,
                     kStoreRestored, kFaultStarted, kPeerLinkChanged},
          .create = Create<StuckFollower>,
          .describe = Sentence,
          .for_any_election = true};
}

}  // namespace tenure::model
