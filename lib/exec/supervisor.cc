#include "lib/exec/supervisor.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <climits>
#include <csignal>
#include <future>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "lib/exec/command_run.h"
#include "lib/exec/guard.h"
#include "lib/exec/leadership.h"
#include "lib/exec/status_pages.h"
#include "lib/exec/status_server.h"
#include "lib/kube/log.h"
#include "lib/os/posix.h"
#include "lib/os/process_tree.h"
#include "lib/os/status_macros.h"

namespace tenure::exec {
namespace {

// Time for a start that is merely under way to finish after a stop signal.
constexpr Duration kStartGrace = std::chrono::milliseconds(200);

bool AsksToStop(int signal) {
  return signal == SIGTERM || signal == SIGINT || signal == SIGQUIT;
}

// Zero if none could be read.
int ReadSignal(const os::Fd& signals) {
  signalfd_siginfo info;
  if (read(signals.get(), &info, sizeof info) <= 0) return 0;
  return static_cast<int>(info.ssi_signo);
}

os::Fd TakeOverSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGTERM, SIGINT, SIGQUIT, SIGHUP, SIGUSR1, SIGUSR2,
                           SIGWINCH, SIGCHLD}) {
    sigaddset(&signals, signal);
  }
  os::Fd fd(signalfd(-1, &signals, SFD_CLOEXEC));
  // A closed standard error must not end the election.
  sigaddset(&signals, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return fd;
}

class Supervisor {
 public:
  // A sidecar has no guard.
  Supervisor(Job job, Guard* guard) : job_(std::move(job)), guard_(guard) {}

  absl::StatusOr<int> Run(const os::Fd& signals,
                          std::optional<StatusServer>& server) {
    if (job_.elector.timings.progress_timeout && !progress_.Open(O_NONBLOCK)) {
      return absl::InternalError("pipe: " + os::ErrnoText(errno));
    }
    const auto elector = StartElector(signals);
    if (!elector.ok()) return elector.status();
    started_.set_value(elector->get());
    if (stop_signal_ != 0) (*elector)->Shutdown();
    if (server) {
      server->Start([&](const PageRequest& request) {
        return StatusPage(**elector, leadership_, request);
      });
    }

    const os::Notifier finished;
    const std::future<void> waiter = std::async(std::launch::async, [&] {
      (*elector)->Wait();
      finished.Notify();
    });
    while (true) {
      // Of the guard's socket, only a hang-up is of interest here.
      std::array<pollfd, 4> fds = {
          {{finished.fd(), POLLIN},
           {signals.get(), POLLIN},
           {guard_ == nullptr || unguarded_ ? -1 : guard_->fd(), 0},
           {progress_.read_end.get(), POLLIN}}};
      poll(fds.data(), fds.size(), -1);
      if (fds[0].revents != 0) break;
      if (fds[2].revents != 0) {
        unguarded_ = true;
        // If a command is running, RunCommand kills it before the release.
        (*elector)->Shutdown();
      }
      if (fds[1].revents != 0) OnSignal(ReadSignal(signals), **elector);
      if (fds[3].revents != 0) ReadProgress();
    }
    waiter.wait();
    if (server) server->Stop();
    if (done_ || stop_signal_ != 0) return status_.load();
    if (!unguarded_) return kExitLost;
    kube::LogToStandardError(
        "the guard process died, so no command can be run");
    return kGuardLostStatus;
  }

 private:
  // Starting reads files, which can hang: a kubeconfig may be a pipe. A stop
  // signal ends the process even then.
  absl::StatusOr<std::unique_ptr<LeaderElector>> StartElector(
      const os::Fd& signals) {
    ElectorOptions options = job_.elector;
    options.on_start = [this](const Term& term) { Lead(Gate(term)); };
    options.on_stop = [this](StopReason) { gate_changed_.Notify(); };
    options.on_resume = [this] { gate_changed_.Notify(); };
    const os::Notifier returned;
    auto start = std::async(std::launch::async, [&] {
      auto elector = LeaderElector::Start(std::move(options));
      returned.Notify();
      return elector;
    });
    while (stop_signal_ == 0) {
      std::array<pollfd, 2> fds = {
          {{returned.fd(), POLLIN}, {signals.get(), POLLIN}}};
      poll(fds.data(), fds.size(), -1);
      if (fds[0].revents != 0) return start.get();
      const int signal = fds[1].revents != 0 ? ReadSignal(signals) : 0;
      if (AsksToStop(signal)) stop_signal_ = signal;
    }
    // The thread cannot be cancelled, and there is no Lease to release yet.
    if (start.wait_for(kStartGrace) != std::future_status::ready) _exit(0);
    return start.get();
  }

  void OnSignal(int signal, LeaderElector& elector) {
    if (signal == SIGCHLD) {
      // Once the guard is dead, KillAllChildren must see every death itself.
      if (!unguarded_) os::ReapOrphans();
      return;
    }
    if (AsksToStop(signal) && stop_signal_ == 0) {
      stop_signal_ = signal;
      elector.Shutdown();
    } else if (signal != 0 && guard_ != nullptr) {
      guard_->Forward(signal);
    }
  }

  void ReadProgress() {
    std::array<char, PIPE_BUF> bytes;
    if (read(progress_.read_end.get(), bytes.data(), bytes.size()) > 0) {
      leadership_.ReportProgress();
    }
  }

  // The Lease is kept until this returns.
  void Lead(const Gate& gate) {
    leadership_.Follow(gate);
    if (guard_ != nullptr) return RunCommand(gate);
    gate.WaitForEnd();
    // A sidecar cannot stop its client, which acts for as long as it was told.
    while (Term::Now() < leadership_.promised_until()) {
      poll(nullptr, 0, os::PollTimeout(leadership_.promised_until()));
    }
  }

  void RunCommand(const Gate& gate) {
    if (done_ || stop_signal_ != 0 || !gate.Wait()) return;
    LeaderElector& elector = *elector_.get();
    std::vector<std::string> variables = {
        absl::StrCat("TENURE_FENCING_TOKEN=", gate.fencing_token()),
        "TENURE_IDENTITY=" + elector.identity(),
        "TENURE_LEASE=" + elector.lease()};
    // A path needs no folder that can be written, and survives a command that
    // closes the descriptors which it inherits.
    if (progress_.write_end.valid()) {
      variables.push_back(absl::StrCat("TENURE_PROGRESS_FILE=/proc/", getpid(),
                                       "/fd/", progress_.write_end.get()));
    }
    const Ending ending =
        CommandRun{job_, *guard_, gate, gate_changed_, stop_signal_}.Run(
            variables);
    if (!ending.stopped || stop_signal_ != 0) status_ = ending.status;
    if (!ending.stopped) {
      done_ = true;
      elector.Shutdown();
      gate.WaitForEnd();
    }
    LogEnding(job_, *guard_, ending);
  }

  const Job job_;
  Guard* const guard_;
  Leadership leadership_;
  os::Pipe progress_;
  // A term can begin before Start has returned.
  std::promise<LeaderElector*> started_;
  const std::shared_future<LeaderElector*> elector_ = started_.get_future();
  const os::Notifier gate_changed_;
  bool unguarded_ = false;
  std::atomic<int> stop_signal_ = 0;
  // The command ended by itself.
  std::atomic<bool> done_ = false;
  std::atomic<int> status_ = 0;
};

}  // namespace

absl::StatusOr<int> Supervise(Job job) {
  const os::Fd signals = TakeOverSignals();
  std::unique_ptr<Guard> guard;
  if (!job.command.empty()) {
    // A mistyped command should fail now, and not at the first failover.
    TENURE_ASSIGN_OR_RETURN(const std::string path,
                            os::FindProgram(job.command.front()));
    TENURE_ASSIGN_OR_RETURN(guard,
                            Guard::Fork({path, job.command, job.stop_time}));
  }
  std::optional<StatusServer> server;
  if (!job.http_address.empty()) {
    const absl::Status status = server.emplace().Listen(job.http_address);
    if (!status.ok()) {
      return absl::InvalidArgumentError(
          absl::StrCat("--http: ", status.message()));
    }
  }
  return Supervisor(std::move(job), guard.get()).Run(signals, server);
}

}  // namespace tenure::exec
