// A model of k8s.io/client-go/tools/leaderelection, v0.17 to v0.38.

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "lib/jitter.h"
#include "model/electors/client_go_versions.h"
#include "model/electors/go_rest_client.h"
#include "model/electors/registry.h"
#include "model/electors/version.h"
#include "model/scenario/process_sink.h"
#include "sim/time.h"

namespace tenure::model {
namespace {

constexpr int kOldest = 17;
constexpr int kNewest = 38;
constexpr int kCoordinatesFrom = 31;
constexpr int kRecoversFrom = 38;

// The library compares records with their times cut to whole seconds.
LeaseSpec Fingerprint(LeaseSpec spec) {
  for (WallTime* time : {&spec.renew_time, &spec.acquire_time}) {
    if (*time != kNoWallTime) {
      *time = std::chrono::floor<std::chrono::seconds>(*time);
    }
  }
  return spec;
}

class ClientGo final : public Elector {
 public:
  ClientGo(const ElectorContext& context, const ElectorSettings& settings,
           ClientGoSwitches switches)
      : sink_(context.sink),
        me_{context.identity},
        lease_duration_(settings.lease_duration),
        renew_deadline_(settings.renew_deadline),
        retry_period_(settings.retry_period),
        written_seconds_(WrittenSeconds(settings.lease_duration)),
        release_(settings.release.value_or(false)),
        coordinated_(settings.coordinated),
        on_loss_(settings.on_loss.value_or(OnLoss::kExit)),
        switches_(switches),
        jitter_(context.seed),
        rest_(context.sink, settings.request_timeout.value_or(Duration(0)),
              switches.transport) {}

  void Start(Now now) override {
    Attempt(now);
    Sleep();
  }

  void OnTimer(Now now) override {
    if (orphan_ && now.mono >= orphan_->times_out_at) {
      sink_->Cancel(orphan_->id);
      OnOrphanResult({});
    }
    if (now.mono >= deadline_ && MustAbandonAttempt()) {
      AbandonAttempt();
      GiveUp(now);
    } else if (rest_.OnTimer(now.mono)) {
      RaceDeadline(now, rest_.times_out_at());
      OnResult(now, {});
    } else if (now.mono >= attempt_at_) {
      attempt_at_ = kNever;
      RaceDeadline(now, next_tick_ - retry_period_);
      Attempt(now);
    }
    Sleep();
  }

  void OnReply(Now now, const Reply& reply) override {
    if (rest_.OnReply(now.mono, reply)) OnResult(now, reply);
    if (orphan_ && reply.id == orphan_->id) OnOrphanResult(reply);
    Sleep();
  }

  void OnWorkStopped(Now /*now*/) override {
    work_exists_ = false;
    Sleep();
  }

  void Shutdown(Now now) override {
    cancelled_ = true;
    StopWork(StopReason::kShutdown);
    if (phase_ < Phase::kReleasing) CancelAttempt(now);
    Sleep();
  }

 private:
  enum class Phase : uint8_t {
    kAcquiring,
    kLeading,
    kRecovering,
    kReleasing,
    kReturned,
    kDone
  };
  enum class Call : uint8_t {
    kFastPut,
    kGet,
    kCreate,
    kPut,
    kReleaseGet,
    kReleasePut
  };

  // An attempt of 0.17 that runs on after its round has ended.
  struct Orphan {
    RequestId id;
    bool reads;
    WallTime began;
    MonoTime times_out_at;
  };

  static int32_t WrittenSeconds(Duration duration) {
    const auto seconds =
        std::chrono::floor<std::chrono::seconds>(duration).count();
    return seconds == 0 ? kZeroDuration : static_cast<int32_t>(seconds);
  }

  bool HolderIsMe() const { return observed_.holder == me_; }

  bool IsLive() const {
    const Duration duration =
        switches_.expires_by_record
            ? std::chrono::seconds(observed_.duration_seconds)
            : lease_duration_;
    return observed_at_ + duration > attempt_began_.mono;
  }

  // Under coordinated election it never takes a Lease, but only renews one.
  bool IsAppointed() const {
    return HolderIsMe() && IsLive() && cached_.foreign != kHasPreferredHolder;
  }

  // The connection outlives the run. That matters only while it holds a write.
  bool Lingers() const {
    return (rest_.abandoned_write() || orphan_) &&
           (work_exists_ || (on_loss_ == OnLoss::kIdle && !cancelled_));
  }

  void Sleep() {
    if (phase_ == Phase::kReturned && !Lingers()) {
      phase_ = Phase::kDone;
      sink_->Finish();
    }
    if (phase_ != Phase::kDone) {
      sink_->WakeAt(std::min({attempt_at_, rest_.next_timer(),
                              orphan_ ? orphan_->times_out_at : kNever}));
    }
  }

  void CancelAttempt(Now now) {
    if (!rest_.can_abort()) {
      deadline_ = now.mono;
      return rest_.Expire(now.mono);
    }
    if (MustAbandonAttempt()) AbandonAttempt();
    if (rest_.busy()) {
      if (!switches_.can_cancel) return;
      NoteFailure();
    }
    rest_.Abort();
    EndRun(now);
  }

  bool MustAbandonAttempt() const {
    return !switches_.can_cancel && phase_ == Phase::kLeading && rest_.busy();
  }

  void AbandonAttempt() {
    const RequestId id = rest_.Detach();
    if (id == RequestId::kNone) return;
    orphan_ = {id, call_ == Call::kGet, attempt_began_.wall,
               rest_.times_out_at()};
  }

  // It can still renew the Lease, and it shares the cached object.
  void OnOrphanResult(const Reply& reply) {
    const Orphan orphan = *orphan_;
    orphan_.reset();
    cached_ = reply.ok() ? reply.lease : Lease{};
    if (!orphan.reads || cached_.spec.holder != me_) return;
    cached_.spec.renew_time = orphan.began;
    orphan_ = {rest_.SendDetached(Verb::kUpdate, cached_), false, orphan.began,
               kNever};
  }

  void EndRun(Now now) {
    return phase_ == Phase::kAcquiring ? Return(now) : BeginRelease(now);
  }

  // When a retry or a request's timeout falls due with the round's deadline,
  // one last request usually gets out. This leaves an instant for it.
  void RaceDeadline(Now now, MonoTime due) {
    constexpr Duration kAtOnce = std::chrono::milliseconds(1);
    if (!switches_.grid_starts_with_round || phase_ != Phase::kLeading ||
        now.mono < deadline_ || now.mono - deadline_ >= kAtOnce ||
        due < deadline_ || due >= deadline_ + kAtOnce) {
      return;
    }
    deadline_ = now.mono + Duration(1);
  }

  void Attempt(Now now) {
    if (phase_ == Phase::kLeading && deadline_ == kNever) {
      deadline_ = now.mono + renew_deadline_;
      next_tick_ =
          switches_.grid_starts_with_round ? now.mono + retry_period_ : kNever;
    } else if (phase_ == Phase::kRecovering) {
      deadline_ = now.mono + renew_deadline_;
    } else if (now.mono >= deadline_) {
      GiveUp(now);
      return;
    }
    attempt_began_ = now;
    if (switches_.fast_path && !coordinated_ && HolderIsMe() && IsLive()) {
      Write(now, Call::kFastPut);
    } else {
      Send(now, Call::kGet, Verb::kGet);
    }
  }

  // Writes a record that names this process.
  void Write(Now now, Call call) {
    const bool keep = call != Call::kCreate && HolderIsMe();
    const int32_t transitions =
        static_cast<int32_t>(int64_t{observed_.transitions} + (keep ? 0 : 1));
    if (call == Call::kCreate) cached_ = {};
    cached_.spec = {
        .renew_time = attempt_began_.wall,
        .acquire_time = keep ? observed_.acquire_time : attempt_began_.wall,
        .holder = me_,
        .duration_seconds = written_seconds_,
        .transitions = call == Call::kCreate ? 0 : transitions};
    Send(now, call, call == Call::kCreate ? Verb::kCreate : Verb::kUpdate);
  }

  void Send(Now now, Call call, Verb verb) {
    call_ = call;
    if (verb == Verb::kUpdate && cached_.version == Version::kNone) {
      sink_->Log("resource name may not be empty");
      OnResult(now, {});
    } else if (now.mono >= deadline_) {
      OnResult(now, {});
    } else {
      rest_.Call(now.mono, verb, cached_, deadline_);
    }
  }

  void NoteFailure() {
    if (call_ == Call::kGet ? switches_.failed_get_blanks_cache
                            : switches_.failed_put_blanks_cache) {
      cached_ = {};
    }
  }

  void OnResult(Now now, const Reply& reply) {
    if (reply.ok()) {
      cached_ = reply.lease;
    } else {
      NoteFailure();
    }
    switch (call_) {
      case Call::kGet:
        return OnRead(now, reply);
      case Call::kFastPut:
      case Call::kCreate:
      case Call::kPut:
        return OnWritten(now, reply);
      case Call::kReleaseGet:
        return OnReleaseRead(now, reply);
      case Call::kReleasePut:
        if (reply.status == http::kConflict &&
            switches_.release_retries_conflicts) {
          return Send(now, Call::kReleaseGet, Verb::kGet);
        }
        if (!reply.ok()) sink_->Log("failed to release lock");
        return Return(now);
    }
  }

  void OnRead(Now now, const Reply& reply) {
    const bool only_renews =
        on_loss_ == OnLoss::kPause && phase_ != Phase::kAcquiring;
    if (reply.status == http::kNotFound && !coordinated_) {
      return only_renews ? OnLeaseLost(now, StopReason::kLeaseDeleted)
                         : Write(now, Call::kCreate);
    }
    if (!reply.ok()) return OnAttemptFailed(now);
    if (const LeaseSpec fingerprint = Fingerprint(reply.lease.spec);
        fingerprint != fingerprint_) {
      fingerprint_ = fingerprint;
      observed_ = reply.lease.spec;
      observed_at_ = now.mono;
    }
    if (only_renews && !HolderIsMe()) {
      return OnLeaseLost(now, StopReason::kDeposed);
    }
    if (coordinated_ ? !IsAppointed()
                     : !observed_.holder.empty() && !HolderIsMe() && IsLive()) {
      return OnAttemptFailed(now);
    }
    Write(now, Call::kPut);
  }

  void OnWritten(Now now, const Reply& reply) {
    if (!reply.ok()) {
      return call_ == Call::kFastPut ? Send(now, Call::kGet, Verb::kGet)
                                     : OnAttemptFailed(now);
    }
    observed_ = reply.lease.spec;
    observed_at_ = now.mono;
    deadline_ = kNever;
    const Phase before = std::exchange(phase_, Phase::kLeading);
    if (before != Phase::kLeading) {
      working_ = work_exists_ = true;
      sink_->StartWork(Version::kNone, {});
    }
    if (cancelled_) {
      StopWork(StopReason::kShutdown);
      return BeginRelease(now);
    }
    if (before == Phase::kAcquiring) return Attempt(now);
    attempt_at_ = now.mono + retry_period_;
  }

  void OnAttemptFailed(Now now) {
    if (cancelled_) return EndRun(now);
    if (phase_ == Phase::kRecovering) {
      attempt_at_ = now.mono + retry_period_;
      return;
    }
    if (phase_ == Phase::kAcquiring) {
      attempt_at_ =
          now.mono + retry_period_ + jitter_.Below(retry_period_ * 6 / 5);
      return;
    }
    if (now.mono >= deadline_) return GiveUp(now);
    if (next_tick_ == kNever) next_tick_ = now.mono + retry_period_;
    const bool missed_tick = next_tick_ <= now.mono;
    if (missed_tick) {
      next_tick_ +=
          ((now.mono - next_tick_) / retry_period_ + 1) * retry_period_;
    }
    if (missed_tick && switches_.grid_starts_with_round) {
      attempt_at_ = now.mono;
    } else {
      attempt_at_ = std::min(next_tick_, deadline_);
      next_tick_ += retry_period_;
    }
  }

  void GiveUp(Now now, StopReason reason = StopReason::kDeadline) {
    sink_->Log("failed to renew lease");
    if (on_loss_ != OnLoss::kPause) return BeginRelease(now);
    StopWork(reason);
    phase_ = Phase::kRecovering;
    Attempt(now);
  }

  // Even a leader that has seen its Lease go makes one attempt to recover it.
  void OnLeaseLost(Now now, StopReason reason) {
    if (phase_ == Phase::kLeading) return GiveUp(now, reason);
    sink_->Log("giving up on recovering the lease");
    BeginRelease(now);
  }

  void BeginRelease(Now now) {
    phase_ = Phase::kReleasing;
    attempt_at_ = kNever;
    if (!release_) return Return(now);
    deadline_ =
        switches_.release_has_deadline ? now.mono + renew_deadline_ : kNever;
    if (switches_.release_reads_first) {
      return Send(now, Call::kReleaseGet, Verb::kGet);
    }
    if (!HolderIsMe()) return Return(now);
    WriteRelease(now, observed_.transitions);
  }

  // Up to 0.37 it asks only whom it saw before this read.
  void OnReleaseRead(Now now, const Reply& reply) {
    if (!reply.ok() || !HolderIsMe() ||
        (switches_.release_checks_holder && reply.lease.spec.holder != me_)) {
      return Return(now);
    }
    WriteRelease(now, reply.lease.spec.transitions);
  }

  void WriteRelease(Now now, int32_t transitions) {
    cached_.spec = {
        .renew_time = now.wall,
        .acquire_time = now.wall,
        .duration_seconds = switches_.release_is_valid ? 1 : kZeroDuration,
        .transitions = transitions};
    if (cached_.foreign == kHasPreferredHolder) cached_.foreign = {};
    Send(now, Call::kReleasePut, Verb::kUpdate);
  }

  void StopWork(StopReason reason) {
    if (working_) sink_->StopWork(reason);
    working_ = false;
  }

  // A program that rejoins keeps its client, and so its connection and token.
  void Return(Now now) {
    StopWork(StopReason::kDeadline);
    attempt_at_ = deadline_ = kNever;
    if (on_loss_ != OnLoss::kRejoin || cancelled_) {
      phase_ = Phase::kReturned;
      return;
    }
    sink_->Log("attempting to acquire leader lease");
    phase_ = Phase::kAcquiring;
    observed_ = {};
    fingerprint_.reset();
    Attempt(now);
  }

  Sink* const sink_;
  const Holder me_;
  const Duration lease_duration_;
  const Duration renew_deadline_;
  const Duration retry_period_;
  const int32_t written_seconds_;
  const bool release_;
  const bool coordinated_;
  const OnLoss on_loss_;
  const ClientGoSwitches switches_;
  Jitter jitter_;
  GoRestClient rest_;

  Phase phase_ = Phase::kAcquiring;
  Call call_ = Call::kGet;
  bool working_ = false;
  // It may have been told to stop.
  bool work_exists_ = false;
  bool cancelled_ = false;
  Now attempt_began_;
  MonoTime attempt_at_ = kNever;
  // Of the round of renewal attempts, an attempt to recover, or the release.
  MonoTime deadline_ = kNever;
  MonoTime next_tick_ = kNever;

  LeaseSpec observed_;
  MonoTime observed_at_;
  std::optional<LeaseSpec> fingerprint_;
  std::optional<Orphan> orphan_;
  // Blank when it has no version.
  Lease cached_;
};

absl::StatusOr<ElectorFactory> Prepare(const std::string& version,
                                       const ElectorSettings& settings) {
  const std::optional<LibraryVersion> parsed = ParseLibraryVersion(version);
  if (!parsed || parsed->major != 0 || parsed->minor < kOldest ||
      parsed->minor > kNewest) {
    return absl::InvalidArgumentError(absl::StrCat(
        NoModelOf("client-go", version), ": write client-go@0.", kOldest,
        " to client-go@0.", kNewest, " (0.N ships with Kubernetes 1.N)"));
  }
  if (settings.lease_duration <= settings.renew_deadline ||
      settings.renew_deadline <= settings.retry_period * 6 / 5) {
    return absl::InvalidArgumentError(absl::StrCat(
        "client-go refuses ", TimingsText(settings),
        ": it needs lease_duration > renew_deadline > 1.2 x retry_period"));
  }
  if (settings.on_loss == OnLoss::kPause && parsed->minor < kRecoversFrom) {
    return absl::InvalidArgumentError(absl::StrCat(
        "on_loss: PAUSE is the recovery mode, which client-go has from 0.",
        kRecoversFrom));
  }
  if (settings.coordinated && parsed->minor < kCoordinatesFrom) {
    return absl::InvalidArgumentError(absl::StrCat(
        "client-go has coordinated election from 0.", kCoordinatesFrom));
  }
  return ElectorFactory([settings, switches = ClientGoSwitches(*parsed)](
                            const ElectorContext& context) {
    return std::make_unique<ClientGo>(context, settings, switches);
  });
}

void Resolve(const std::string& /*version*/, ElectorSettings& settings) {
  settings.release = settings.release.value_or(false);
  settings.request_timeout = settings.request_timeout.value_or(Duration(0));
}

}  // namespace

ElectorKind ClientGoKind() {
  return {.name = "client-go",
          .versions = absl::StrCat("0.", kOldest, " to 0.", kNewest),
          .summary = "Go: Kubernetes' own components and most operators",
          .prepare = Prepare,
          .resolve = Resolve,
          .ignored_fields = TenuresFieldsAnd({"shutdown_grace"}),
          .expiry = Expiry::kFromFirstSightOfSecond,
          .can_pause = true,
          .is_client_go = true};
}

}  // namespace tenure::model
