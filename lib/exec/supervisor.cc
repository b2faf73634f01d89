#include "lib/exec/supervisor.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <future>
#include <memory>
#include <optional>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "lib/exec/guard.h"
#include "lib/exec/status_server.h"
#include "lib/kube/log.h"
#include "lib/os/posix.h"
#include "lib/os/process_tree.h"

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
  Supervisor(Job job, Guard& guard) : job_(std::move(job)), guard_(guard) {}

  absl::StatusOr<int> Run(const os::Fd& signals,
                          std::optional<StatusServer>& server) {
    const auto elector = StartElector(signals);
    if (!elector.ok()) return elector.status();
    started_.set_value(elector->get());
    if (stop_signal_ != 0) (*elector)->Shutdown();
    if (server) server->Start(**elector);

    const os::Notifier finished;
    const std::future<void> waiter = std::async(std::launch::async, [&] {
      (*elector)->Wait();
      finished.Notify();
    });
    while (true) {
      // Of the guard's socket, only a hang-up is of interest here.
      std::array<pollfd, 3> fds = {{{finished.fd(), POLLIN},
                                    {signals.get(), POLLIN},
                                    {unguarded_ ? -1 : guard_.fd(), 0}}};
      poll(fds.data(), fds.size(), -1);
      if (fds[0].revents != 0) break;
      if (fds[2].revents != 0) {
        unguarded_ = true;
        // If a command is running, RunCommand kills it before the release.
        (*elector)->Shutdown();
      }
      if (fds[1].revents != 0) OnSignal(ReadSignal(signals), **elector);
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
    options.on_start = [this](const Term& term) { RunCommand(term); };
    options.on_stop = [this](StopReason) { term_ended_.Notify(); };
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
    } else if (signal != 0) {
      guard_.Forward(signal);
    }
  }

  void RunCommand(const Term& term) {
    if (done_ || stop_signal_ != 0 || !term.valid()) return;
    LeaderElector& elector = *elector_.get();
    guard_.Run({absl::StrCat("TENURE_FENCING_TOKEN=", term.fencing_token()),
                "TENURE_IDENTITY=" + elector.identity(),
                "TENURE_LEASE=" + elector.lease()},
               term.stop_by() - kKillMargin);
    const Ending ending = Accompany(term);
    if (!ending.stopped || stop_signal_ != 0) status_ = ending.status;
    if (!ending.stopped) {
      done_ = true;
      elector.Shutdown();
      term.Wait();
    }
    if (guard_.lost()) {
      kube::LogToStandardError(
          "the guard process died, so the command was killed");
    } else if (ending.killed) {
      kube::LogToStandardError(
          "the command did not stop in time, and was killed");
    } else if (ending.start_error != 0) {
      kube::LogToStandardError(absl::StrCat("cannot run ", job_.command.front(),
                                            ": ",
                                            os::ErrnoText(ending.start_error)));
    }
  }

  // Passes each renewal on to the guard, and the end of the term.
  Ending Accompany(const Term& term) {
    const Duration tick = job_.elector.timings.retry_period / 4;
    MonoTime stop_by;
    bool stopping = false;
    while (true) {
      if (const MonoTime latest = term.stop_by(); latest != stop_by) {
        stop_by = latest;
        guard_.MoveDeadline(stop_by - kKillMargin);
      }
      if (!stopping && !term.valid()) {
        stopping = true;
        if (term.Wait() == StopReason::kShutdown) {
          guard_.Stop(stop_signal_, job_.drain_time);
        } else {
          guard_.Stop(SIGTERM, job_.stop_time);
        }
      }
      std::array<pollfd, 2> fds = {
          {{guard_.fd(), POLLIN}, {term_ended_.fd(), POLLIN}}};
      poll(fds.data(), fds.size(), os::PollTimeout(Term::Now() + tick));
      if (fds[0].revents != 0) return guard_.Receive();
      term_ended_.Clear();
    }
  }

  const Job job_;
  Guard& guard_;
  // A term can begin before Start has returned.
  std::promise<LeaderElector*> started_;
  const std::shared_future<LeaderElector*> elector_ = started_.get_future();
  const os::Notifier term_ended_;
  bool unguarded_ = false;
  std::atomic<int> stop_signal_ = 0;
  // The command ended by itself.
  std::atomic<bool> done_ = false;
  std::atomic<int> status_ = 0;
};

}  // namespace

absl::StatusOr<int> Supervise(Job job) {
  const os::Fd signals = TakeOverSignals();
  // A mistyped command should fail now, and not at the first failover.
  const absl::StatusOr<std::string> path = os::FindProgram(job.command.front());
  if (!path.ok()) return path.status();
  const auto guard = Guard::Fork({*path, job.command, job.stop_time});
  if (!guard.ok()) return guard.status();
  std::optional<StatusServer> server;
  if (!job.http_address.empty()) {
    const absl::Status status = server.emplace().Listen(job.http_address);
    if (!status.ok()) {
      return absl::InvalidArgumentError(
          absl::StrCat("--http: ", status.message()));
    }
  }
  return Supervisor(std::move(job), **guard).Run(signals, server);
}

}  // namespace tenure::exec
