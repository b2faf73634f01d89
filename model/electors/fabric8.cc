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
        uses_okhttp(version < LibraryVersion{7, 0, 0}),
        expires_by_record(version >= LibraryVersion{7, 5, 0}),
        release_omits_holder(version >= LibraryVersion{7, 5, 0}),
        starts_after_write(version >= LibraryVersion{7, 7, 0}) {}

  bool always_calls_stop;
  bool live_at_expiry;
  // Else Vert.x.
  bool uses_okhttp;
  bool expires_by_record;
  bool release_omits_holder;
  bool starts_after_write;
};

bool TossCoin(Jitter& jitter) {
  return jitter.Below(milliseconds(2)) < milliseconds(1);
}

// One call at a time, retried for any verb.
//
// After a timeout, Vert.x gives up the connection and the call. OkHttp tries
// again on the same HTTP/2 connection, until a ping goes unanswered.
class HttpClient {
 public:
  HttpClient(Sink* sink, Jitter* jitter, Duration timeout, Switches switches)
      : sink_(sink), jitter_(jitter), timeout_(timeout), switches_(switches) {
    request_.connection = Successor(request_.connection);
  }

  void Call(MonoTime now, Verb verb, const Lease& lease = {},
            uint8_t patched = 0) {
    request_.verb = verb;
    request_.lease = lease;
    request_.patched = patched;
    retries_ = 0;
    request_.reload_credentials = false;
    Try(now);
  }

  // Returns whether `reply` is the result of the call.
  bool OnReply(MonoTime now, const Reply& reply) {
    if (reply.id == ping_) {
      ping_ = RequestId::kNone;
      return false;
    }
    awaiting_ = false;
    timer_ = kNever;
    established_ = true;
    if (reply.status == http::kUnauthorized &&
        !std::exchange(request_.reload_credentials, true)) {
      Try(now);
      return false;
    }
    if (reply.status == http::kTransportError) {
      Disconnect();
    } else if (reply.status != http::kTooManyRequests &&
               reply.status < http::kInternalError) {
      return true;
    }
    return !Retry(now);
  }

  // Returns whether the call has just failed with no reply.
  bool OnTimer(MonoTime now) {
    if (now >= ping_at_) Ping(now);
    if (now < timer_) return false;
    if (!awaiting_) {
      Try(now);
      return false;
    }
    // fabric8's own, later timeout is never retried. After a pause the two
    // race.
    const bool overdue = switches_.uses_okhttp &&
                         now >= timer_ + std::min(timeout_, kTimeoutGrace) &&
                         TossCoin(*jitter_);
    awaiting_ = false;
    timer_ = kNever;
    if (switches_.uses_okhttp && established_) {
      sink_->Cancel(request_.id);
    } else {
      Disconnect();
    }
    return !switches_.uses_okhttp || overdue || !Retry(now);
  }

  bool busy() const { return awaiting_ || timer_ != kNever; }
  MonoTime next_timer() const { return std::min(timer_, ping_at_); }

 private:
  static constexpr int kMaxRetries = 10;
  static constexpr Duration kTimeoutGrace = seconds(5);
  static constexpr Duration kPingPeriod = seconds(30);

  void Try(MonoTime now) {
    awaiting_ = true;
    timer_ = timeout_ > Duration(0) ? now + timeout_ : kNever;
    Send(now);
  }

  void Send(MonoTime now) {
    if (switches_.uses_okhttp && ping_at_ == kNever) {
      ping_at_ = now + kPingPeriod;
    }
    request_.id = last_id_ = Successor(last_id_);
    sink_->Send(request_);
  }

  // Retry-After is parsed, but does not lengthen the pause.
  bool Retry(MonoTime now) {
    if (retries_ == kMaxRetries) return false;
    timer_ =
        now + std::min(milliseconds(100 << retries_++), milliseconds(3200));
    return true;
  }

  void Ping(MonoTime now) {
    if (ping_ != RequestId::kNone) {
      Disconnect();
      // OkHttp repeats it within the same try.
      if (awaiting_) Send(now);
      return;
    }
    ping_at_ = now + kPingPeriod;
    ping_ = last_id_ = Successor(last_id_);
    sink_->Send(
        {.id = ping_, .connection = request_.connection, .verb = Verb::kPing});
  }

  void Disconnect() {
    sink_->Close(request_.connection);
    request_.connection = Successor(request_.connection);
    established_ = false;
    ping_ = RequestId::kNone;
    ping_at_ = kNever;
  }

  Sink* sink_;
  Jitter* jitter_;
  Duration timeout_;
  Switches switches_;
  Request request_;
  RequestId last_id_ = RequestId::kNone;
  MonoTime timer_ = kNever;
  int retries_ = 0;
  bool awaiting_ = false;
  // Until something has come back on it, its handshake may have stalled.
  bool established_ = false;
  // The one that has had no answer.
  RequestId ping_ = RequestId::kNone;
  MonoTime ping_at_ = kNever;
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
        http_(context.sink, &jitter_,
              settings.request_timeout.value_or(kDefaultTimeout), switches) {}

  void Start(Now now) override {
    due_ = now.mono;
    OnTimer(now);
  }

  void OnTimer(Now now) override {
    if (http_.OnTimer(now.mono)) {
      OnResult(now, {});
    } else if (!http_.busy() && now.mono >= due_) {
      Attempt(now);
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
    if (releasing() || stuck_) {
      // The loop has ended already, so there is nothing to wait for.
      Return();
    } else if (!http_.busy()) {
      EndLoop(now);
    }
    Sleep();
  }

 private:
  enum class Call : uint8_t { kGet, kWrite, kReleaseGet, kReleasePatch };

  void Sleep() {
    if (done_) return;
    sink_->WakeAt(std::min(http_.next_timer(), http_.busy() ? kNever : due_));
  }

  bool releasing() const {
    return call_ == Call::kReleaseGet || call_ == Call::kReleasePatch;
  }

  // Reading such a record throws an exception that the elector does not catch.
  static bool IsIncomplete(const Reply& reply) {
    const LeaseSpec& spec = reply.lease.spec;
    return reply.ok() &&
           (spec.duration_seconds == 0 || spec.acquire_time == kNoWallTime ||
            spec.renew_time == kNoWallTime);
  }

  // It counts in milliseconds, so a tie can go either way.
  bool PastDeadline(Now now) {
    if (now.wall != deadline_) return now.wall > deadline_;
    return TossCoin(jitter_);
  }

  void Attempt(Now now) {
    // The only place where the deadline is looked at.
    if (renewing_ && PastDeadline(now)) {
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
    if (IsIncomplete(reply)) {
      sink_->Log("NullPointerException: the Lease lacks a field");
      return EndLoop(now);
    }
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
      return Attempt(now);
    }
    due_ += renewing_ ? period : period + jitter_.Below(period * 6 / 5);
  }

  void EndLoop(Now now) {
    if (holder_ != me_ || !settings_.release.value_or(false)) {
      return Finish(true);
    }
    call_ = Call::kReleaseGet;
    http_.Call(now.mono, Verb::kGet);
  }

  void OnReleaseRead(Now now, const Reply& reply) {
    if (IsIncomplete(reply)) {
      sink_->Log("NullPointerException, and the stop callback is skipped");
      return Return();
    }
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
    if (renewing_ || cancelled_) return Return();
    // An exception in the acquire loop never reaches the caller.
    stuck_ = true;
    due_ = kNever;
  }

  void Return() {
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
  bool stuck_ = false;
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
    return absl::InvalidArgumentError(absl::StrCat(
        NoModelOf("fabric8", version), ": write fabric8@", kVersions));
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
