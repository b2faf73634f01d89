#include "model/kubernetes/coordinator.h"

#include <algorithm>
#include <chrono>

#include "model/scenario/process_sink.h"

namespace tenure::model {
namespace {

using std::chrono::minutes;
using std::chrono::seconds;

// As in Kubernetes.
constexpr Duration kRecheckPeriod = seconds(5);
constexpr Duration kTimeToAnswer = seconds(5);
constexpr int32_t kFirstDurationSeconds = 5;
constexpr Duration kCandidateRenewsEvery = minutes(5);
constexpr Duration kCandidateLasts = minutes(30);
// Stands for the back-off of a candidate that cannot reach the server.
constexpr Duration kCandidateRetriesAfter = seconds(1);

}  // namespace

Coordinator::Coordinator(World& world, ApiServer& server)
    : world_(world), context_(world.context), server_(server) {
  for (const Candidate& candidate : context_.scenario.candidates) {
    if (candidate.settings.coordinated) elections_[candidate.lease];
  }
  if (elections_.empty()) return;
  context_.events.Subscribe(*this,
                            {EventKind::kStarted, EventKind::kLeaseChanged,
                             EventKind::kLeaseDeleted});
}

void Coordinator::On(const Event& event) {
  if (event.kind != EventKind::kStarted) {
    if (elections_.contains(event.value)) QueueStep(event.value, {});
  } else if (context_.scenario.candidates[event.candidate]
                 .settings.coordinated) {
    context_.After(2 * context_.scenario.latency.range.low,
                   [this, process = event.candidate, life = event.value] {
                     Announce(process, life, /*periodic=*/true);
                   });
  }
}

// Creates or renews the LeaseCandidate of one life of a process.
void Coordinator::Announce(int process, uint32_t life, bool periodic) {
  const Process& writer = *world_.processes[process];
  if (writer.life() != life || !writer.up() || writer.stopping()) return;
  const bool can_write =
      !writer.frozen() && world_.network.ReachesServer(process);
  if (periodic || !can_write) {
    context_.After(can_write ? kCandidateRenewsEvery : kCandidateRetriesAfter,
                   [=, this] { Announce(process, life, periodic); });
  }
  if (!can_write) return;
  const int lease = writer.candidate().lease;
  std::vector<LeaseCandidate>& known = elections_[lease].candidates;
  auto own = std::ranges::find(known, writer.identity(), &LeaseCandidate::name);
  if (own == known.end()) {
    own = known.insert(own, {process, writer.identity()});
  }
  own->process = process;
  own->renewed = context_.now();
  QueueStep(lease, {});
}

void Coordinator::QueueStep(int lease, Duration delay) {
  sim::Time& next = elections_[lease].next_step;
  const sim::Time due = context_.now() + delay;
  // News is acted on at once, and leaves a step that is waiting in place.
  const bool waits = delay > Duration(0);
  if (waits && next <= due) return;
  if (waits) next = due;
  context_.After(delay, [this, lease, waits, &next] {
    if (waits) next = sim::kEndOfTime;
    if (Step(lease)) QueueStep(lease, kRecheckPeriod);
  });
}

bool Coordinator::Step(int lease) {
  Election& election = elections_[lease];
  const sim::Time now = context_.now();
  std::erase_if(election.candidates, [now](const LeaseCandidate& candidate) {
    return candidate.renewed + kCandidateLasts < now;
  });
  if (election.candidates.empty()) return false;
  if (!NeedsElection(lease) || !Ping(election)) return true;
  std::vector<LeaseCandidate> answered = election.candidates;
  std::erase_if(answered, [now](const LeaseCandidate& candidate) {
    return candidate.renewed + kTimeToAnswer <= now;
  });
  if (answered.empty()) return false;
  Appoint(lease, Best(answered));
  return true;
}

bool Coordinator::NeedsElection(int lease) const {
  const std::vector<LeaseCandidate>& known = elections_.at(lease).candidates;
  const Revision& latest = LeaseOf(lease);
  const auto is_stale = [&](const LeaseCandidate& candidate) {
    return candidate.renewed + kCandidateLasts / 2 < context_.now();
  };
  return latest.deleted || HasExpired(latest.lease.spec) ||
         std::ranges::any_of(known, is_stale) ||
         Best(known).name != latest.lease.spec.holder.identity;
}

// One that has let a ping go unanswered is not pinged again.
bool Coordinator::Ping(Election& election) {
  const sim::Time now = context_.now();
  bool settled = true;
  for (LeaseCandidate& candidate : election.candidates) {
    if (candidate.owes_answer()) {
      settled &= *candidate.pinged + kTimeToAnswer <= now;
      continue;
    }
    if (candidate.renewed + kTimeToAnswer > now) continue;
    settled = false;
    candidate.pinged = now;
    context_.Emit({EventKind::kPinged, candidate.process});
    const Process& process = *world_.processes[candidate.process];
    if (process.identity() != candidate.name) continue;
    context_.After(2 * context_.scenario.latency.range.low,
                   [this, index = process.index(), life = process.life()] {
                     Announce(index, life, /*periodic=*/false);
                   });
  }
  return settled;
}

// If the winner is the holder it writes nothing, even if the record has expired
// or still prefers another (kubernetes/kubernetes#138066).
void Coordinator::Appoint(int lease, const LeaseCandidate& winner) {
  const bool missing = LeaseOf(lease).deleted;
  Lease next = missing ? Lease{} : LeaseOf(lease).lease;
  const Holder holder{winner.name};
  if (next.spec.holder == holder) return;
  if (next.spec.holder.empty() || HasExpired(next.spec)) {
    next.spec = {.renew_time = context_.scenario.WallAt(context_.now()),
                 .holder = holder,
                 .duration_seconds = kFirstDurationSeconds,
                 .transitions = next.spec.transitions};
    if (next.foreign == kHasPreferredHolder) next.foreign = {};
  } else if (next.foreign != kHasPreferredHolder) {
    next.foreign = kHasPreferredHolder;
    context_.Emit({EventKind::kPreferred, winner.process});
  }
  server_.WriteAsOutsider(
      static_cast<LeaseKey>(lease),
      {.verb = missing ? Verb::kCreate : Verb::kUpdate, .lease = next});
}

// The lowest version, and of those the oldest.
const Coordinator::LeaseCandidate& Coordinator::Best(
    const std::vector<LeaseCandidate>& among) const {
  return *std::ranges::min_element(among, {}, [&](const LeaseCandidate& each) {
    return context_.scenario.candidates[each.process].version;
  });
}

const Revision& Coordinator::LeaseOf(int lease) const {
  return server_.store().Latest(static_cast<LeaseKey>(lease));
}

// By the holder's time in the record, and the server's own clock.
bool Coordinator::HasExpired(const LeaseSpec& spec) const {
  return spec.renew_time == kNoWallTime ||
         spec.renew_time + seconds(spec.duration_seconds) <
             context_.scenario.WallAt(context_.now());
}

}  // namespace tenure::model
