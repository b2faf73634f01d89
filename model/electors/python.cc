// A model of the elector in the official Python client. Before version 37 the
// real one locks a ConfigMap; the rules for writing it are the same.

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "model/electors/registry.h"
#include "model/electors/version.h"
#include "model/scenario/process_sink.h"

namespace tenure::model {
namespace {

// urllib3's default.
constexpr int kMaxRetries = 3;
constexpr char kVersions[] = "35 (the default), 36 or 37";

class Python final : public Elector {
 public:
  Python(const ElectorContext& context, const ElectorSettings& settings,
         int version)
      : sink_(context.sink),
        me_{context.identity},
        settings_(settings),
        work_is_daemon_(version >= 36),
        has_lease_lock_(version >= 37) {}

  void Start(Now now) override { OnTimer(now); }

  void OnTimer(Now now) override {
    if (std::exchange(sleeping_in_call_, false)) return Transmit();
    // Only here, between attempts: nothing ends a request that hangs.
    if (deadline_ && now.wall >= *deadline_) {
      sink_->StopWork(StopReason::kDeadline);
      return sink_->Finish();
    }
    if (leading_ && !deadline_) {
      deadline_ = now.wall + Micros(settings_.renew_deadline);
    }
    attempt_began_ = now.wall;
    Send(Verb::kGet, {});
  }

  void OnReply(Now now, const Reply& reply) override {
    if (Retry(now, reply)) return;
    if (reply.status == http::kTransportError) return Throw();
    if (request_.verb == Verb::kGet && reply.status == http::kNotFound) {
      return Write(Verb::kCreate, {});
    }
    if (reply.ok() && request_.verb == Verb::kGet &&
        IsIncomplete(reply.lease.spec)) {
      return Write(Verb::kUpdate, reply.lease);
    }
    if (reply.ok() && reply.lease.spec != observed_) {
      observed_ = reply.lease.spec;
      observed_at_ = now.wall;
    }
    if (reply.ok() && request_.verb == Verb::kGet) {
      const bool live =
          observed_at_ + Micros(settings_.lease_duration) > attempt_began_;
      if (observed_.holder == me_ || !live) {
        return Write(Verb::kUpdate, reply.lease);
      }
    } else if (reply.ok()) {
      deadline_.reset();
      if (!leading_) {
        leading_ = true;
        sink_->StartWork(Version::kNone, {});
        return OnTimer(now);
      }
    }
    sink_->WakeAt(now.mono + settings_.retry_period);
  }

  // It has no way to be stopped but the end of the process.
  void Shutdown(Now /*now*/) override { sink_->Finish(); }

 private:
  static std::chrono::microseconds Micros(Duration duration) {
    return std::chrono::floor<std::chrono::microseconds>(duration);
  }

  // Such a record is taken at once.
  static bool IsIncomplete(const LeaseSpec& spec) {
    return spec.holder.empty() || spec.duration_seconds == 0 ||
           spec.acquire_time == kNoWallTime || spec.renew_time == kNoWallTime;
  }

  void Throw() {
    if (leading_ && !work_is_daemon_) {
      sink_->Log(
          "an exception ends the elector, and the stop callback is skipped");
      return sink_->Finish();
    }
    sink_->Log("an exception ends the program");
    if (leading_) sink_->StopWork(StopReason::kDeadline);
    dynamic_cast<ProcessSink&>(*sink_).Abort();
  }

  void Write(Verb verb, Lease lease) {
    lease.spec = {.renew_time = attempt_began_,
                  .acquire_time = lease.spec.holder == me_
                                      ? lease.spec.acquire_time
                                      : attempt_began_,
                  .holder = me_,
                  .duration_seconds = static_cast<int32_t>(
                      settings_.lease_duration / std::chrono::seconds(1)),
                  .transitions = has_lease_lock_ ? lease.spec.transitions : 0};
    Send(verb, lease);
  }

  void Send(Verb verb, const Lease& lease) {
    request_.verb = verb;
    request_.lease = lease;
    retries_ = 0;
    Transmit();
  }

  void Transmit() {
    request_.id = Successor(request_.id);
    sink_->Send(request_);
  }

  // What urllib3 does inside one call, out of the deadline's sight. A POST is
  // repeated only if it never got through.
  bool Retry(Now now, const Reply& reply) {
    const bool told_when = reply.retry_after > Duration(0) &&
                           request_.verb != Verb::kCreate &&
                           (reply.status == http::kTooManyRequests ||
                            reply.status == http::kUnavailable);
    if ((!told_when && reply.status != http::kTransportError) ||
        retries_ == kMaxRetries) {
      return false;
    }
    ++retries_;
    sleeping_in_call_ = true;
    sink_->WakeAt(now.mono + reply.retry_after);
    return true;
  }

  Sink* const sink_;
  const Holder me_;
  const ElectorSettings settings_;
  const bool work_is_daemon_;
  const bool has_lease_lock_;
  Request request_;
  int retries_ = 0;
  bool sleeping_in_call_ = false;
  bool leading_ = false;
  std::optional<WallTime> deadline_;
  WallTime attempt_began_;
  LeaseSpec observed_;
  WallTime observed_at_;
};

absl::StatusOr<ElectorFactory> Prepare(const std::string& version,
                                       const ElectorSettings& settings) {
  if (!version.empty() && version != "35" && version != "36" &&
      version != "37") {
    return absl::InvalidArgumentError(
        absl::StrCat("there is no model of the Python client \"", version,
                     "\": write python@", kVersions));
  }
  const int major = version.empty() ? 35 : std::stoi(version);
  if (settings.lease_duration <= settings.renew_deadline ||
      settings.renew_deadline <= settings.retry_period * 6 / 5 ||
      settings.retry_period < std::chrono::seconds(1)) {
    return absl::InvalidArgumentError(
        absl::StrCat("the Python elector refuses ", TimingsText(settings),
                     ": it needs lease_duration > renew_deadline > 1.2 x "
                     "retry_period, and each at least 1s"));
  }
  return ElectorFactory([settings, major](const ElectorContext& context) {
    return std::make_unique<Python>(context, settings, major);
  });
}

void Resolve(const std::string& /*version*/, ElectorSettings& settings) {
  settings.release = false;
  settings.request_timeout = Duration(0);
}

}  // namespace

ElectorKind PythonKind() {
  return {
      .name = "python",
      .versions = kVersions,
      .summary = "Python: the official client; no release, no request timeout",
      .prepare = Prepare,
      .resolve = Resolve,
      .ignored_fields =
          TenuresFieldsAnd({"request_timeout", "release", "shutdown_grace"})};
}

}  // namespace tenure::model
