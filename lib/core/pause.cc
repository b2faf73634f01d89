// The paused role. Work resumes only once a renewal has succeeded on the record
// of its term. Every write is conditional on the version before it, so that
// proves that nobody else has held the Lease in between.

#include <algorithm>
#include <chrono>
#include <utility>

#include "lib/core/elector_core.h"
#include "lib/os/check.h"

namespace tenure::core {

void ElectorCore::PauseOrGiveUp(MonoTime now) {
  // Once can be the end of a stall. Twice in a row, and its renewals are too
  // slow to keep a term: it would mostly be paused, while a rival could have
  // worked.
  const bool follows_slow_resume = valid_until_ == pause_.slow_resume_until;
  if (follows_slow_resume && pause_.follows_slow_resume) {
    sink_->Reach(Probe::kRenewalsTooSlow);
    yield_ = true;
    return EndTerm(StopReason::kDeadline);
  }
  pause_ = {.only_writes_fail = heard_at_ > spec_seen_at_,
            .follows_slow_resume = follows_slow_resume};
  // A process that was frozen comes here late, so these count from the
  // deadline.
  if (timings_.max_pause) pause_.ends = valid_until_ + *timings_.max_pause;
  if (timings_.progress_timeout) {
    pause_.progress_left = progress_due_ - valid_until_;
  }
  Become(Role::kPaused);
  sink_->Reach(Probe::kPaused);
  sink_->PauseWork();
  EnforcePauseLimit(now);
}

void ElectorCore::EnforcePauseLimit(MonoTime now) {
  if (now < pause_.ends) return;
  sink_->Reach(Probe::kPauseExpired);
  EndTerm(StopReason::kDeadline);
}

// A copy from a backup names this process too, but has another uid or an older
// version, and says nothing of what has happened since it was made.
void ElectorCore::ObserveWhilePaused(const Lease& lease) {
  const bool same_object = lease.uid == term_uid_;
  const bool same_term = lease.spec.holder == me_ &&
                         lease.spec.transitions == lease_.spec.transitions;
  if (same_object && same_term && lease.version >= lease_.version) return;
  sink_->Reach(Probe::kLostWhilePaused);
  EndTerm(same_object ? StopReason::kDeposed : StopReason::kLeaseDeleted);
}

void ElectorCore::ConfirmRecord(MonoTime now) {
  pause_.confirmed_at = std::min(pause_.confirmed_at, now);
  pause_.may_renew = true;
  pause_.only_writes_fail |= now - pause_.confirmed_at >= timings_.retry_period;
}

// It reads until the server answers. A renewal that was sent blindly could land
// too late to use, and would still make the rivals wait for another lease.
MonoTime ElectorCore::Recover(Now now) {
  if (now.mono < retry_at_) return retry_at_;
  if (std::exchange(pause_.may_renew, false) && CanWrite()) {
    Renew(now, pause_.testing_writes ? TestSeconds(now.mono)
                                     : timings_.term_seconds);
  }
  if (!link_.reading() && !link_.writing()) must_read_ = true;
  ReadIfNeeded(now.mono);
  return kNever;
}

// Short, so that it keeps nobody waiting if it too lands late. It still covers
// the last step of the work, and the renewal that is to follow.
int32_t ElectorCore::TestSeconds(MonoTime now) const {
  const MonoTime record_ends =
      valid_until_ - timings_.term + timings_.lease_duration;
  const auto needed = std::chrono::ceil<std::chrono::seconds>(
      std::max(record_ends - now, timings_.retry_period));
  return static_cast<int32_t>(
      std::min<int64_t>(needed.count(), timings_.term_seconds));
}

// A renewal that lands too late keeps the rivals waiting while nobody works.
// One is forgiven, because a stalled server applies what it holds when it
// recovers. If reads worked meanwhile, the next would be as late, so it gives
// up.
void ElectorCore::OnLateRenewal() {
  sink_->Reach(Probe::kRenewedTooLate);
  if (!std::exchange(pause_.only_writes_fail, true)) {
    pause_.testing_writes = true;
    return;
  }
  yield_ = true;
  EndTerm(StopReason::kDeadline);
}

void ElectorCore::Resume(MonoTime now, TermLimits limits) {
  TENURE_CHECK(paused() && now < limits.valid_until && !must_finish_);
  Become(Role::kLeader);
  if (limits.valid_until - now < timings_.term / 2) {
    pause_.slow_resume_until = limits.valid_until;
  }
  if (timings_.progress_timeout) {
    progress_due_ = now + std::max(pause_.progress_left, Duration(0));
  }
  sink_->Reach(Probe::kResumed);
  sink_->ResumeWork(limits);
}

// The record does not say whether its holder pauses, so a candidate takes the
// others to be like itself.
bool ElectorCore::HolderMayResume() const {
  return policy_.pause && !holder().empty() && !NamesMe() &&
         !IsClaim(lease_.spec);
}

}  // namespace tenure::core
