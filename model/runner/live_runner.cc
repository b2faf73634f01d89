#include "model/runner/live_runner.h"

#include <poll.h>
#include <sys/signalfd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <vector>

#include "absl/strings/str_cat.h"
#include "lib/os/posix.h"
#include "lib/os/status_macros.h"
#include "model/hosts/live_launcher.h"
#include "model/runner/real_run.h"

namespace tenure::model {
namespace {

// Holds back the signals that end the process, for as long as it exists.
class DeferredSignals {
 public:
  DeferredSignals() {
    sigset_t signals;
    sigemptyset(&signals);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
      struct sigaction action{};
      sigaction(signal, nullptr, &action);
      if (action.sa_handler != SIG_IGN) sigaddset(&signals, signal);
    }
    sigprocmask(SIG_BLOCK, &signals, &before_);
    pending_ = os::Fd(signalfd(-1, &signals, SFD_CLOEXEC));
  }
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;
  ~DeferredSignals() { sigprocmask(SIG_SETMASK, &before_, nullptr); }

  // Readable once one is waiting.
  int fd() const { return pending_.get(); }

 private:
  sigset_t before_{};
  os::Fd pending_;
};

class TemporaryFolder {
 public:
  TemporaryFolder() = default;
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    if (!path_.empty()) os::RemoveTree(path_);
  }

  absl::Status Create() {
    std::string path = os::TemporaryDirectory() + "/tenure-live-XXXXXX";
    if (mkdtemp(path.data()) == nullptr) {
      return absl::UnavailableError(
          absl::StrCat("cannot create ", path, ": ", os::ErrnoText(errno)));
    }
    path_ = path;
    return absl::OkStatus();
  }

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

// `worst_lag` is the longest that it was late for something due.
absl::Status KeepUp(RealRun& run, MonoTime began,
                    const DeferredSignals& signals, Duration& worst_lag) {
  const auto elapsed = [began] { return sim::Time(os::MonoNow() - began); };
  const os::Alarm alarm;
  while (!run.IsOver()) {
    TENURE_RETURN_IF_ERROR(run.CatchUp(elapsed()));
    std::vector<pollfd> fds = {{signals.fd(), POLLIN}, {alarm.fd(), POLLIN}};
    run.AddToPoll(fds);
    const sim::Time due = run.NextTime();
    alarm.Set(began + due.time_since_epoch());
    poll(fds.data(), fds.size(), -1);
    worst_lag = std::max(worst_lag, elapsed() - due);
    if (fds[0].revents != 0) return absl::CancelledError("interrupted");
  }
  return absl::OkStatus();
}

}  // namespace

Outcome LiveRunner::DoRun(const Scenario& scenario, uint64_t seed,
                          EventLog* log) const {
  const auto launches = MakeLaunches(path_, scenario);
  if (!launches.ok()) return {launches.status()};
  const DeferredSignals signals;
  TemporaryFolder folder;
  if (absl::Status status = folder.Create(); !status.ok()) return {status};

  const Now start = os::ReadClocks();
  Scenario today = scenario;
  today.date = start.wall;
  RealRun run(path_, today, seed, log);
  const auto live = [](const Candidate&, const std::string&) {
    return NewLiveLauncher();
  };
  if (absl::Status status = run.AddHosts(*launches, folder.path(), live, echo_);
      !status.ok()) {
    return {status};
  }
  Duration worst_lag{0};
  const absl::Status status = KeepUp(run, start.mono, signals, worst_lag);
  Outcome outcome = std::move(run).Finish();
  outcome.status.Update(status);
  outcome.worst_lag = worst_lag;
  return outcome;
}

}  // namespace tenure::model
