#include "model/runner/live_runner.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "lib/os/posix.h"
#include "model/hosts/live_host.h"
#include "model/runner/simulation.h"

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
    std::error_code ignored;
    if (!path_.empty()) std::filesystem::remove_all(path_, ignored);
  }

  absl::Status Create() {
    const std::string parent = os::Environment("TMPDIR");
    std::error_code ignored;
    std::string path = std::filesystem::absolute(
        (parent.empty() ? "/tmp" : parent) + "/tenure-live-XXXXXX", ignored);
    if (mkdtemp(path.data()) == nullptr) {
      return absl::UnavailableError(
          absl::StrCat("cannot create ", path, ": ", os::ErrnoText(errno)));
    }
    path_ = path;
    return absl::OkStatus();
  }

  // A failure shows when a file is written there.
  std::string Subfolder(int number) const {
    std::string path = absl::StrCat(path_, "/", number);
    mkdir(path.c_str(), S_IRWXU);
    return path;
  }

 private:
  std::string path_;
};

class Loop {
 public:
  Loop(Simulation& simulation, MonoTime began)
      : simulation_(simulation), began_(began) {}

  std::unique_ptr<Host> Add(std::unique_ptr<LiveHost> host) {
    hosts_.push_back(host.get());
    return host;
  }

  // `path` is for errors.
  absl::Status Run(const DeferredSignals& signals, const std::string& path) {
    const Scenario& scenario = simulation_.world().context.scenario;
    const sim::Time end(scenario.duration);
    for (sim::Time now; now < end && !simulation_.too_big();) {
      now = std::min(Elapsed(), end);
      CatchUp(now);
      for (LiveHost* host : hosts_) host->Read();
      CatchUp(now);
      for (size_t i = 0; i < hosts_.size(); ++i) {
        const absl::Status& failure = hosts_[i]->failure();
        if (!failure.ok()) {
          return AboutCandidate(path, scenario.candidates[i],
                                failure.message());
        }
      }
      if (!Wait(signals, end)) return absl::CancelledError("interrupted");
    }
    return absl::OkStatus();
  }

  Duration worst_lag() const { return worst_lag_; }

 private:
  sim::Time Elapsed() const { return sim::Time(os::MonoNow() - began_); }

  void CatchUp(sim::Time now) {
    simulation_.RunUntil(now);
    for (LiveHost* host : hosts_) host->Write();
  }

  // Returns false if a signal came.
  bool Wait(const DeferredSignals& signals, sim::Time end) {
    std::vector<pollfd> fds = {{signals.fd(), POLLIN}, {alarm_.fd(), POLLIN}};
    for (const LiveHost* host : hosts_) host->AddToPoll(fds);
    const sim::Time due =
        std::min(simulation_.world().context.queue.NextTime(), end);
    alarm_.Set(began_ + due.time_since_epoch());
    poll(fds.data(), fds.size(), -1);
    worst_lag_ = std::max(worst_lag_, Elapsed() - due);
    return fds[0].revents == 0;
  }

  Simulation& simulation_;
  const MonoTime began_;
  const os::Alarm alarm_;
  std::vector<LiveHost*> hosts_;
  Duration worst_lag_{0};
};

// A program's identity seldom says which candidate it is.
std::vector<std::string> NameHolders(const Scenario& scenario,
                                     Gateway& gateway) {
  constexpr size_t kMaxShownBytes = 253;
  std::vector<std::string> identities =
      gateway.api.codec().identities().texts();
  for (const auto& [identity, index] : gateway.claims) {
    std::string& text = identities[static_cast<size_t>(identity) - 1];
    const std::string& name = scenario.candidates[index].name;
    if (text != name) {
      text = absl::StrCat(name, " (", text.substr(0, kMaxShownBytes), ")");
    }
  }
  return identities;
}

}  // namespace

Outcome LiveRunner::DoRun(const Scenario& scenario, uint64_t seed,
                          EventLog* log) const {
  const DeferredSignals signals;
  TemporaryFolder folder;
  if (absl::Status status = folder.Create(); !status.ok()) return {status};
  const absl::StatusOr<TlsIdentity> tls = NewTlsIdentity();
  if (!tls.ok()) return {tls.status()};

  const Now start = os::ReadClocks();
  Scenario today = scenario;
  today.date = start.wall;
  Simulation simulation(today, seed, log);
  Gateway gateway{simulation.server(), *tls};
  // The codec and the scenario then agree on their handles.
  for (const std::string& identity : scenario.identities) {
    gateway.api.codec().identities().Add(identity);
  }
  if (log != nullptr) log->texts = gateway.notes;
  Loop loop(simulation, start.mono);
  simulation.AddHosts([&](Process& process) {
    return loop.Add(
        std::make_unique<LiveHost>(process, gateway, launches_[process.index()],
                                   folder.Subfolder(process.index()), echo_));
  });
  const absl::Status status = loop.Run(signals, path_);
  Outcome outcome = std::move(simulation).Finish();
  outcome.status.Update(status);
  outcome.identities = NameHolders(scenario, gateway);
  outcome.worst_lag = loop.worst_lag();
  return outcome;
}

}  // namespace tenure::model
