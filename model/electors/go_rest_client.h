// The transport under client-go's elector: timeouts, retries and the HTTP/2
// health check, for one call at a time.

#ifndef TENURE_MODEL_ELECTORS_GO_REST_CLIENT_H_
#define TENURE_MODEL_ELECTORS_GO_REST_CLIENT_H_

#include <algorithm>
#include <chrono>
#include <utility>

#include "lib/protocol.h"

namespace tenure::model {

class GoRestClient {
 public:
  struct Features {
    bool checks_health = true;
    bool retries_lost_connection = true;
    // Without it, the wait for a Retry-After outlasts every deadline.
    bool interrupts_wait = true;
  };

  // A zero `timeout` means none.
  GoRestClient(Sink* sink, Duration timeout, Features features)
      : sink_(sink), timeout_(timeout), features_(features) {}

  // Starts a call that fails at `deadline`, or at the client's own timeout.
  void Call(MonoTime now, Verb verb, const Lease& lease, MonoTime deadline) {
    request_.verb = verb;
    request_.lease = lease;
    retries_ = 0;
    times_out_at_ = timeout_ > Duration(0) ? now + timeout_ : kNever;
    deadline_ = std::min(deadline, times_out_at_);
    Send(now);
  }

  // Returns whether `reply` is the result of the call.
  bool OnReply(MonoTime now, const Reply& reply) {
    if (reply.status == http::kTransportError) {
      Disconnect();
    } else {
      health_due_ =
          now + (features_.checks_health ? kIdleBeforePing
                                         : kKernelTimeout - kPingTimeout);
      pinging_ = abandoned_write_ = false;
    }
    if (reply.id != awaited_) return false;
    awaited_ = RequestId::kNone;
    if (!reply.ok() && Retry(now, reply)) return false;
    deadline_ = kNever;
    return true;
  }

  // Returns whether the call has just failed with no reply.
  bool OnTimer(MonoTime now) {
    if (now >= FailsAt()) {
      Abort();
      return true;
    }
    if (now >= resend_at_) Send(now);
    return now >= health_due_ && CheckHealth(now);
  }

  // The connection stays in use, dead or not.
  void Abort() {
    if (awaited_ != RequestId::kNone) {
      sink_->Cancel(awaited_);
      abandoned_write_ = abandoned_write_ || IsWrite(request_.verb);
    }
    awaited_ = RequestId::kNone;
    deadline_ = resend_at_ = kNever;
  }

  // Lets the request in flight run on beside later calls, with no retry and no
  // timeout. Returns the id that its reply will have.
  RequestId Detach() {
    deadline_ = resend_at_ = kNever;
    return std::exchange(awaited_, RequestId::kNone);
  }

  // The same for a new request. The present call is not disturbed.
  RequestId SendDetached(Verb verb, const Lease& lease) {
    request_.id = Successor(request_.id);
    sink_->Send({.id = request_.id,
                 .connection = request_.connection,
                 .verb = verb,
                 .lease = lease});
    return request_.id;
  }

  // Makes a call that cannot be aborted fail as soon as it can.
  void Expire(MonoTime now) { deadline_ = now; }

  bool can_abort() const {
    return features_.interrupts_wait || resend_at_ == kNever;
  }
  MonoTime times_out_at() const { return times_out_at_; }
  // A write that was given up may still be waiting in the open connection.
  bool abandoned_write() const { return abandoned_write_; }
  bool busy() const {
    return awaited_ != RequestId::kNone || resend_at_ != kNever;
  }
  MonoTime next_timer() const {
    return std::min({FailsAt(), resend_at_, health_due_});
  }

 private:
  static constexpr Duration kIdleBeforePing = std::chrono::seconds(30);
  static constexpr Duration kPingTimeout = std::chrono::seconds(15);
  // With no health check it is left to TCP, which takes 13 to 30 minutes.
  static constexpr Duration kKernelTimeout = std::chrono::minutes(15);
  static constexpr Duration kConnectTimeout = std::chrono::seconds(30);
  // A minute less 10 s of leeway. A 401 does not hurry it.
  static constexpr Duration kTokenReloadPeriod = std::chrono::seconds(50);
  static constexpr int kMaxRetries = 10;

  MonoTime FailsAt() const {
    return can_abort() ? deadline_ : std::max(deadline_, resend_at_);
  }

  void Send(MonoTime now) {
    if (health_due_ == kNever) {
      request_.connection = Successor(request_.connection);
      health_due_ = now + kConnectTimeout - kPingTimeout;
    }
    request_.reload_credentials = now >= token_stale_at_;
    if (request_.reload_credentials) token_stale_at_ = now + kTokenReloadPeriod;
    resend_at_ = kNever;
    awaited_ = request_.id = Successor(request_.id);
    sink_->Send(request_);
  }

  bool Retry(MonoTime now, const Reply& reply) {
    const bool asked = reply.retry_after > Duration(0) &&
                       (reply.status == http::kTooManyRequests ||
                        reply.status >= http::kInternalError);
    if (!asked || retries_++ >= kMaxRetries) return false;
    resend_at_ = now + reply.retry_after;
    return true;
  }

  bool CheckHealth(MonoTime now) {
    if (!pinging_) {
      pinging_ = true;
      health_due_ = now + kPingTimeout;
      request_.id = Successor(request_.id);
      sink_->Send({.id = request_.id,
                   .connection = request_.connection,
                   .verb = Verb::kPing});
      return false;
    }
    sink_->Log("http2: client connection lost");
    Disconnect();
    if (awaited_ == RequestId::kNone) return false;
    awaited_ = RequestId::kNone;
    if (features_.retries_lost_connection && request_.verb == Verb::kGet &&
        retries_++ < kMaxRetries) {
      resend_at_ = now + std::chrono::seconds(1);
      return false;
    }
    deadline_ = kNever;
    return true;
  }

  void Disconnect() {
    sink_->Close(request_.connection);
    health_due_ = kNever;
    pinging_ = abandoned_write_ = false;
  }

  Sink* sink_;
  Duration timeout_;
  Features features_;
  bool pinging_ = false;
  bool abandoned_write_ = false;
  int retries_ = 0;
  RequestId awaited_ = RequestId::kNone;
  MonoTime times_out_at_ = kNever;
  MonoTime deadline_ = kNever;
  MonoTime resend_at_ = kNever;
  // kNever while there is no connection.
  MonoTime health_due_ = kNever;
  MonoTime token_stale_at_;
  Request request_;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_ELECTORS_GO_REST_CLIENT_H_
