#include "sim/supervisor/supervisor.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <cerrno>
#include <csignal>
#include <deque>
#include <random>
#include <utility>

#include "absl/strings/str_format.h"
#include "lib/os/check.h"
#include "lib/os/status_macros.h"
#include "sim/supervisor/dial.h"
#include "sim/supervisor/scheduler.h"
#include "sim/supervisor/socket_names.h"
#include "sim/supervisor/spawn.h"

namespace tenure::sim::supervisor {
namespace {

class PtraceSupervisor final : public Supervisor {
 public:
  explicit PtraceSupervisor(Options options) : options_(std::move(options)) {
    // It holds a copy of every file that a program waits for.
    rlimit files{};
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) files.rlim_cur = files.rlim_max;
    if (setrlimit(RLIMIT_NOFILE, &files) != 0 ||
        prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) {
      waiter_.FailedTo("prepare its own process");
    }
  }

  ~PtraceSupervisor() override {
    for (const Machine& machine : machines_) Kill(machine.index);
  }

  const absl::Status& failure() const { return waiter_.failure(); }

  int AddMachine(const std::string& name) override {
    const auto index = static_cast<int>(machines_.size());
    // Unrelated runs share the abstract namespace.
    std::random_device chance;
    machines_.push_back({.index = index,
                         .clock = Clock(options_.date),
                         .random = Stream(&chooser_, name, "programs"),
                         .socket_prefix = absl::StrFormat("tenure-%08x%08x/",
                                                          chance(), chance()),
                         .networked = options_.networked});
    return index;
  }

  absl::StatusOr<os::Fd> Listen(int machine, int port) override {
    os::Fd fd = ListenAs(machines_[machine], {port});
    if (fd.valid()) return fd;
    return absl::UnavailableError("cannot listen for a program: " +
                                  os::ErrnoText(errno));
  }

  absl::StatusOr<os::Fd> Start(int index, const Command& command) override {
    Machine& machine = machines_[index];
    TENURE_CHECK(machine.processes.empty());
    os::Pipe output;
    if (!output.Open() ||
        fcntl(output.read_end.get(), F_SETFL, O_NONBLOCK) != 0) {
      return absl::UnavailableError("cannot make a pipe: " +
                                    os::ErrnoText(errno));
    }
    TENURE_ASSIGN_OR_RETURN(const pid_t pid,
                            Spawn(waiter_, command, output.write_end.get()));
    machine.exit_status.reset();
    machine.frozen = false;
    machine.output = std::move(output.write_end);
    lifecycle_.AddFirst(machine, pid);
    TENURE_RETURN_IF_ERROR(failure());
    return std::move(output.read_end);
  }

  std::optional<int> ExitStatus(int machine) const override {
    return machines_[machine].exit_status;
  }

  void Terminate(int machine) override {
    if (machines_[machine].processes.empty()) return;
    Process& first = machines_[machine].processes.front();
    if (kill(first.pid, SIGTERM) != 0) waiter_.FailedTo("send TERM");
    first.NoteSignal();
  }

  void Kill(int machine) override {
    for (Process& process : machines_[machine].processes) process.dying = true;
    lifecycle_.BuryDead(machines_[machine]);
  }

  void SetFrozen(int machine, bool frozen) override {
    machines_[machine].frozen = frozen;
  }

  void SetClock(int machine, int64_t rate_ppm,
                std::chrono::microseconds step) override {
    machines_[machine].clock.Adjust(now_, rate_ppm, step);
  }

  std::vector<Dial> TakeDials() override {
    std::vector<Dial> dials;
    for (Machine& machine : machines_) {
      for (Dial& dial : std::exchange(machine.new_dials, {})) {
        dials.push_back(std::move(dial));
      }
    }
    return dials;
  }

  os::Fd Connect(const Dial& dial) override {
    return ConnectToDialled(machines_.at(dial.to), dial);
  }
  void Complete(Dial& dial) override {
    CompleteDial(machines_[dial.from], dial);
  }
  void Refuse(Dial& dial) override { RefuseDial(machines_[dial.from], dial); }

  absl::Status RunUntil(Time limit, std::span<pollfd> watched) override {
    scheduler_.RunUntil(limit, watched);
    return failure();
  }

  std::vector<Remark> TakeRemarks() override {
    std::vector<Remark> remarks;
    for (Machine& machine : machines_) {
      for (std::string& text : std::exchange(machine.new_remarks, {})) {
        remarks.push_back({machine.index, std::move(text)});
      }
    }
    return remarks;
  }

  Time now() const override { return now_; }
  std::optional<int> culprit() const override { return scheduler_.current(); }
  std::optional<Spin> new_spin() const override { return watchdog_.new_spin(); }
  bool preempted() const override { return watchdog_.preempted(); }
  const Trace& trace() const override { return runner_.trace(); }

 private:
  const Options options_;
  Time now_;
  SeededChooser chooser_{options_.seed};
  std::deque<Machine> machines_;
  Waiter waiter_;
  ClockPage clock_page_{waiter_};
  Lifecycle lifecycle_{waiter_, clock_page_, chooser_, options_.spins};
  Watchdog watchdog_{waiter_, options_};
  ThreadRunner runner_{waiter_, clock_page_, lifecycle_, watchdog_, now_};
  Scheduler scheduler_{waiter_,  lifecycle_, watchdog_, runner_,
                       chooser_, machines_,  now_};
};

}  // namespace

absl::StatusOr<std::unique_ptr<Supervisor>> Supervisor::Create(
    Options options) {
  auto supervisor = std::make_unique<PtraceSupervisor>(std::move(options));
  TENURE_RETURN_IF_ERROR(supervisor->failure());
  return supervisor;
}

}  // namespace tenure::sim::supervisor
