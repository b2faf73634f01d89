// A model of the LeaderElector in fabric8's Java client, 6.7.2 to 8.0.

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
#include "model/electors/registry.h"
#include "model/electors/version.h"

namespace tenure::model {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;

constexpr char kVersions[] = "6.7.2 to 6.14.x, 7.0.0 to 7.9.x or 8.0.x";
constexpr Duration kDefaultTimeout = seconds(10);

// All that differs between versions.
struct Switches {
  explicit Switches(LibraryVersion version)
      : always_calls_stop(version >= LibraryVersion{6, 9, 0}),
        live_at_expiry(version >= LibraryVersion{6, 13, 0}),
        retries_timeouts(version < LibraryVersion{7, 0, 0}),
        expires_by_record(version >= LibraryVersion{7, 5, 0}),
        release_omits_holder(version >= LibraryVersion{7, 5, 0}),
        starts_after_write(version >= LibraryVersion{7, 7, 0}) {}

  bool always_calls_stop;
  bool live_at_expiry;
  // OkHttp reports one as an I/O error. Vert.x, the default from 7, does not.
  bool retries_timeouts;
  bool expires_by_record;
  bool release_omits_holder;
  bool starts_after_write;
};

// One call at a time, retried for any verb. A try that times out gives up its
// connection.
class HttpClient {
 public:
  HttpClient(Sink* sink, Duration timeout, bool retries_timeouts)
      : sink_(sink), timeout_(timeout), retries_timeouts_(retries_timeouts) {
    request_.connection = Successor(request_.connection);
  }

  void Call(MonoTime now, Verb verb, const Lease& lease = {},
            uint8_t patched = 0) {
    request_.verb = verb;
    request_.lease = lease;
    request_.patched = patched;
    retries_ = 0;
    request_.reload_credentials = false;
    Send(now);
  }

  // Returns whether `reply` is the result of the call.
  bool OnReply(MonoTime now, const Reply& reply) {
    awaiting_ = false;
    timer_ = kNever;
    if (reply.status == http::kUnauthorized &&
        !std::exchange(request_.reload_credentials, true)) {
      Send(now);
      return false;
    }
    if (reply.status == http::kTransportError) {
      sink_->Close(request_.connection);
      request_.connection = Successor(request_.connection);
    } else if (reply.status != http::kTooManyRequests &&
               reply.status < http::kInternalError) {
      return true;
    }
    if (retries_ == kMaxRetries) return true;
    timer_ =
        now + std::min(milliseconds(100 << retries_++), milliseconds(3200));
    return false;
  }

  // Returns whether the call has just failed with no reply.
  bool OnTimer(MonoTime now) {
    if (now < timer_) return false;
    if (awaiting_) {
      if (!retries_timeouts_) retries_ = kMaxRetries;
      return OnReply(now, {});
    }
    Send(now);
    return false;
  }

  bool busy() const { return awaiting_ || timer_ != kNever; }
  MonoTime next_timer() const { return timer_; }

 private:
  static constexpr int kMaxRetries = 10;

  void Send(MonoTime now) {
    awaiting_ = true;
    timer_ = timeout_ > Duration(0) ? now + timeout_ : kNever;
    request_.id = Successor(request_.id);
    sink_->Send(request_);
  }

  Sink* sink_;
  Duration timeout_;
  bool retries_timeouts_;
  Request request_;
  MonoTime timer_ = kNever;
  int retries_ = 0;
  bool awaiting_ = false;
};

class Fabric8 final : public Elector {
 public:
  Fabric8(const ElectorContext& context, const ElectorSettings& settings,
          Switches switches)
      : sink_(context.sink),
        me_{context.identity},
        settings_(settings),
        switches_(switches),
        jitter_(context.seed),
        http_(context.sink, settings.request_timeout.value_or(kDefaultTimeout),
              switches.retries_timeouts) {}

  void Start(Now now) override {
    due_ = now.mono;
    OnTimer(now);
  }

  void OnTimer(Now now) override {
    if (!http_.busy()) {
      Attempt(now);
    } else if (http_.OnTimer(now.mono)) {
      OnResult(now, {});
    }
    Sleep();
  }

  void OnReply(Now now, const Reply& reply) override {
    if (http_.OnReply(now.mono, reply)) OnResult(now, reply);
    Sleep();
  }

  // Waits for the attempt in flight.
  void Shutdown(Now now) override {
    cancelled_ = true;
    if (!http_.busy()) EndLoop(now);
    Sleep();
  }

 private:
  enum class Call : uint8_t { kGet, kWrite, kReleaseGet, kReleasePatch };

  void Sleep() {
    if (!done_) sink_->WakeAt(http_.busy() ? http_.next_timer() : due_);
  }

  void Attempt(Now now) {
    // The only place where the deadline is looked at.
    if (renewing_ && now.wall > deadline_) {
      sink_->Log("renew deadline reached");
      return EndLoop(now);
    }
    attempt_began_ = now.wall;
    call_ = Call::kGet;
    http_.Call(now.mono, Verb::kGet);
  }

  void OnResult(Now now, const Reply& reply) {
    switch (call_) {
      case Call::kGet:
        return OnRead(now, reply);
      case Call::kWrite:
        if (reply.ok()) OnWritten(now);
        return NextAttempt(now, reply.ok() && !std::exchange(renewing_, true));
      case Call::kReleaseGet:
        return OnReleaseRead(now, reply);
      case Call::kReleasePatch:
        return Finish(reply.ok());
    }
  }

  // By the local wall clock against the record's own renew time.
  bool IsExpired(Now now, const LeaseSpec& spec) const {
    if (spec.renew_time == kNoWallTime) return true;
    const auto duration = switches_.expires_by_record
                              ? seconds(spec.duration_seconds)
                              : std::chrono::floor<std::chrono::microseconds>(
                                    settings_.lease_duration);
    const WallTime expiry = spec.renew_time + duration;
    return switches_.live_at_expiry ? now.wall > expiry : now.wall >= expiry;
  }

  void OnRead(Now now, const Reply& reply) {
    const bool missing = reply.status == http::kNotFound;
    if (!reply.ok() && !missing) return NextAttempt(now, false);
    const auto whole =
        std::chrono::floor<seconds>(settings_.lease_duration).count();
    Lease lease{
        .spec = {.renew_time = attempt_began_,
                 .acquire_time = attempt_began_,
                 .holder = me_,
                 .duration_seconds =
                     whole == 0 ? kZeroDuration : static_cast<int32_t>(whole)}};
    call_ = Call::kWrite;
    if (missing) return http_.Call(now.mono, Verb::kCreate, lease);

    const LeaseSpec& seen = reply.lease.spec;
    const bool mine = seen.holder == me_;
    if (!mine || !switches_.starts_after_write) Remember(seen.holder);
    if (!mine && !seen.holder.empty() && !IsExpired(now, seen)) {
      return renewing_ ? EndLoop(now) : NextAttempt(now, false);
    }
    lease.version = reply.lease.version;
    if (mine) lease.spec.acquire_time = seen.acquire_time;
    lease.spec.transitions =
        static_cast<int32_t>(int64_t{seen.transitions} + (mine ? 0 : 1));
    http_.Call(now.mono, Verb::kPatch, lease, kPatchSpec);
  }

  void OnWritten(Now now) {
    Remember(me_);
    deadline_ = now.wall + std::chrono::floor<std::chrono::microseconds>(
                               settings_.renew_deadline);
  }

  // The callbacks fire when the remembered holder changes, and only then.
  void Remember(Holder holder) {
    if (holder == holder_) return;
    if (holder_ == me_) sink_->StopWork(StopReason::kDeposed);
    if (holder == me_) sink_->StartWork(Version::kNone, {});
    holder_ = holder;
  }

  void NextAttempt(Now now, bool just_acquired) {
    if (cancelled_) return EndLoop(now);
    const Duration period = settings_.retry_period;
    if (just_acquired) {
      due_ = now.mono;
    } else {
      due_ += renewing_ ? period : period + jitter_.Below(period * 6 / 5);
    }
  }

  void EndLoop(Now now) {
    if (holder_ != me_ || !settings_.release.value_or(false)) {
      return Finish(true);
    }
    call_ = Call::kReleaseGet;
    http_.Call(now.mono, Verb::kGet);
  }

  void OnReleaseRead(Now now, const Reply& reply) {
    if (!reply.ok() || reply.lease.spec.holder != me_) return Finish(false);
    call_ = Call::kReleasePatch;
    http_.Call(now.mono, Verb::kPatch,
               {.version = reply.lease.version,
                .spec = {.renew_time = now.wall,
                         .acquire_time = now.wall,
                         .duration_seconds = 1,
                         .transitions = reply.lease.spec.transitions}},
               switches_.release_omits_holder ? kPatchSpec & ~kPatchHolder
                                              : kPatchSpec);
  }

  void Finish(bool as_planned) {
    if (holder_ == me_) {
      if (as_planned || switches_.always_calls_stop) {
        sink_->StopWork(cancelled_ ? StopReason::kShutdown
                                   : StopReason::kDeadline);
      } else {
        sink_->Log(
            "the release did not go through, and the stop callback is skipped");
      }
    }
    done_ = true;
    sink_->Finish();
  }

  Sink* const sink_;
  const Holder me_;
  const ElectorSettings settings_;
  const Switches switches_;
  Jitter jitter_;
  HttpClient http_;

  Call call_ = Call::kGet;
  Holder holder_;
  MonoTime due_;
  WallTime attempt_began_;
  WallTime deadline_;
  bool renewing_ = false;
  bool cancelled_ = false;
  bool done_ = false;
};

bool Exists(LibraryVersion version) {
  return (version >= LibraryVersion{6, 7, 2} &&
          version < LibraryVersion{6, 15, 0}) ||
         (version >= LibraryVersion{7, 0, 0} &&
          version < LibraryVersion{7, 10, 0}) ||
         (version.major == 8 && version.minor == 0);
}

absl::StatusOr<ElectorFactory> Prepare(const std::string& version,
                                       const ElectorSettings& settings) {
  const std::optional<LibraryVersion> parsed = ParseLibraryVersion(version);
  if (!parsed || !Exists(*parsed)) {
    return absl::InvalidArgumentError(
        absl::StrCat("there is no model of fabric8 \"", version,
                     "\": write fabric8@", kVersions));
  }
  if (settings.lease_duration <= settings.renew_deadline ||
      settings.renew_deadline <= settings.retry_period * 11 / 5) {
    return absl::InvalidArgumentError(absl::StrCat(
        "fabric8 refuses ", TimingsText(settings),
        ": it needs lease_duration > renew_deadline > 2.2 x retry_period"));
  }
  return ElectorFactory(
      [settings, switches = Switches(*parsed)](const ElectorContext& context) {
        return std::make_unique<Fabric8>(context, settings, switches);
      });
}

void Resolve(const std::string& /*version*/, ElectorSettings& settings) {
  settings.release = settings.release.value_or(false);
  settings.request_timeout = settings.request_timeout.value_or(kDefaultTimeout);
}

}  // namespace

ElectorKind Fabric8Kind() {
  return {.name = "fabric8",
          .versions = kVersions,
          .summary = "Java: the Java Operator SDK, Flink, Strimzi",
          .prepare = Prepare,
          .resolve = Resolve,
          .ignored_fields = TenuresFieldsAnd({"shutdown_grace"}),
          .expiry = Expiry::kFromRenewTime};
}

}  // namespace tenure::model
