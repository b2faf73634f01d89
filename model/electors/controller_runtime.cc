// A model of how controller-runtime's manager wraps client-go's elector.

#include <algorithm>
#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "lib/os/status_macros.h"
#include "model/electors/registry.h"
#include "model/electors/version.h"

namespace tenure::model {
namespace {

constexpr char kVersions[] = "0.12 to 0.25";
// controller-runtime 0.N is built on client-go 0.(N + 12).
constexpr int kClientGoOffset = 12;

class Manager final : public Elector, private Sink {
 public:
  Manager(const ElectorContext& context, const ElectorFactory& client_go,
          Duration grace, bool standby_starts_to_stop)
      : sink_(context.sink),
        grace_(grace),
        standby_starts_to_stop_(standby_starts_to_stop),
        elector_(client_go(
            {this, context.identity, context.incarnation, context.seed})) {}

  void Start(Now now) override { elector_->Start(now); }
  void OnReply(Now now, const Reply& reply) override {
    elector_->OnReply(now, reply);
  }

  void OnTimer(Now now) override {
    if (now.mono >= grace_ends_) return CancelElector(now);
    elector_->OnTimer(now);
  }

  // The elector keeps renewing while the controllers drain, but not past the
  // grace period.
  void Shutdown(Now now) override {
    if (standby_starts_to_stop_ && !lost_) StartWork(Version::kNone, {});
    if (!controllers_run_) return CancelElector(now);
    StopControllers(StopReason::kShutdown);
    grace_ends_ = now.mono + grace_;
    WakeAt(elector_wakes_);
  }

  // A controller that fails takes the manager down with it.
  void OnWorkStopped(Now now) override {
    controllers_run_ = false;
    elector_->OnWorkStopped(now);
    if (!std::exchange(lost_, false)) CancelElector(now);
  }

 private:
  void CancelElector(Now now) {
    grace_ends_ = kNever;
    elector_->Shutdown(now);
  }

  void StopControllers(StopReason reason) {
    if (controllers_run_) sink_->StopWork(reason);
    controllers_run_ = false;
  }

  void Send(const Request& request) override { sink_->Send(request); }
  void Cancel(RequestId id) override { sink_->Cancel(id); }
  void Close(ConnectionId connection) override { sink_->Close(connection); }
  void Log(const char* text) override { sink_->Log(text); }
  void ExtendTerm(TermLimits /*limits*/) override {}

  // The manager ignores the work context, and acts only on the stop callback.
  void StopWork(StopReason reason) override {
    if (!IsLoss(reason) || !controllers_run_) return;
    sink_->Log("leader election lost");
    StopControllers(reason);
    lost_ = true;
    controllers_started_ = false;
  }

  void WakeAt(MonoTime time) override {
    elector_wakes_ = time;
    sink_->WakeAt(std::min(time, grace_ends_));
  }

  void StartWork(Version token, TermLimits limits) override {
    // The manager starts its controllers only once.
    if (std::exchange(controllers_started_, true)) return;
    controllers_run_ = true;
    lost_ = false;
    sink_->StartWork(token, limits);
  }

  void Finish() override { sink_->Finish(); }

  Sink* const sink_;
  const Duration grace_;
  // Stopping a group of controllers first starts it, leader or not.
  const bool standby_starts_to_stop_;
  bool controllers_started_ = false;
  bool controllers_run_ = false;
  // The controllers are stopping because the term was lost.
  bool lost_ = false;
  MonoTime grace_ends_ = kNever;
  MonoTime elector_wakes_ = kNever;
  const std::unique_ptr<Elector> elector_;
};

bool HasRequestTimeout(LibraryVersion version) {
  return version >= LibraryVersion{0, 19, 3} ||
         (version.minor == 18 && version.patch >= 6);
}

void Resolve(const std::string& version, ElectorSettings& settings) {
  const bool has_timeout = HasRequestTimeout(
      ParseLibraryVersion(version).value_or(LibraryVersion{}));
  settings.release = settings.release.value_or(false);
  settings.request_timeout = settings.request_timeout.value_or(
      has_timeout ? HalfTheDeadline(settings) : Duration(0));
}

absl::StatusOr<ElectorFactory> Prepare(const std::string& version,
                                       const ElectorSettings& settings) {
  const std::optional<LibraryVersion> parsed = ParseLibraryVersion(version);
  if (!parsed || *parsed < LibraryVersion{0, 12, 0} ||
      *parsed >= LibraryVersion{0, 26, 0}) {
    return absl::InvalidArgumentError(
        absl::StrCat(NoModelOf("controller-runtime", version),
                     ": write controller-runtime@", kVersions));
  }
  ElectorSettings inner = settings;
  Resolve(version, inner);
  TENURE_ASSIGN_OR_RETURN(
      const ElectorFactory client_go,
      PrepareElector(
          absl::StrCat("client-go@0.", parsed->minor + kClientGoOffset),
          inner));
  const Duration grace =
      settings.shutdown_grace.value_or(std::chrono::seconds(30));
  const bool standby_starts_to_stop = *parsed < LibraryVersion{0, 17, 3};
  return ElectorFactory([=](const ElectorContext& context) {
    return std::make_unique<Manager>(context, client_go, grace,
                                     standby_starts_to_stop);
  });
}

}  // namespace

ElectorKind ControllerRuntimeKind() {
  return {.name = "controller-runtime",
          .versions = kVersions,
          .summary = "Go: the manager under Kubebuilder and the Operator SDK",
          .prepare = Prepare,
          .resolve = Resolve,
          .ignored_fields = TenuresFieldsAnd({}),
          .expiry = Expiry::kFromFirstSightOfSecond,
          .is_client_go = true};
}

}  // namespace tenure::model
