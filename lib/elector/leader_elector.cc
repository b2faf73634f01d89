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
#include "lib/elector/health.h"
#include "lib/elector/task_thread.h"
#include "lib/elector/term_state.h"
#include "lib/kube/driver.h"
#include "lib/kube/lease_client.h"
#include "lib/kube/log.h"
#include "lib/os/posix.h"

namespace tenure {
namespace {

using internal::TermState;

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
        lease_(client->codec().name().ToString()),
        missing_lease_wait_(timings.missing_lease_wait),
        health_(HealthPatience(timings)),
        driver_(std::move(client), timings,
                {.release_on_shutdown = options_.release_on_shutdown,
                 .rejoin = options_.rejoin},
                *mailbox_, *this) {}

  ~RunningElector() override {
    Shutdown();
    if (driver_thread_.joinable()) driver_thread_.join();
    kube::FlushStandardError();
  }

  absl::Status Launch(const std::vector<std::string>& warnings) {
    if (absl::Status status = driver_.status(); !status.ok()) return status;
    for (const std::string& warning : warnings) Log(warning);
    Log(absl::StrCat("competing for ", lease_, " as ", identity()));
    driver_thread_ = std::thread([this] {
      os::BlockAllSignals();
      driver_.Run();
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

  std::string lease() const override { return lease_; }
  std::string identity() const override { return driver_.holder_identity(); }

  std::string leader() const override {
    const std::lock_guard lock(mutex_);
    return leader_;
  }

  bool leading() const override {
    const std::lock_guard lock(mutex_);
    return term_ && Term(term_).valid();
  }

  absl::Status health() const override {
    const std::lock_guard lock(mutex_);
    const MonoTime now = os::MonoNow();
    if (finished_) return absl::CancelledError("the elector has finished");
    if (term_ && !term_->work_gone() && now >= term_->limits().stop_by) {
      return absl::DeadlineExceededError(
          "the work has outlived its term, so a rival may be running too");
    }
    return Escaped(health_.Check(now));
  }

  ElectorCounters counters() const override {
    const std::lock_guard lock(mutex_);
    return counters_;
  }

 private:
  void StartWork(Version token, TermLimits limits) override {
    const std::lock_guard lock(mutex_);
    ++counters_.terms;
    health_.RecordTerm();
    term_ = std::make_shared<TermState>(
        token, limits, options_.timings.progress_timeout ? mailbox_ : nullptr);
    Log(absl::StrCat("leading, with fencing token ", term_->token()));
    terms_.Post([this, term = term_] { RunTerm(term); });
  }

  void ExtendTerm(TermLimits limits) override {
    const std::lock_guard lock(mutex_);
    ++counters_.renewals;
    term_->Extend(limits);
  }

  void StopWork(StopReason reason) override {
    const std::lock_guard lock(mutex_);
    term_->End(reason);
  }

  void Reach(Probe probe) override {
    const std::lock_guard lock(mutex_);
    ++counters_.rare_paths[static_cast<size_t>(probe)];
    if (probe == Probe::kRequestOverdue) {
      Log(health_.RecordSilence(os::MonoNow()));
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
    if (missing_lease_wait_ == Duration(0)) return;
    Log(absl::StrCat(
        "claimed the new Lease; waiting ",
        absl::FormatDuration(absl::FromChrono(missing_lease_wait_)),
        " (missing_lease_wait) before leading, in case an old one was deleted "
        "under a leader that is still working"));
  }

  void RunTerm(const std::shared_ptr<TermState>& state) {
    const Term term(state);
    std::thread work([&] {
      options_.on_start(term);
      state->End(StopReason::kWorkEnded);
    });
    const StopReason reason = term.Wait();
    if (IsLoss(reason)) {
      const std::lock_guard lock(mutex_);
      ++counters_.losses;
    }
    Log("the term is over: " + std::string(Describe(reason)));
    if (options_.on_stop) options_.on_stop(reason);
    work.join();
    state->MarkWorkGone();
    mailbox_->Post(kube::Mailbox::kWorkStopped);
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
  const std::string lease_;
  const Duration missing_lease_wait_;
  const std::shared_ptr<kube::Mailbox> mailbox_ =
      std::make_shared<kube::Mailbox>();

  mutable std::mutex mutex_;
  std::condition_variable on_finished_;
  std::shared_ptr<TermState> term_;
  std::string leader_;
  internal::Health health_;
  ElectorCounters counters_;
  bool finished_ = false;

  kube::Driver driver_;
  // Last, so that they are joined before anything they use is destroyed.
  internal::TaskThread notices_;
  internal::TaskThread terms_;
  std::thread driver_thread_;
};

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
  const auto timings = CheckTimings(options.timings);
  if (!timings.ok()) return timings.status();
  // A mistake in the name is reported even where no cluster is configured.
  const auto config = kube::LoadClusterConfig(options.cluster);
  const auto lease = kube::ParseLeaseName(
      options.lease, config.ok() ? config->default_namespace : "default");
  if (!lease.ok()) return lease.status();
  if (!config.ok()) return config.status();
  auto client = kube::LeaseClient::Create(*config, *lease, options.identity);
  if (!client.ok()) return client.status();

  const std::vector<std::string> warnings = Warnings(*config, options.lease);
  auto elector = std::make_unique<RunningElector>(std::move(options), *timings,
                                                  *std::move(client));
  if (absl::Status status = elector->Launch(warnings); !status.ok()) {
    return status;
  }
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
