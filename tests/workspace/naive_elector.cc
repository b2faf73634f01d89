// An elector as many are first written. It stops leading only when it reads
// another's name, so a leader that cannot read at all leads for ever.

#include <chrono>

#include "model/electors/registry.h"

namespace {

using tenure::Now;
using tenure::Verb;

class NaiveElector : public tenure::Elector {
 public:
  NaiveElector(const tenure::ElectorContext& context,
               const tenure::model::ElectorSettings& settings)
      : sink_(context.sink), me_{context.identity}, settings_(settings) {}

  void Start(Now /*now*/) override { Send(Verb::kGet, {}); }
  void OnTimer(Now /*now*/) override { Send(Verb::kGet, {}); }
  void Shutdown(Now /*now*/) override { sink_->Finish(); }

  void OnReply(Now now, const tenure::Reply& reply) override {
    if (request_.verb != Verb::kGet) {
      if (reply.ok()) SetLeading(true);
    } else if (reply.status == tenure::http::kNotFound) {
      return Take(now, Verb::kCreate, {});
    } else if (reply.ok()) {
      if (reply.lease.spec != seen_) seen_at_ = now.mono;
      seen_ = reply.lease.spec;
      if (seen_.holder == me_ ||
          now.mono >= seen_at_ + settings_.lease_duration) {
        return Take(now, Verb::kUpdate, reply.lease);
      }
      SetLeading(false);
    }
    sink_->WakeAt(now.mono + settings_.retry_period);
  }

 private:
  void Take(Now now, Verb verb, tenure::Lease lease) {
    lease.spec.holder = me_;
    lease.spec.renew_time = now.wall;
    lease.spec.duration_seconds =
        settings_.lease_duration / std::chrono::seconds(1);
    Send(verb, lease);
  }

  void Send(Verb verb, const tenure::Lease& lease) {
    request_ = {.id = Successor(request_.id), .verb = verb, .lease = lease};
    sink_->Send(request_);
  }

  void SetLeading(bool leading) {
    if (leading && !leading_) sink_->StartWork(tenure::Version::kNone, {});
    if (!leading && leading_) sink_->StopWork(tenure::StopReason::kDeposed);
    leading_ = leading;
  }

  tenure::Sink* sink_;
  tenure::Holder me_;
  tenure::model::ElectorSettings settings_;
  tenure::Request request_;
  tenure::LeaseSpec seen_;
  tenure::MonoTime seen_at_;
  bool leading_ = false;
};

const bool kRegistered = tenure::model::RegisterElector<NaiveElector>("naive");

}  // namespace
