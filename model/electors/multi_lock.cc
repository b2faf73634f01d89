#include "model/electors/multi_lock.h"

#include <algorithm>
#include <map>
#include <memory>
#include <utility>

#include "model/scenario/process_sink.h"

namespace tenure::model {
namespace {

// What the elector is shown while the two disagree: somebody, but never itself.
constexpr Holder kUnknownHolder = {Identity{1}, Incarnation{1}};

class MultiLock final : public Elector, private Sink {
 public:
  MultiLock(const ElectorContext& context, const ElectorFactory& elector)
      : sink_(dynamic_cast<ProcessSink&>(*context.sink)),
        me_{context.identity},
        elector_(elector(
            {this, context.identity, context.incarnation, context.seed})) {}

  void Start(Now now) override { elector_->Start(now); }
  void OnTimer(Now now) override { elector_->OnTimer(now); }
  void OnWorkStopped(Now now) override { elector_->OnWorkStopped(now); }
  void Shutdown(Now now) override { elector_->Shutdown(now); }

  void OnReply(Now now, const Reply& reply) override {
    Call call = calls_.extract(reply.id).mapped();
    const Verb verb = call.request.verb;
    const bool missing = reply.status == http::kNotFound;
    Reply result = reply;
    if (call.step == Step::kFirst) {
      call.first = reply.lease;
      if (verb == Verb::kCreate &&
          (reply.ok() || reply.status == http::kConflict)) {
        return Continue(call, Step::kWriteSecond, Verb::kCreate, {});
      }
      if (reply.ok() && verb != Verb::kPing) {
        return Continue(call, Step::kReadSecond, Verb::kGet, {});
      }
    } else if (call.step == Step::kWriteSecond) {
      result.lease = call.first;
      result.lease.spec = call.request.lease.spec;
    } else if (verb == Verb::kUpdate && (reply.ok() || missing)) {
      return Continue(call, Step::kWriteSecond,
                      missing ? Verb::kCreate : Verb::kUpdate, reply.lease);
    } else if (missing && call.first.spec.holder != me_) {
      // The holder knows only the first lock.
      result = {.status = http::kOk, .lease = call.first};
    } else if (reply.ok()) {
      result.lease = Merged(call.first, reply.lease.spec);
    }
    result.id = call.request.id;
    elector_->OnReply(now, result);
  }

 private:
  enum class Step : uint8_t { kFirst, kReadSecond, kWriteSecond };

  // One request of the elector's.
  struct Call {
    Request request;
    Step step = Step::kFirst;
    // What the first Lease answered.
    Lease first;
  };

  // A renewal of either counts as a change.
  static Lease Merged(Lease first, const LeaseSpec& second) {
    if (first.spec.holder != second.holder) first.spec.holder = kUnknownHolder;
    first.spec.renew_time = std::max(first.spec.renew_time, second.renew_time);
    return first;
  }

  void Continue(Call call, Step step, Verb verb, Lease lease) {
    call.step = step;
    lease.spec = call.request.lease.spec;
    calls_[last_id_ = Successor(last_id_)] = call;
    sink_.SendToSecondLease({.id = last_id_,
                             .connection = call.request.connection,
                             .verb = verb,
                             .lease = lease});
  }

  void Send(const Request& request) override {
    Request sent = request;
    sent.id = last_id_ = Successor(last_id_);
    calls_[last_id_] = {request};
    sink_.Send(sent);
  }

  void Cancel(RequestId id) override {
    std::erase_if(calls_, [&](const auto& call) {
      if (call.second.request.id != id) return false;
      sink_.Cancel(call.first);
      return true;
    });
  }

  void Close(ConnectionId connection) override {
    std::erase_if(calls_, [&](const auto& call) {
      return call.second.request.connection == connection;
    });
    sink_.Close(connection);
  }

  void WakeAt(MonoTime time) override { sink_.WakeAt(time); }
  void StartWork(Version token, TermLimits limits) override {
    sink_.StartWork(token, limits);
  }
  void ExtendTerm(TermLimits limits) override { sink_.ExtendTerm(limits); }
  void StopWork(StopReason reason) override { sink_.StopWork(reason); }
  void Finish() override { sink_.Finish(); }
  void Log(const char* text) override { sink_.Log(text); }

  ProcessSink& sink_;
  const Holder me_;
  // By the request that is under way for each.
  std::map<RequestId, Call> calls_;
  RequestId last_id_ = RequestId::kNone;
  const std::unique_ptr<Elector> elector_;
};

}  // namespace

ElectorFactory WithMultiLock(ElectorFactory elector) {
  return [elector = std::move(elector)](const ElectorContext& context) {
    return std::make_unique<MultiLock>(context, elector);
  };
}

}  // namespace tenure::model
