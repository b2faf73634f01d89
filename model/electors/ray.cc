// A model of the C++ elector in Ray's global control service, as of July 2026.

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "model/electors/registry.h"
#include "model/electors/version.h"

namespace tenure::model {
namespace {

using std::chrono::seconds;

class Ray final : public Elector {
 public:
  Ray(const ElectorContext& context, const ElectorSettings& settings)
      : sink_(context.sink), me_{context.identity}, settings_(settings) {}

  void Start(Now now) override { Attempt(now); }

  void OnTimer(Now now) override {
    // The watchdog has a thread of its own, so it fires during a hung request
    // too.
    if (now.mono >= watchdog_) StepDown(StopReason::kDeadline);
    if (now.mono >= attempt_at_) Attempt(now);
    Sleep();
  }

  void OnReply(Now now, const Reply& reply) override {
    if (reply.status == http::kTransportError) {
      request_.connection = Successor(request_.connection);
    }
    if (reply.ok()) cached_ = reply.lease;
    switch (call_) {
      case Call::kGet:
        return OnRead(now, reply);
      case Call::kCachedPut:
        return reply.ok() ? OnWritten(now) : Send(Call::kGet, Verb::kGet);
      case Call::kWrite:
        return reply.ok() ? OnWritten(now) : Pause(now);
      case Call::kReleaseGet:
        if (!reply.ok() || cached_.spec.holder != me_) return sink_->Finish();
        // The real release has a malformed time, which a typed request cannot
        // carry. This one is refused just as surely.
        cached_.spec = {.duration_seconds = kZeroDuration};
        return Send(Call::kReleasePut, Verb::kUpdate);
      case Call::kReleasePut:
        return sink_->Finish();
    }
  }

  // Waits for the request in flight, and fires no stop callback.
  void Shutdown(Now now) override {
    stopping_ = true;
    watchdog_ = kNever;
    if (attempt_at_ != kNever) Pause(now);
  }

 private:
  enum class Call : uint8_t {
    kCachedPut,
    kGet,
    kWrite,
    kReleaseGet,
    kReleasePut
  };

  void Sleep() { sink_->WakeAt(std::min(attempt_at_, watchdog_)); }

  void Attempt(Now now) {
    attempt_at_ = kNever;
    if (!leading_) return Send(Call::kGet, Verb::kGet);
    Write(now, Call::kCachedPut, Verb::kUpdate);
  }

  void OnRead(Now now, const Reply& reply) {
    if (reply.status == http::kNotFound) {
      cached_ = {};
      return Write(now, Call::kWrite, Verb::kCreate);
    }
    if (!reply.ok()) return Pause(now);
    const LeaseSpec& spec = reply.lease.spec;
    if (spec != observed_) observed_at_ = now.mono;
    observed_ = spec;
    // Either test is enough, so a wall clock that is ahead takes the Lease
    // early.
    const seconds duration(spec.duration_seconds);
    const bool expired = spec.renew_time == kNoWallTime ||
                         now.wall > spec.renew_time + duration ||
                         now.mono > observed_at_ + duration;
    if (spec.holder.empty() || spec.holder == me_ || expired) {
      return Write(now, Call::kWrite, Verb::kUpdate);
    }
    StepDown(StopReason::kDeposed);
    Pause(now);
  }

  void OnWritten(Now now) {
    if (stopping_) return Pause(now);
    watchdog_ = now.mono + settings_.renew_deadline;
    if (leading_) return Pause(now);
    leading_ = true;
    sink_->StartWork(Version::kNone, {});
    // The start callback runs on the thread that should be renewing, and the
    // first renewal follows as soon as it returns.
    attempt_at_ = now.mono + settings_.work_start_time;
    Sleep();
  }

  void StepDown(StopReason reason) {
    if (leading_ && !stopping_) sink_->StopWork(reason);
    leading_ = false;
    watchdog_ = kNever;
  }

  void Pause(Now now) {
    attempt_at_ = stopping_ ? kNever : now.mono + settings_.retry_period;
    Sleep();
    if (!stopping_) return;
    if (!leading_ || !settings_.release.value_or(true)) return sink_->Finish();
    Send(Call::kReleaseGet, Verb::kGet);
  }

  void Write(Now now, Call call, Verb verb) {
    cached_.spec.holder = me_;
    cached_.spec.renew_time = now.wall;
    cached_.spec.duration_seconds =
        static_cast<int32_t>(settings_.lease_duration / seconds(1));
    Send(call, verb);
  }

  void Send(Call call, Verb verb) {
    call_ = call;
    request_.id = Successor(request_.id);
    request_.verb = verb;
    request_.lease = cached_;
    sink_->Send(request_);
  }

  Sink* const sink_;
  const Holder me_;
  const ElectorSettings settings_;
  Request request_{.connection = Successor(ConnectionId::kNone)};
  Call call_ = Call::kGet;
  bool leading_ = false;
  bool stopping_ = false;
  MonoTime attempt_at_ = kNever;
  MonoTime watchdog_ = kNever;
  Lease cached_;
  LeaseSpec observed_;
  MonoTime observed_at_;
};

absl::StatusOr<ElectorFactory> Prepare(const std::string& /*version*/,
                                       const ElectorSettings& settings) {
  const auto whole = [](Duration duration) {
    return duration % seconds(1) == Duration(0);
  };
  if (settings.lease_duration <= settings.renew_deadline ||
      settings.renew_deadline <= settings.retry_period ||
      !whole(settings.lease_duration) || !whole(settings.renew_deadline) ||
      !whole(settings.retry_period)) {
    return absl::InvalidArgumentError(
        absl::StrCat("Ray's elector refuses ", TimingsText(settings),
                     ": it needs whole seconds, and lease_duration > "
                     "renew_deadline > retry_period"));
  }
  return ElectorFactory([settings](const ElectorContext& context) {
    return std::make_unique<Ray>(context, settings);
  });
}

void Resolve(const std::string& /*version*/, ElectorSettings& settings) {
  settings.release = settings.release.value_or(true);
  settings.request_timeout = Duration(0);
}

}  // namespace

ElectorKind RayKind() {
  return {
      .name = "ray",
      .summary =
          "C++: Ray's own, with a watchdog; it competes again after a loss",
      .prepare = Prepare,
      .resolve = Resolve,
      .ignored_fields = TenuresFieldsAnd({"request_timeout", "shutdown_grace"}),
      .expiry = Expiry::kFromRenewTime};
}

}  // namespace tenure::model
