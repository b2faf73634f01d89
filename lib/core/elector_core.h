// Tenure's elector. docs/guarantees.md states what it promises and assumes.

#ifndef TENURE_LIB_CORE_ELECTOR_CORE_H_
#define TENURE_LIB_CORE_ELECTOR_CORE_H_

#include <cstdint>

#include "lib/core/backoff.h"
#include "lib/core/head_start.h"
#include "lib/core/link.h"
#include "lib/core/role.h"
#include "lib/core/write_log.h"
#include "lib/protocol.h"
#include "lib/timings.h"

namespace tenure::core {

struct Policy {
  // Give the Lease back at shutdown, so that a rival need not wait it out.
  bool release_on_shutdown = true;
  // After a loss: compete again, or else finish.
  bool rejoin = true;
  // At the deadline, pause the work and try to resume it, in place of ending
  // it.
  bool pause = false;
};

// Every input first ends a term whose time is up, then updates what is known,
// then takes whatever step is due and sets the timer for the next.
class ElectorCore final : public Elector {
 public:
  ElectorCore(const ElectorContext& context, const SafeTimings& timings,
              Policy policy);

  void Start(Now now) override;
  void OnTimer(Now now) override;
  void OnReply(Now now, const Reply& reply) override;
  void OnWatchEvent(Now now, const WatchEvent& event) override;
  void OnWorkStopped(Now now) override;
  void OnWorkProgress(Now now) override;
  void Resign(Now now) override;
  void Shutdown(Now now) override;

  // Whom the Lease named when last seen.
  Holder holder() const {
    return known_ == Known::kPresent ? lease_.spec.holder : Holder{};
  }

 private:
  enum class Known : uint8_t { kNothing, kMissing, kPresent };

  struct Pause {
    MonoTime ends = kNever;
    // The progress timeout stands still, with this much left.
    Duration progress_left{0};
    // When a read first showed the record.
    MonoTime confirmed_at = kNever;
    // One has just done so, so a renewal is worth sending.
    bool may_renew = false;
    // It is known that reads work where renewals do not.
    bool only_writes_fail = false;
    // The next renewal only tests whether writes are quick again.
    bool testing_writes = false;
    // The deadline of the renewal that ended the pause, if that was a slow one.
    MonoTime slow_resume_until = kNever;
    // This pause began at such a deadline.
    bool follows_slow_resume = false;
  };

  // Learning.
  void OnReadReply(MonoTime now, const Link::Sent& sent, const Reply& reply);
  void OnNotFound(MonoTime now, const Link::Sent& sent);
  void OnWriteReply(MonoTime now, const Link::Sent& sent, const Reply& reply);
  void OnWatchEnded(MonoTime now, const Reply& reply);
  void Observe(MonoTime now, const Lease& lease);
  void ObserveNewObject(MonoTime now, const Lease& lease);
  void ObserveMissing(MonoTime now);
  void CreditOwnWrite(MonoTime now);
  MonoTime FirstSentThisSecond(MonoTime sent);
  void BackOff(MonoTime now, const Reply& reply);

  // Changing role.
  void Become(Role role);
  bool in_term() const { return HasTerm(role_); }
  bool paused() const { return role_ == Role::kPaused; }
  // Its work runs, or may run again, under the record in `lease_`.
  bool holds_record() const { return in_term() || paused(); }
  void EnforceDeadlines(MonoTime now);
  void StepDown(StopReason reason);
  void EndTerm(StopReason reason);

  // Acting. Those that return a time return when they next have work to do.
  void Step(Now now);
  MonoTime Lead(Now now);
  MonoTime Follow(Now now);
  MonoTime Compete(Now now);
  MonoTime KeepInformed(MonoTime now);
  MonoTime WindUp(Now now);
  void Claim(Now now);
  void Acquire(Now now);
  void Renew(Now now, int32_t seconds);
  void Release(Now now);
  void ReadIfNeeded(MonoTime now);

  // Pausing, in pause.cc.
  void PauseOrGiveUp(MonoTime now);
  void EnforcePauseLimit(MonoTime now);
  void ObserveWhilePaused(const Lease& lease);
  void ConfirmRecord(MonoTime now);
  MonoTime Recover(Now now);
  int32_t TestSeconds(MonoTime now) const;
  void OnLateRenewal();
  void Resume(MonoTime now, TermLimits limits);
  bool HolderMayResume() const;

  bool CanWrite() const { return !link_.writing() && !outdated_; }
  bool NamesMe() const { return holder() == me_; }
  bool IsMyClaim() const { return NamesMe() && IsClaim(lease_.spec); }
  bool IsMyTermRecord() const { return NamesMe() && !IsMyClaim(); }
  MonoTime FreeAt() const;
  Duration RecordDuration() const;

  Sink* const sink_;
  const Holder me_;
  const SafeTimings timings_;
  const Policy policy_;
  Link link_;
  WriteLog writes_;
  Backoff backoff_;
  HeadStart head_start_;

  Known known_ = Known::kNothing;
  Lease lease_;
  MonoTime spec_seen_at_;
  MonoTime version_seen_at_;
  MonoTime object_seen_at_;
  MonoTime heard_at_;
  // The Lease is empty, has taken the place of another, and is not yet claimed.
  bool replaced_ = false;
  // When the last record seen under the old uid has certainly run out.
  MonoTime old_record_ends_;
  bool must_read_ = true;
  // A write based on `lease_` was refused, so the next must wait for a read.
  bool outdated_ = false;
  // The read in flight asks why the watch is silent.
  bool doubting_watch_ = false;

  Role role_ = Role::kFollower;
  MonoTime valid_until_;
  MonoTime renew_at_;
  WallTime credited_second_;
  MonoTime second_began_;
  MonoTime progress_due_ = kNever;
  // The object on which the term began.
  Uid term_uid_ = Uid::kNone;
  Pause pause_;

  MonoTime retry_at_;
  MonoTime watch_at_;
  MonoTime compete_at_;
  // Let the others go first once the Lease is free.
  bool yield_ = false;
  MonoTime work_gone_at_;

  // It shuts down when it next becomes a follower.
  bool must_finish_ = false;
  MonoTime abandon_release_at_ = kNever;
};

}  // namespace tenure::core

#endif  // TENURE_LIB_CORE_ELECTOR_CORE_H_
