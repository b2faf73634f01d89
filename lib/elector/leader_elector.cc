#include "lib/elector/leader_elector.h"

#include <unistd.h>

#include <algorithm>
#include <climits>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <variant>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "lib/elector/announcer.h"
#include "lib/elector/gate_state.h"
#include "lib/elector/health.h"
#include "lib/elector/task_thread.h"
#include "lib/kube/driver.h"
#include "lib/kube/lease_client.h"
#include "lib/kube/log.h"
#include "lib/os/posix.h"
#include "lib/os/status_macros.h"

namespace tenure {
namespace {

using internal::GateState;

std::string HostName() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

// Messages quote names and files from outside, and end up on a terminal.
absl::Status Escaped(const absl::Status& status) {
  return {status.code(), kube::EscapeControls(std::string(status.message()))};
}

// What the user may not expect of the configuration.
std::vector<std::string> Warnings(const kube::ClusterConfig& config,
                                  const std::string& lease) {
  std::vector<std::string> warnings;
  if (!config.passed_over.empty()) {
    warnings.push_back(
        absl::StrCat(config.passed_over, "; using ", config.origin));
  }
  // To follow client-go here would split a fleet in the middle of a rollout.
  if (!config.client_go_namespace.empty() && !absl::StrContains(lease, '/')) {
    warnings.push_back(absl::StrCat(
        "the Lease is ", config.default_namespace, "/", lease,
        ", but client-go would take the pod's namespace and use ",
        config.client_go_namespace, "/", lease,
        ". Name it as NAMESPACE/NAME, the same for every candidate"));
  }
  return warnings;
}

// A healthy follower hears from the server at least every two retry periods.
Duration HealthPatience(const SafeTimings& timings) {
  return std::max(timings.lease_duration, 3 * timings.retry_period);
}

// Stands between the driver's thread, which must never wait, and the threads
// that run the user's callbacks.
class RunningElector final : public LeaderElector,
                             private kube::DriverListener {
 public:
  RunningElector(ElectorOptions options, const SafeTimings& timings,
                 std::unique_ptr<kube::LeaseClient> client)
      : options_(std::move(options)),
        lease_(client->codec().name()),
        timings_(timings),
        health_(HealthPatience(timings)),
        driver_(std::move(client), timings,
                {.release_on_shutdown = options_.release_on_shutdown,
                 .rejoin = options_.rejoin,
                 .pause = options_.pause},
                *mailbox_, *this) {}

  ~RunningElector() override {
    Shutdown();
    if (driver_thread_.joinable()) driver_thread_.join();
    kube::FlushStandardError();
  }

  absl::Status Launch(const kube::ClusterConfig& config,
                      std::optional<kube::LeaderLabel> label) {
    TENURE_RETURN_IF_ERROR(driver_.status());
    if (label || options_.events) {
      TENURE_ASSIGN_OR_RETURN(
          auto client,
          kube::ApiClient::Create(config, timings_.request_timeout));
      announcer_.emplace(std::move(client), std::move(label),
                         timings_.retry_period,
                         [this](const std::string& line) { Log(line); });
    }
    for (const std::string& line : Warnings(config, options_.lease)) Log(line);
    Log(absl::StrCat("competing for ", lease(), " as ", identity()));
    driver_thread_ = std::thread([this] {
      os::BlockAllSignals();
      driver_.Run();
      if (announcer_) announcer_->Finish();
      const std::lock_guard lock(mutex_);
      finished_ = true;
      on_finished_.notify_all();
    });
    return absl::OkStatus();
  }

  void Resign() override { mailbox_->Post(kube::Mailbox::kResign); }
  void Shutdown() override { mailbox_->Post(kube::Mailbox::kShutdown); }

  void Wait() override {
    std::unique_lock lock(mutex_);
    on_finished_.wait(lock, [this] { return finished_; });
  }

  std::string lease() const override { return lease_.ToString(); }
  std::string identity() const override { return driver_.holder_identity(); }

  std::string leader() const override {
    const std::lock_guard lock(mutex_);
    return leader_;
  }

  bool leading() const override {
    const std::lock_guard lock(mutex_);
    return gate_ && Term(gate_->term()).valid();
  }

  absl::Status health() const override {
    const std::lock_guard lock(mutex_);
    const MonoTime now = os::MonoNow();
    if (finished_) return absl::CancelledError("the elector has finished");
    if (gate_ && gate_->Overstays(now, timings_.stop_limit - timings_.term)) {
      return absl::DeadlineExceededError(
          "the work has outlived its term, so a rival may be running too");
    }
    absl::Status health = health_.Check(now);
    if (announcer_) health.Update(announcer_->label_health());
    return Escaped(health);
  }

  ElectorCounters counters() const override {
    const std::lock_guard lock(mutex_);
    return counters_;
  }

 private:
  void StartWork(Version token, TermLimits limits,
                 const std::string& uid) override {
    const std::lock_guard lock(mutex_);
    ++counters_.terms;
    health_.RecordTerm();
    gate_ = GateState::Open(token, limits, options_.pause,
                            timings_.progress_timeout ? mailbox_ : nullptr);
    const Term term(gate_->term());
    Log(absl::StrCat("leading, with fencing token ", term.fencing_token()));
    terms_.Post([this, gate = gate_, term] { RunWork(*gate, term); });
    if (announcer_) announcer_->Follow(Gate(term));
    if (options_.events) {
      announcer_->Record({lease_, uid, identity(), term.fencing_token(),
                          os::ReadClocks().wall});
    }
  }

  void ExtendTerm(TermLimits limits) override {
    const std::lock_guard lock(mutex_);
    ++counters_.renewals;
    gate_->Extend(limits);
  }

  void StopWork(StopReason reason) override {
    const std::lock_guard lock(mutex_);
    gate_->End(reason);
    if (announcer_) announcer_->OnGateChanged();
  }

  void PauseWork() override {
    const std::lock_guard lock(mutex_);
    gate_->Pause();
  }

  void ResumeWork(TermLimits limits) override { ExtendTerm(limits); }

  void Reach(Probe probe) override {
    const std::lock_guard lock(mutex_);
    ++counters_.rare_paths[static_cast<size_t>(probe)];
    if (probe == Probe::kRequestOverdue) {
      Log(health_.RecordSilence(os::MonoNow()));
    } else if (probe == Probe::kPauseExpired) {
      Log("the pause has lasted for max_pause");
    } else if (probe == Probe::kRenewedTooLate) {
      Log("a renewal landed, but too late to resume on");
    } else if (probe == Probe::kRenewalsTooSlow) {
      Log("renewals are too slow to keep a term, so it gives up");
    }
  }

  void OnSent() override {
    const std::lock_guard lock(mutex_);
    ++counters_.requests;
  }

  void OnArrival(const kube::Arrival& arrival) override {
    const std::lock_guard lock(mutex_);
    const auto* outcome = std::get_if<kube::Outcome>(&arrival);
    if (outcome && !outcome->problem.ok()) ++counters_.failed_requests;
    if (std::holds_alternative<WatchEvent>(arrival)) ++counters_.watch_events;
    Log(health_.Record(os::MonoNow(), arrival));
  }

  void OnDryRunSent() override {
    const std::lock_guard lock(mutex_);
    ++counters_.requests;
    health_.RecordDryRunSent();
  }

  void OnDryRunEnded(kube::Permission permission,
                     const absl::Status& problem) override {
    const std::lock_guard lock(mutex_);
    if (permission != kube::Permission::kGranted) ++counters_.failed_requests;
    Log(health_.RecordDryRun(os::MonoNow(), permission, problem));
  }

  void OnHolderChanged(const std::string& holder) override {
    const std::lock_guard lock(mutex_);
    leader_ = holder;
    if (!holder.empty()) ++counters_.leader_changes;
    Log(holder.empty() ? "the Lease has no holder"
                       : "the Lease names " + absl::Utf8SafeCHexEscape(holder));
    if (options_.on_new_leader) {
      notices_.Post([this, holder] { options_.on_new_leader(holder); });
    }
  }

  void OnLeaseCreated() override {
    if (timings_.missing_lease_wait == Duration(0)) return;
    Log(absl::StrCat(
        "claimed the new Lease; waiting ",
        absl::FormatDuration(absl::FromChrono(timings_.missing_lease_wait)),
        " (missing_lease_wait) before leading, in case an old one was deleted "
        "under a leader that is still working"));
  }

  void RunWork(GateState& state, const Term& first) {
    std::thread work([&] {
      options_.on_start(first);
      state.End(StopReason::kWorkEnded);
    });
    const StopReason reason = FollowPauses(first);
    if (IsLoss(reason)) Count(counters_.losses);
    Log("the term is over: " + std::string(Describe(reason)));
    if (options_.on_stop) options_.on_stop(reason);
    work.join();
    state.MarkWorkGone();
    mailbox_->Post(kube::Mailbox::kWorkStopped);
  }

  // Returns when the work must end.
  StopReason FollowPauses(Term term) {
    const Gate gate(term);
    while (term.Wait() == StopReason::kDeadline && !gate.ended()) {
      Count(counters_.pauses);
      Log("paused: the renew deadline passed");
      if (options_.on_pause) options_.on_pause();
      if (!gate.Wait()) break;
      term = gate.term();
      Count(counters_.resumes);
      Log("resumed: nobody else has held the Lease");
      if (options_.on_resume) options_.on_resume();
    }
    return gate.WaitForEnd();
  }

  void Count(uint64_t& counter) {
    const std::lock_guard lock(mutex_);
    ++counter;
  }

  void Log(const std::optional<std::string>& line) {
    if (!line) return;
    if (!options_.log) {
      kube::LogToStandardError(*line);
      return;
    }
    notices_.Post(
        [this, text = kube::EscapeControls(*line)] { options_.log(text); });
  }

  const ElectorOptions options_;
  const kube::LeaseName lease_;
  const SafeTimings timings_;
  const std::shared_ptr<kube::Mailbox> mailbox_ =
      std::make_shared<kube::Mailbox>();

  mutable std::mutex mutex_;
  std::condition_variable on_finished_;
  std::shared_ptr<GateState> gate_;
  std::string leader_;
  internal::Health health_;
  ElectorCounters counters_;
  bool finished_ = false;

  kube::Driver driver_;
  // Last, so that they are joined before anything they use is destroyed.
  internal::TaskThread notices_;
  internal::TaskThread terms_;
  std::optional<internal::Announcer> announcer_;
  std::thread driver_thread_;
};

absl::StatusOr<std::optional<kube::LeaderLabel>> LabelOf(
    const ElectorOptions& options, const kube::LeaseName& lease) {
  if (options.leader_label.empty()) return std::nullopt;
  std::string pod = options.pod;
  if (pod.empty()) pod = os::Environment("POD_NAME");
  if (pod.empty()) pod = HostName();
  TENURE_ASSIGN_OR_RETURN(kube::LeaseName name,
                          kube::ParseObjectName("pod", pod, lease.space));
  return kube::LeaderLabel::Parse(options.leader_label, std::move(name));
}

absl::StatusOr<std::unique_ptr<LeaderElector>> StartElector(
    ElectorOptions options) {
  if (!options.on_start) {
    return absl::InvalidArgumentError("on_start is not set: there is no work");
  }
  if (options.identity.empty()) options.identity = HostName();
  if (absl::Status status = kube::CheckIdentity(options.identity);
      !status.ok()) {
    return status;
  }
  if (options.timings.max_pause && !options.pause) {
    return absl::InvalidArgumentError("max_pause is set, but pausing is off");
  }
  const auto timings = CheckTimings(options.timings);
  if (!timings.ok()) return timings.status();
  // A mistake in the name is reported even where no cluster is configured.
  const auto config = kube::LoadClusterConfig(options.cluster);
  const auto lease = kube::ParseLeaseName(
      options.lease, config.ok() ? config->default_namespace : "default");
  if (!lease.ok()) return lease.status();
  TENURE_ASSIGN_OR_RETURN(auto label, LabelOf(options, *lease));
  if (!config.ok()) return config.status();
  auto client = kube::LeaseClient::Create(*config, *lease, options.identity);
  if (!client.ok()) return client.status();

  auto elector = std::make_unique<RunningElector>(std::move(options), *timings,
                                                  *std::move(client));
  TENURE_RETURN_IF_ERROR(elector->Launch(*config, std::move(label)));
  return elector;
}

}  // namespace

absl::StatusOr<std::unique_ptr<LeaderElector>> LeaderElector::Start(
    ElectorOptions options) {
  auto elector = StartElector(std::move(options));
  if (!elector.ok()) return Escaped(elector.status());
  return elector;
}

}  // namespace tenure
