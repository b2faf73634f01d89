// A model of leader-for-life, in the Operator SDK and later in operator-lib.
// The real lock is a ConfigMap that the leader's pod owns. It is never renewed.

#include <chrono>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "lib/jitter.h"
#include "model/electors/go_rest_client.h"
#include "model/electors/registry.h"
#include "model/electors/version.h"
#include "model/scenario/process_sink.h"

namespace tenure::model {
namespace {

constexpr Duration kMaxBackoff = std::chrono::seconds(16);
// A wait is up to a fifth longer.
constexpr int kJitterDivisor = 5;

// What a waiting pod does about a leader that is no more.
struct Cures {
  bool deletes_evicted_pod = false;
  bool deletes_lock_of_dead_node = false;
};

class LeaderForLife final : public Elector {
 public:
  LeaderForLife(const ElectorContext& context, Cures cures)
      : sink_(dynamic_cast<ProcessSink&>(*context.sink)),
        me_{context.identity},
        cures_(cures),
        jitter_(context.seed),
        rest_(context.sink, Duration(0), {}) {}

  void Start(Now now) override {
    Call(now, Step::kFirstRead, Verb::kGet);
    Sleep();
  }

  void OnTimer(Now now) override {
    if (rest_.OnTimer(now.mono)) {
      OnResult(now, {});
    } else if (now.mono >= retry_at_) {
      retry_at_ = kNever;
      Create(now);
    }
    Sleep();
  }

  void OnReply(Now now, const Reply& reply) override {
    if (rest_.OnReply(now.mono, reply)) OnResult(now, reply);
    Sleep();
  }

  // The program ends with its work.
  void OnWorkStopped(Now /*now*/) override { sink_.Abort(); }
  void Shutdown(Now /*now*/) override { sink_.Finish(); }

 private:
  enum class Step : uint8_t { kFirstRead, kCreate, kRead, kDelete, kDone };

  void Sleep() {
    sink_.WakeAt(step_ == Step::kDone
                     ? kNever
                     : std::min(retry_at_, rest_.next_timer()));
  }

  void Call(Now now, Step step, Verb verb, const Lease& lease = {}) {
    step_ = step;
    rest_.Call(now.mono, verb, lease, kNever);
  }

  void Create(Now now) {
    Call(now, Step::kCreate, Verb::kCreate, {.spec = {.holder = me_}});
  }

  void OnResult(Now now, const Reply& reply) {
    switch (step_) {
      case Step::kFirstRead:
        // Its container has restarted, in the same pod.
        if (reply.ok() && reply.lease.spec.holder == me_) return Lead();
        return reply.ok() || reply.status == http::kNotFound ? Create(now)
                                                             : Fail();
      case Step::kCreate:
        if (reply.ok()) return Lead();
        return reply.status == http::kConflict
                   ? Call(now, Step::kRead, Verb::kGet)
                   : Fail();
      case Step::kRead:
        return reply.ok() ? LookAtOwner(now, reply.lease.spec.holder.identity)
                          : Create(now);
      case Step::kDelete:
        return reply.ok() ? Wait(now) : Fail();
      case Step::kDone:
        return;
    }
  }

  void LookAtOwner(Now now, Identity owner) {
    const PodStatus pod = sink_.pods().StatusOf(owner);
    if (cures_.deletes_evicted_pod && pod.evicted && !pod.terminating) {
      sink_.Log("deleting the evicted leader");
      sink_.pods().DeleteByName(owner);
    } else if (cures_.deletes_lock_of_dead_node && !pod.node_ready) {
      sink_.Log(
          "the leader's node is not ready: deleting its pod and the lock");
      sink_.pods().DeleteByName(owner);
      return Call(now, Step::kDelete, Verb::kDelete);
    }
    Wait(now);
  }

  void Wait(Now now) {
    retry_at_ = now.mono + backoff_ + jitter_.Below(backoff_ / kJitterDivisor);
    if (backoff_ < kMaxBackoff) backoff_ *= 2;
  }

  void Lead() {
    step_ = Step::kDone;
    sink_.StartWork(Version::kNone, {});
  }

  void Fail() {
    step_ = Step::kDone;
    sink_.Log("an error ends the program");
    sink_.Abort();
  }

  ProcessSink& sink_;
  const Holder me_;
  const Cures cures_;
  Jitter jitter_;
  GoRestClient rest_;
  Step step_ = Step::kFirstRead;
  Duration backoff_ = std::chrono::seconds(1);
  MonoTime retry_at_ = kNever;
};

ElectorKind Kind(const std::string& name, int oldest,
                 Cures (*cures_of)(int minor)) {
  constexpr int kNewest = 19;
  const std::string versions = absl::StrCat("0.", oldest, " to 0.", kNewest);
  const auto prepare = [=](const std::string& version,
                           const ElectorSettings& /*settings*/)
      -> absl::StatusOr<ElectorFactory> {
    const std::optional<LibraryVersion> parsed = ParseLibraryVersion(version);
    if (!parsed || parsed->major != 0 || parsed->minor < oldest ||
        parsed->minor > kNewest) {
      return absl::InvalidArgumentError(absl::StrCat(
          NoModelOf(name, version), ": write ", name, "@", versions));
    }
    return ElectorFactory(
        [cures = cures_of(parsed->minor)](const ElectorContext& context) {
          return std::make_unique<LeaderForLife>(context, cures);
        });
  };
  return {.name = name,
          .versions = versions,
          .summary = "Go: leader-for-life; the lock lasts as long as its pod",
          .prepare = prepare,
          .resolve =
              [](const std::string&, ElectorSettings& settings) {
                settings.release = false;
                settings.request_timeout = Duration(0);
              },
          .ignored_fields = TenuresFieldsAnd(
              {"lease_duration", "renew_deadline", "retry_period",
               "request_timeout", "release", "on_loss", "shutdown_grace"}),
          .judges_by_pod = true,
          .lock_dies_with_pod = true};
}

}  // namespace

ElectorKind OperatorSdkKind() {
  return Kind("operator-sdk", 12, [](int minor) {
    return Cures{.deletes_evicted_pod = minor >= 13};
  });
}

ElectorKind OperatorLibKind() {
  return Kind("operator-lib", 1, [](int minor) {
    return Cures{.deletes_evicted_pod = true,
                 .deletes_lock_of_dead_node = minor >= 2};
  });
}

}  // namespace tenure::model
