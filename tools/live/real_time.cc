#include "tools/live/real_time.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "lib/kube/posix.h"
#include "model/format/text_cleanup.h"
#include "sim/chooser.h"
#include "sim/status_macros.h"
#include "tools/live/program.h"
#include "tools/run/replay.h"

namespace tenure::live {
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
    pending_ = kube::Fd(signalfd(-1, &signals, SFD_CLOEXEC));
  }
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;
  ~DeferredSignals() { sigprocmask(SIG_SETMASK, &before_, nullptr); }

  // Readable once one is waiting.
  int fd() const { return pending_.get(); }

 private:
  sigset_t before_{};
  kube::Fd pending_;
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
    const std::string parent = kube::Environment("TMPDIR");
    std::error_code ignored;
    std::string path = std::filesystem::absolute(
        (parent.empty() ? "/tmp" : parent) + "/tenure-live-XXXXXX", ignored);
    if (mkdtemp(path.data()) == nullptr) {
      return absl::UnavailableError(
          absl::StrCat("cannot create ", path, ": ", kube::ErrnoText(errno)));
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
  Loop(const Plan& plan, LiveRun& run, const TlsIdentity& tls,
       const TemporaryFolder& folder, std::ostream* echo)
      : plan_(plan),
        run_(run),
        scenario_(run.play.scenario),
        chooser_(run.played.seed),
        seats_(plan.launches.size()) {
    for (int i = 0; i < static_cast<int>(seats_.size()); ++i) {
      seats_[i] = {i, &plan.play.scenario.candidates[i], &plan.launches[i],
                   folder.Subfolder(i), echo};
      PutProgramInPlace(scenario_.candidates[i], seats_[i]);
    }
    const Now now = kube::ReadClocks();
    began_ = now.mono;
    scenario_.date = now.wall;
    world_.emplace(scenario_, chooser_, &run.played.trace);
    cluster_.emplace(Cluster{scenario_, world_->network(), tls, run.notes});
    // The codec and the scenario then agree on their handles.
    for (const std::string& identity : scenario_.identities) {
      cluster_->api.codec().identities().Add(identity);
    }
  }

  absl::Status Run(const DeferredSignals& signals) {
    const sim::Time end(scenario_.duration);
    for (sim::Time now; now < end;) {
      now = std::min(Elapsed(), end);
      CatchUp(now);
      ForEachProgram([now](Program& program, int) { program.Read(now); });
      CatchUp(now);
      TENURE_RETURN_IF_ERROR(FirstFailure());
      if (world_->too_big()) break;
      if (!Wait(signals, end)) return absl::CancelledError("interrupted");
    }
    run_.played.outcome = std::move(*world_).Finish();
    NameHolders();
    return cli::CheckSize(plan_.path, run_.played.outcome);
  }

 private:
  // All that the file says about the inside of the process is for the model.
  // Here it acts exactly when it says so, and it ends only by exiting.
  void PutProgramInPlace(model::Candidate& candidate, Seat& seat) {
    candidate.work = {.checks_term = false};
    if (candidate.restart) candidate.restart->start_time.reset();
    candidate.settings.progress_timeout.reset();
    candidate.rate_limit.reset();
    candidate.reloads_token = true;
    candidate.on_loss = model::OnLoss::kExit;
    candidate.factory = [this, &seat](const ElectorContext& context) {
      return std::make_unique<Program>(context, *cluster_, seat);
    };
  }

  sim::Time Elapsed() const { return sim::Time(kube::MonoNow() - began_); }

  template <typename Action>
  void ForEachProgram(Action action) {
    for (const Seat& seat : seats_) {
      if (seat.program != nullptr) action(*seat.program, seat.index);
    }
  }

  void CatchUp(sim::Time now) {
    world_->RunUntil(now);
    ForEachProgram([&](Program& program, int index) {
      program.Write(now, world_->process(index).frozen());
    });
  }

  absl::Status FirstFailure() const {
    for (const Seat& seat : seats_) {
      if (seat.failure.ok()) continue;
      const model::Candidate& candidate = scenario_.candidates[seat.index];
      return model::ErrorAt(plan_.path, candidate.line,
                            absl::StrCat("candidate \"", candidate.name,
                                         "\": ", seat.failure.message()));
    }
    return absl::OkStatus();
  }

  // Returns false if a signal came.
  bool Wait(const DeferredSignals& signals, sim::Time end) {
    std::vector<pollfd> fds = {{signals.fd(), POLLIN}, {alarm_.fd(), POLLIN}};
    sim::Time due = std::min(world_->NextEventTime(), end);
    ForEachProgram([&](const Program& program, int /*index*/) {
      due = std::min(due, program.AddToPoll(fds));
    });
    alarm_.Set(began_ + due.time_since_epoch());
    poll(fds.data(), fds.size(), -1);
    run_.worst_lag = std::max(run_.worst_lag, Elapsed() - due);
    return fds[0].revents == 0;
  }

  // A program's identity seldom says which candidate it is.
  void NameHolders() {
    scenario_.identities = cluster_->api.codec().identities().texts();
    for (const auto& [identity, index] : cluster_->claims) {
      std::string& text =
          scenario_.identities[static_cast<size_t>(identity) - 1];
      const std::string& name = scenario_.candidates[index].name;
      if (text != name) {
        text = absl::StrCat(name, " (", text.substr(0, 253), ")");
      }
    }
  }

  const Plan& plan_;
  LiveRun& run_;
  model::Scenario& scenario_;
  sim::SeededChooser chooser_;
  const kube::Alarm alarm_;
  MonoTime began_;
  std::vector<Seat> seats_;
  std::optional<Cluster> cluster_;
  // It owns the programs, which use the members above.
  std::optional<model::World> world_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<LiveRun>> PlayLive(const Plan& plan,
                                                  uint64_t seed,
                                                  std::ostream* echo) {
  const DeferredSignals signals;
  TemporaryFolder folder;
  TENURE_RETURN_IF_ERROR(folder.Create());
  TENURE_ASSIGN_OR_RETURN(const TlsIdentity tls, NewTlsIdentity());
  auto run = std::make_unique<LiveRun>(LiveRun{.play = plan.play});
  run->played = {.play = &run->play, .seed = seed, .live = true};
  TENURE_RETURN_IF_ERROR(Loop(plan, *run, tls, folder, echo).Run(signals));
  run->played.Judge();
  return run;
}

}  // namespace tenure::live
