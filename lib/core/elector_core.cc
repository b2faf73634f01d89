#include "lib/core/elector_core.h"

#include <algorithm>
#include <chrono>
#include <limits>
#include <optional>
#include <utility>

#include "lib/os/check.h"

namespace tenure::core {
namespace {

// In retry periods. A live leader is heard from every period.
constexpr int kSilentWatchPeriods = 2;
// Long enough for client-go, which polls every 1 to 2.2 periods, to look.
constexpr int kYieldPeriods = 3;
// Permissions can be granted later, so a refused watch is tried again.
constexpr int kForbiddenWatchPeriods = 150;
// A renewal is sent early enough for a round trip this many times the last.
constexpr int kRoundTripHeadroom = 2;
// A renewal is early by this part of a period, so that an outage of a whole
// term less one period still leaves time for the round trip.
constexpr int kEarlyRenewalDivisor = 50;
// In a released record. The server accepts no shorter duration.
constexpr int32_t kReleasedSeconds = 1;

}  // namespace

ElectorCore::ElectorCore(const ElectorContext& context,
                         const SafeTimings& timings, Policy policy)
    : sink_(context.sink),
      me_{context.identity, context.incarnation},
      timings_(timings),
      policy_(policy),
      link_(context.sink, timings, ~context.seed),
      writes_(timings.term),
      backoff_(timings_, context.seed),
      head_start_(timings.retry_period) {}

void ElectorCore::Start(Now now) { Step(now); }

// These three run for every renewal, so what they call is inlined.
[[gnu::flatten]] void ElectorCore::OnTimer(Now now) {
  EnforceDeadlines(now.mono);
  Step(now);
}

[[gnu::flatten]] void ElectorCore::OnReply(Now now, const Reply& reply) {
  EnforceDeadlines(now.mono);
  if (const std::optional<Link::Sent> sent = link_.Settle(reply)) {
    if (sent->verb == Verb::kWatch) {
      OnWatchEnded(now.mono, reply);
    } else if (sent->verb == Verb::kGet) {
      OnReadReply(now.mono, *sent, reply);
    } else {
      OnWriteReply(now.mono, *sent, reply);
    }
  }
  Step(now);
}

[[gnu::flatten]] void ElectorCore::OnWatchEvent(Now now,
                                                const WatchEvent& event) {
  EnforceDeadlines(now.mono);
  if (link_.IsWatch(event.id) && event.lease.version >= lease_.version) {
    // A lagging watch looks just like a live leader, except for the dates. They
    // decide nothing, but an odd one is a reason to go on checking by reading.
    const auto leeway = std::chrono::floor<std::chrono::microseconds>(
        kSilentWatchPeriods * timings_.retry_period);
    const WallTime renewed = event.lease.spec.renew_time;
    if (renewed >= now.wall - leeway && renewed <= now.wall + leeway) {
      heard_at_ = now.mono;
      doubting_watch_ = false;
    }
    if (event.deleted) {
      ObserveMissing(now.mono);
    } else {
      Observe(now.mono, event.lease);
    }
  }
  Step(now);
}

void ElectorCore::OnWorkStopped(Now now) {
  EnforceDeadlines(now.mono);
  if (role_ == Role::kLeader || paused()) {
    sink_->Reach(Probe::kWorkEnded);
    yield_ = true;
  }
  // Work that returns in place of waiting has ended because of the deadline.
  if (paused()) EndTerm(StopReason::kDeadline);
  if (in_term()) EndTerm(StopReason::kWorkEnded);
  if (role_ == Role::kDraining) Become(Role::kFollower);
  work_gone_at_ = now.mono;
  Step(now);
}

void ElectorCore::OnWorkProgress(Now now) {
  EnforceDeadlines(now.mono);
  if (const std::optional<Duration> timeout = timings_.progress_timeout) {
    if (role_ == Role::kLeader) progress_due_ = now.mono + *timeout;
    if (paused()) pause_.progress_left = *timeout;
  }
  Step(now);
}

void ElectorCore::Resign(Now now) {
  EnforceDeadlines(now.mono);
  if (holds_record()) yield_ = true;
  StepDown(StopReason::kResigned);
  Step(now);
}

void ElectorCore::Shutdown(Now now) {
  EnforceDeadlines(now.mono);
  must_finish_ = true;
  StepDown(StopReason::kShutdown);
  Step(now);
}

void ElectorCore::OnReadReply(MonoTime now, const Link::Sent& sent,
                              const Reply& reply) {
  if (reply.status == http::kNotFound) {
    heard_at_ = now;
    OnNotFound(now, sent);
    return;
  }
  if (!reply.ok()) {
    must_read_ = true;
    head_start_.OnCutOff();
    BackOff(now, reply);
    return;
  }
  heard_at_ = now;
  if (reply.lease.version < lease_.version) {
    // News that arrived while the read was under way may be the more recent.
    const bool overtaken = version_seen_at_ > sent.at;
    // A follower believes an older version, or a restored store would leave it
    // stuck. That is safe: its writes are conditional on what it believes.
    if (in_term() || overtaken) {
      sink_->Reach(Probe::kOlderVersionIgnored);
      if (outdated_) BackOff(now, reply);
      return;
    }
    sink_->Reach(Probe::kOlderVersionAccepted);
  }
  if (reply.lease.version != lease_.version && doubting_watch_) {
    sink_->Reach(Probe::kSilentWatchReplaced);
    link_.CancelWatch();
  }
  doubting_watch_ = false;
  // What a follower reads early in a back-off may be old again by its end.
  const bool read_again = outdated_ && !in_term() && now < retry_at_;
  outdated_ = false;
  const bool was_awaited = !writes_.empty();
  Observe(now, reply.lease);
  if (read_again && !in_term()) outdated_ = true;
  if (was_awaited && in_term() && writes_.empty()) {
    sink_->Reach(Probe::kOwnWriteRecognised);
  }
  if (paused()) ConfirmRecord(now);
  if (head_start_.OnAnswer(now, FreeAt()) && HolderMayResume()) {
    sink_->Reach(Probe::kHeadStartGiven);
  }
}

void ElectorCore::OnNotFound(MonoTime now, const Link::Sent& sent) {
  // A 404 has no version to compare. It is older than a write that succeeded
  // meanwhile, or than an object that appeared, but not than a watch's news of
  // an object that was known before: the watch may be lagging.
  const MonoTime newer_news_at =
      holds_record() ? version_seen_at_ : object_seen_at_;
  if (newer_news_at > sent.at) return;
  // A watch that has yet to report the deletion has only the past to tell.
  if (known_ == Known::kPresent) link_.CancelWatch();
  ObserveMissing(now);
}

void ElectorCore::OnWriteReply(MonoTime now, const Link::Sent& sent,
                               const Reply& reply) {
  if (reply.ok()) {
    heard_at_ = now;
    backoff_.Reset();
    if (reply.lease.version >= lease_.version || version_seen_at_ <= sent.at) {
      Observe(now, reply.lease);
    }
    return;
  }
  if (reply.status == http::kConflict || reply.status == http::kNotFound) {
    sink_->Reach(Probe::kWriteConflict);
    if (version_seen_at_ <= sent.at) outdated_ = true;
    // One conflict is ordinary, and is no reason to wait.
    if (backoff_.ForgiveFirst()) return;
  } else if (reply.status == http::kTransportError ||
             reply.status >= http::kInternalError) {
    must_read_ = true;
  }
  BackOff(now, reply);
}

void ElectorCore::OnWatchEnded(MonoTime now, const Reply& reply) {
  const bool refused = reply.status == http::kForbidden ||
                       reply.status == http::kMethodNotAllowed;
  sink_->Reach(refused ? Probe::kWatchForbidden : Probe::kWatchEnded);
  const Duration period = timings_.retry_period;
  watch_at_ =
      refused ? now + kForbiddenWatchPeriods * period
              : std::max(watch_at_, now + std::min(reply.retry_after,
                                                   timings_.lease_duration));
}

void ElectorCore::Observe(MonoTime now, const Lease& lease) {
  const bool same_object = known_ == Known::kPresent && lease.uid == lease_.uid;
  if (same_object && lease.version == lease_.version) return;
  const bool only_touched = same_object && lease.spec == lease_.spec;
  if (paused()) ObserveWhilePaused(lease);
  if (!same_object) ObserveNewObject(now, lease);
  if (!lease.spec.holder.empty()) replaced_ = false;
  // It may have been led and released unseen. A claim would then hold up those
  // who watched that happen, so this candidate waits alone.
  if (replaced_ && lease.spec.renew_time != kNoWallTime) {
    replaced_ = false;
    old_record_ends_ =
        std::max(old_record_ends_, now + timings_.missing_lease_wait);
  }
  version_seen_at_ = now;
  known_ = Known::kPresent;
  lease_ = lease;
  outdated_ = false;
  // A new label is not a renewal. It must neither keep a dead holder's Lease
  // alive, nor hurry the next write past its back-off.
  if (only_touched) return;
  spec_seen_at_ = now;
  link_.CancelWriteNotBasedOn(lease.version);

  if (IsMyTermRecord()) {
    CreditOwnWrite(now);
    return;
  }
  writes_.Clear();
  if (in_term()) {
    sink_->Reach(replaced_ ? Probe::kDeletedWhileLeading : Probe::kDeposed);
    EndTerm(replaced_ ? StopReason::kLeaseDeleted : StopReason::kDeposed);
  }
  if (!lease.spec.holder.empty()) {
    backoff_.Reset();
    if (!NamesMe()) yield_ = false;
  }
}

// An empty Lease in place of another is no more free than a missing one: the
// holder of the old one may not know yet.
void ElectorCore::ObserveNewObject(MonoTime now, const Lease& lease) {
  object_seen_at_ = now;
  if (known_ == Known::kNothing || !lease.spec.holder.empty()) return;
  replaced_ = true;
  if (lease_.spec.holder.empty()) return;
  old_record_ends_ = std::max(old_record_ends_, now + RecordDuration());
}

void ElectorCore::ObserveMissing(MonoTime now) {
  outdated_ = false;
  if (known_ == Known::kMissing) return;
  version_seen_at_ = now;
  known_ = Known::kMissing;
  writes_.Clear();
  link_.CancelWriteNotBasedOn(Version::kNone);
  if (holds_record()) {
    sink_->Reach(paused() ? Probe::kLostWhilePaused
                          : Probe::kDeletedWhileLeading);
    EndTerm(StopReason::kLeaseDeleted);
  }
}

void ElectorCore::CreditOwnWrite(MonoTime now) {
  // Rivals count from when they saw the write, which is after it was sent.
  const MonoTime start = writes_.SentAt(lease_.spec.renew_time);
  writes_.Clear();
  if (start == kNever) {
    if (paused()) OnLateRenewal();
    return;
  }
  const MonoTime stop_by = FirstSentThisSecond(start) + timings_.stop_limit;
  const TermLimits limits{
      std::min(start + timings_.term, stop_by - timings_.stop_time), stop_by};
  if (paused() && now >= limits.valid_until) return OnLateRenewal();
  if (paused() && std::exchange(pause_.testing_writes, false)) {
    pause_.may_renew = true;
    return;
  }
  if (!in_term() && (now >= limits.valid_until || must_finish_)) {
    sink_->Reach(Probe::kAcquiredTooLate);
    yield_ = true;
    return;
  }
  valid_until_ = limits.valid_until;
  renew_at_ = start + timings_.retry_period -
              timings_.retry_period / kEarlyRenewalDivisor;
  const Duration round_trip = now - start;
  renew_at_ =
      std::min(renew_at_, valid_until_ - kRoundTripHeadroom * round_trip);
  backoff_.Reset();
  if (in_term()) {
    if (role_ == Role::kSteppingDown) {
      sink_->Reach(Probe::kRenewedWhileDraining);
    }
    sink_->ExtendTerm(limits);
    return;
  }
  // A follower may be told to wait for longer than a term lasts.
  retry_at_ = std::min(retry_at_, renew_at_);
  if (paused()) return Resume(now, limits);
  term_uid_ = lease_.uid;
  if (timings_.progress_timeout) {
    progress_due_ = now + *timings_.progress_timeout;
  }
  link_.CancelWatch();
  Become(Role::kLeader);
  sink_->StartWork(lease_.version, limits);
}

// client-go compares renew times in whole seconds, so it counts from the first
// renewal of a second and is blind to the rest.
MonoTime ElectorCore::FirstSentThisSecond(MonoTime sent) {
  const auto second =
      std::chrono::floor<std::chrono::seconds>(lease_.spec.renew_time);
  if (!holds_record() || second != credited_second_ ||
      !timings_.safe_beside_client_go ||
      sent - second_began_ > kMaxWallSecond) {
    credited_second_ = second;
    second_began_ = sent;
  }
  return second_began_;
}

void ElectorCore::BackOff(MonoTime now, const Reply& reply) {
  Duration wait{0};
  Duration longest_retry_after = timings_.lease_duration;
  if (in_term()) {
    const Duration term_left = valid_until_ - now;
    wait = backoff_.NextForLeader(term_left);
    longest_retry_after = Backoff::LeadersRetryAfterLimit(term_left);
  } else if (paused()) {
    wait = backoff_.NextWhilePaused();
    // Any longer, and it could miss its head start.
    longest_retry_after = timings_.retry_period;
  } else {
    wait = backoff_.NextForFollower();
  }
  if (reply.retry_after > wait) {
    sink_->Reach(Probe::kRetryAfterHonoured);
    wait = std::max(wait, std::min(reply.retry_after, longest_retry_after));
  }
  retry_at_ = std::max(retry_at_, now + wait);
}

void ElectorCore::Become(Role role) {
  TENURE_CHECK(IsTransition(role_, role));
  role_ = role;
  // Work that is winding down owes no reports, and its Lease must not lapse.
  if (role != Role::kLeader) progress_due_ = kNever;
  link_.SetRenewing(in_term());
  link_.SetHurried(paused());
}

void ElectorCore::EnforceDeadlines(MonoTime now) {
  if (paused()) return EnforcePauseLimit(now);
  if (!in_term()) return;
  if (now >= valid_until_) {
    sink_->Reach(Probe::kTermLapsed);
    if (policy_.pause && role_ == Role::kLeader) return PauseOrGiveUp(now);
    EndTerm(StopReason::kDeadline);
  } else if (now >= progress_due_) {
    sink_->Reach(Probe::kWorkStalled);
    yield_ = true;
    EndTerm(StopReason::kNoProgress);
  }
}

void ElectorCore::StepDown(StopReason reason) {
  // Paused work has no term in which to wind down.
  if (paused()) return EndTerm(reason);
  if (role_ != Role::kLeader) return;
  Become(Role::kSteppingDown);
  sink_->StopWork(reason);
}

void ElectorCore::EndTerm(StopReason reason) {
  const bool work_knows = role_ == Role::kSteppingDown;
  Become(Role::kDraining);
  // A renewal that lands after this must not bring the term back.
  writes_.Clear();
  if (IsLoss(reason) && !policy_.rejoin) must_finish_ = true;
  if (!work_knows) sink_->StopWork(reason);
}

void ElectorCore::Step(Now now) {
  if (now.mono >= link_.deadline() && link_.DropSilentConnections(now.mono)) {
    must_read_ = true;
    doubting_watch_ = false;
    head_start_.OnCutOff();
  }
  if (must_finish_ && role_ == Role::kFollower) Become(Role::kShuttingDown);
  MonoTime next;
  switch (role_) {
    case Role::kLeader:
    case Role::kSteppingDown:
      next = std::min({Lead(now), valid_until_, progress_due_});
      break;
    case Role::kPaused:
      next = std::min(Recover(now), pause_.ends);
      break;
    case Role::kFollower:
    case Role::kDraining:
      next = Follow(now);
      break;
    case Role::kShuttingDown:
      next = WindUp(now);
      if (next > now.mono) break;
      Become(Role::kFinished);
      link_.CloseAll();
      sink_->Finish();
      return;
    case Role::kFinished:
      return;
  }
  sink_->WakeAt(std::min(next, link_.deadline()));
}

MonoTime ElectorCore::Lead(Now now) {
  if (now.mono < retry_at_) return retry_at_;
  // After a lost reply both go out together: the write succeeds if the lost one
  // did not, and the read shows the lost one if it did.
  if (now.mono >= renew_at_ && CanWrite()) Renew(now, timings_.term_seconds);
  ReadIfNeeded(now.mono);
  return now.mono < renew_at_ ? renew_at_ : kNever;
}

MonoTime ElectorCore::Follow(Now now) {
  if (now.mono < retry_at_) return retry_at_;
  const MonoTime compete_at = role_ == Role::kFollower ? Compete(now) : kNever;
  return std::min(compete_at, KeepInformed(now.mono));
}

MonoTime ElectorCore::Compete(Now now) {
  if (known_ == Known::kNothing || !CanWrite()) return kNever;
  if (IsMyTermRecord()) {
    Release(now);
    return kNever;
  }
  const bool must_claim = known_ == Known::kMissing || replaced_;
  if (yield_) {
    yield_ = false;
    // The others need no release from it to claim a Lease that was deleted.
    const MonoTime free_since = must_claim ? work_gone_at_ : now.mono;
    compete_at_ = free_since + kYieldPeriods * timings_.retry_period;
  }
  MonoTime due = std::max(FreeAt(), compete_at_);
  if (HolderMayResume()) due = std::max(due, head_start_.TakeAt(FreeAt()));
  if (now.mono < due) return due;
  if (must_claim) {
    Claim(now);
  } else {
    Acquire(now);
  }
  return kNever;
}

MonoTime ElectorCore::FreeAt() const {
  if (known_ == Known::kMissing || replaced_) return MonoTime();
  if (holder().empty()) return old_record_ends_;
  const Duration wait =
      IsMyClaim() ? timings_.missing_lease_wait : RecordDuration();
  return std::max(spec_seen_at_ + wait, old_record_ends_);
}

Duration ElectorCore::RecordDuration() const {
  if (lease_.spec.duration_seconds <= 0) return timings_.lease_duration;
  return std::chrono::seconds(lease_.spec.duration_seconds);
}

MonoTime ElectorCore::KeepInformed(MonoTime now) {
  const Duration period = timings_.retry_period;
  MonoTime next = kNever;
  if (!link_.watching() && known_ != Known::kNothing && !must_read_ &&
      !link_.reading()) {
    if (now >= watch_at_) {
      link_.Watch();
      // However soon this one ends, the next waits, so that they cannot spin.
      watch_at_ = now + period;
    } else {
      next = watch_at_;
    }
  }
  // A lagging watch can prompt one futile write after another, so a write is no
  // reason to leave it unchecked.
  if (!link_.reading() && (!link_.writing() || link_.watching())) {
    const MonoTime read_at =
        heard_at_ + (link_.watching() ? kSilentWatchPeriods : 1) * period;
    if (now >= read_at) {
      must_read_ = true;
      doubting_watch_ = link_.watching();
    } else {
      next = std::min(next, read_at);
    }
  }
  ReadIfNeeded(now);
  return next;
}

// Returns a time not after `now` once there is nothing left to wait for.
MonoTime ElectorCore::WindUp(Now now) {
  const bool acquiring =
      !writes_.empty() && (link_.writing() || link_.reading() || must_read_);
  if (!policy_.release_on_shutdown || !(IsMyTermRecord() || acquiring)) {
    return now.mono;
  }
  if (abandon_release_at_ == kNever) {
    abandon_release_at_ = now.mono + timings_.request_timeout;
  }
  if (now.mono >= abandon_release_at_) {
    sink_->Reach(Probe::kReleaseAbandoned);
    return now.mono;
  }
  if (now.mono < retry_at_) return std::min(retry_at_, abandon_release_at_);
  if (IsMyTermRecord() && CanWrite()) Release(now);
  ReadIfNeeded(now.mono);
  return abandon_release_at_;
}

// The Lease may have been deleted under a leader that does not know yet, so
// creating it starts no term. The claim lasts as long as the wait it begins.
// On a Lease that someone else created anew, it also makes newcomers wait.
void ElectorCore::Claim(Now now) {
  sink_->Reach(Probe::kMissingLeaseClaimed);
  const bool exists = known_ == Known::kPresent;
  Lease claim = exists ? lease_ : Lease{};
  claim.spec = {.renew_time = now.wall,
                .acquire_time = now.wall,
                .holder = me_,
                .duration_seconds = timings_.claim_seconds};
  link_.Write(now.mono, exists ? Verb::kUpdate : Verb::kCreate, claim);
}

void ElectorCore::Acquire(Now now) {
  TENURE_CHECK(role_ == Role::kFollower);
  if (!holder().empty() && !NamesMe()) sink_->Reach(Probe::kExpiredLeaseTaken);
  Lease taken = lease_;
  const WallTime stamp = writes_.Stamp(now);
  taken.spec = {
      .renew_time = stamp,
      .acquire_time = stamp,
      .holder = me_,
      .duration_seconds = timings_.term_seconds,
      .transitions = std::clamp(lease_.spec.transitions, 0,
                                std::numeric_limits<int32_t>::max() - 1) +
                     1};
  link_.Write(now.mono, Verb::kUpdate, taken);
}

void ElectorCore::Renew(Now now, int32_t seconds) {
  TENURE_CHECK(holds_record());
  Lease renewed = lease_;
  renewed.spec.renew_time = writes_.Stamp(now);
  renewed.spec.duration_seconds = seconds;
  link_.Write(now.mono, Verb::kUpdate, renewed);
}

// The record that client-go leaves, which every elector reads as free.
void ElectorCore::Release(Now now) {
  TENURE_CHECK(role_ == Role::kFollower || role_ == Role::kShuttingDown);
  sink_->Reach(Probe::kReleaseSent);
  Lease released = lease_;
  released.spec.holder = {};
  released.spec.duration_seconds = kReleasedSeconds;
  released.spec.renew_time = now.wall;
  link_.Write(now.mono, Verb::kUpdate, released);
}

void ElectorCore::ReadIfNeeded(MonoTime now) {
  if (link_.reading() || !(must_read_ || outdated_)) return;
  must_read_ = false;
  link_.Read(now);
}

}  // namespace tenure::core
