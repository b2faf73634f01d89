// A model of Spring Cloud Kubernetes' ConfigMap elector, in which the holder
// leads for as long as its pod is ready. It leaves out the client's retries.

#include <algorithm>
#include <chrono>
#include <memory>
#include <string>
#include <utility>

#include "model/electors/registry.h"
#include "model/electors/version.h"
#include "model/scenario/process_sink.h"

namespace tenure::model {
namespace {

// The defaults of update-period, and of fabric8's client.
constexpr Duration kUpdatePeriod = std::chrono::seconds(60);
constexpr Duration kRequestTimeout = std::chrono::seconds(10);
constexpr Duration kWatchReconnectsAfter = std::chrono::seconds(1);

class SpringCloud final : public Elector {
 public:
  explicit SpringCloud(const ElectorContext& context)
      : sink_(dynamic_cast<ProcessSink&>(*context.sink)),
        me_{context.identity} {}

  void Start(Now now) override {
    next_update_ = now.mono + kUpdatePeriod;
    watch_at_ = now.mono;
    // The watch of its pod begins with an event.
    Update(now);
    OnTimer(now);
  }

  void OnTimer(Now now) override {
    if (now.mono >= watch_at_) {
      watch_at_ = kNever;
      sink_.Send({.id = watch_ = NewId(), .verb = Verb::kWatch});
    }
    if (now.mono >= next_update_) {
      next_update_ += kUpdatePeriod;
      Update(now);
    }
    if (now.mono >= times_out_at_) {
      sink_.Cancel(call_.id);
      return OnReply(now, {.id = call_.id});
    }
    Sleep();
  }

  void OnWatchEvent(Now now, const WatchEvent& /*event*/) override {
    Update(now);
    Sleep();
  }

  void OnReply(Now now, const Reply& reply) override {
    if (reply.id == watch_) {
      watch_at_ = now.mono + kWatchReconnectsAfter;
      return Sleep();
    }
    times_out_at_ = kNever;
    if (call_.verb != Verb::kGet) {
      if (reply.ok()) Follow(reply.lease.spec.holder);
    } else if (reply.ok() || reply.status == http::kNotFound) {
      Decide(now, reply.lease);
    }
    if (!busy() && std::exchange(update_is_due_, false)) {
      Update(now);
    } else if (!busy() && stopping_) {
      return sink_.Finish();
    }
    Sleep();
  }

  void Shutdown(Now now) override {
    stopping_ = true;
    Update(now);
    Sleep();
  }

 private:
  bool busy() const { return times_out_at_ != kNever; }
  bool IsReady(Holder holder) {
    return sink_.pods().StatusOf(holder.identity).ready;
  }
  RequestId NewId() { return last_id_ = Successor(last_id_); }
  void Sleep() {
    sink_.WakeAt(std::min({watch_at_, next_update_, times_out_at_}));
  }

  void Call(Now now, Verb verb, const Lease& lease) {
    call_ = {.id = NewId(),
             .verb = verb,
             .reload_credentials = true,
             .lease = lease};
    times_out_at_ = now.mono + kRequestTimeout;
    sink_.Send(call_);
  }

  void Update(Now now) {
    if (busy()) {
      update_is_due_ = true;
    } else {
      Call(now, Verb::kGet, {});
    }
  }

  void Decide(Now now, Lease lease) {
    Holder& holder = lease.spec.holder;
    if (!stopping_ && !holder.empty() && IsReady(holder)) return Follow(holder);
    if (holder != me_ && (stopping_ || !IsReady(me_))) return;
    holder = holder == me_ ? Holder{} : me_;
    Call(now, lease.version == Version::kNone ? Verb::kCreate : Verb::kUpdate,
         lease);
  }

  void Follow(Holder holder) {
    if (std::exchange(leading_, holder == me_) == (holder == me_)) return;
    if (leading_) return sink_.StartWork(Version::kNone, {});
    sink_.StopWork(stopping_ ? StopReason::kShutdown : StopReason::kDeposed);
  }

  ProcessSink& sink_;
  const Holder me_;
  Request call_;
  RequestId watch_ = RequestId::kNone;
  RequestId last_id_ = RequestId::kNone;
  MonoTime watch_at_ = kNever;
  MonoTime next_update_ = kNever;
  MonoTime times_out_at_ = kNever;
  bool update_is_due_ = false;
  bool leading_ = false;
  bool stopping_ = false;
};

}  // namespace

ElectorKind SpringCloudKind() {
  return {.name = "spring-cloud",
          .summary = "Java: the holder leads for as long as its pod is ready",
          .on_loss = OnLoss::kRejoin,
          .prepare =
              [](const std::string&, const ElectorSettings&) {
                return ElectorFactory([](const ElectorContext& context) {
                  return std::make_unique<SpringCloud>(context);
                });
              },
          .resolve =
              [](const std::string&, ElectorSettings& settings) {
                settings.release = true;
                settings.request_timeout = kRequestTimeout;
              },
          .ignored_fields = TenuresFieldsAnd(
              {"lease_duration", "renew_deadline", "retry_period",
               "request_timeout", "release", "on_loss", "shutdown_grace"}),
          .judges_by_pod = true,
          .watches_own_pod = true};
}

}  // namespace tenure::model
