#include "sim/supervisor/watchdog.h"

#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <set>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "sim/supervisor/call.h"
#include "sim/supervisor/lifecycle.h"

namespace tenure::sim::supervisor {
namespace {

// Starting a thread or a process costs about as much as this many calls.
constexpr int kCallsPerBirth = 50;
// A longer lap is not recognised as one.
constexpr int kInstructionsWatched = 10'000;
constexpr int kMaxPreemptions = 3;
constexpr Duration kPatienceWithDisk = std::chrono::minutes(1);

// R for running, S for asleep, D for waiting for a disk, and so on.
char StateOf(const Tracee& tracee) {
  // "PID (NAME) STATE ...", where NAME may hold anything.
  const std::string stat = tracee.ProcFile("stat");
  const size_t at = stat.rfind(") ");
  return at == std::string::npos ? 'X' : stat[at + 2];
}

// What single steps show of a thread that is in a loop.
struct Laps {
  // It stopped for another reason, so it was only slow.
  std::optional<int> stop;
  // The lowest address in the outermost frame that it passed more than once,
  // which does not depend on where it was caught.
  std::optional<Address> address;
  // It had the same registers twice there, so it seems to get nowhere.
  bool idle = false;
};

// Stops the running thread first.
Laps WatchLaps(Tracee& tracee) {
  tracee.Interrupt();
  std::optional<int> status = tracee.AwaitThroughTicks();
  if (!status || *status >> 16 != PTRACE_EVENT_STOP) return {.stop = status};
  // By depth and address: a hash of the registers at each visit.
  std::map<std::pair<int64_t, Address>, std::vector<uint64_t>> visits;
  for (int i = 0; i < kInstructionsWatched; ++i) {
    const user_regs_struct registers = tracee.Registers();
    visits[{-static_cast<int64_t>(registers.rsp), registers.rip}].push_back(
        HashName(
            {reinterpret_cast<const char*>(&registers), sizeof registers}));
    tracee.ResumeForOneInstruction();
    status = tracee.AwaitThroughTicks();
    if (!status || *status >> 8 != SIGTRAP) return {.stop = status};
  }
  for (const auto& [place, states] : visits) {
    if (states.size() == 1) continue;
    const std::set<uint64_t> distinct(states.begin(), states.end());
    return {.address = place.second, .idle = distinct.size() < states.size()};
  }
  return {};
}

}  // namespace

void Watchdog::Stop(const std::string& why) {
  waiter_.Fail(absl::FailedPreconditionError(why));
}

void Watchdog::Spend(const Machine& machine, Time now, int calls) {
  const Limits& limits = options_.limits;
  Usage& usage = usage_[machine.index];
  const double earned =
      Seconds(now - usage.as_of) * static_cast<double>(limits.calls_per_second);
  usage.calls = std::max(usage.calls - earned, 0.0) + calls;
  usage.as_of = now;
  if (usage.calls <= static_cast<double>(limits.calls)) return;
  Stop(absl::StrCat("its program never rests: it passed the limit of ",
                    limits.calls, " system calls, and ",
                    limits.calls_per_second,
                    " more for each second, where a new thread or process "
                    "counts as ",
                    kCallsPerBirth, machine.WayOut()));
}

void Watchdog::CountBirth(const Machine& machine, Time now) {
  int threads = 0;
  for (const Process& process : machine.processes) {
    threads += static_cast<int>(process.threads.size());
  }
  if (threads > options_.limits.threads) {
    Stop(absl::StrCat("its program passed the limit of ",
                      options_.limits.threads, " threads and processes"));
  }
  Spend(machine, now, kCallsPerBirth);
}

void Watchdog::MeasureCpu(Process& process, Time now) {
  clockid_t clock = 0;
  timespec used{};
  // It may have just died.
  if (clock_getcpuclockid(process.pid, &clock) != 0 ||
      clock_gettime(clock, &used) != 0) {
    return;
  }
  Duration& total = usage_[process.machine.index].cpu;
  total += ToDuration(used) - std::exchange(process.cpu, ToDuration(used));
  const Limits& limits = options_.limits;
  if (Seconds(total) >
      Seconds(limits.cpu) + Seconds(now) * Seconds(limits.cpu_per_second)) {
    Stop(absl::StrCat("its program never rests: it passed the limit of ",
                      FormatDuration(limits.cpu), " of CPU, and ",
                      FormatDuration(limits.cpu_per_second),
                      " more for each second", process.machine.WayOut()));
  }
}

std::optional<int> Watchdog::AwaitStop(Thread& thread, Time now) {
  const Limits& limits = options_.limits;
  Tracee& tracee = thread.tracee;
  Process& process = thread.process;
  std::optional<Duration> cpu_at_first_tick;
  Duration next_look = limits.cpu_in_idle_loop;
  Duration asleep{0};
  while (waiter_.failure().ok()) {
    if (const std::optional<int> status = tracee.Await(process.pid)) {
      return status;
    }
    const Duration cpu_before = process.cpu;
    MeasureCpu(process, now);
    if (!cpu_at_first_tick) cpu_at_first_tick = process.cpu;
    if (process.cpu - *cpu_at_first_tick >= next_look) {
      const Laps laps = WatchLaps(tracee);
      if (laps.stop || !waiter_.failure().ok()) return laps.stop;
      if (laps.idle || next_look >= limits.cpu_between_calls) {
        BreakLoop(thread, laps.address);
        return std::nullopt;
      }
      next_look = limits.cpu_between_calls;
      tracee.Resume(0);
    }
    const char state = process.cpu == cpu_before ? StateOf(tracee) : 'R';
    asleep = state == 'R' ? Duration(0) : asleep + Waiter::kTick;
    if (asleep >= (state == 'D' ? kPatienceWithDisk : limits.blocked)) {
      Stop(absl::StrCat("its program blocks in ",
                        CallName(std::atoi(tracee.ProcFile("syscall").c_str())),
                        ", which virtual time does not support",
                        process.machine.WayOut()));
    }
  }
  return std::nullopt;
}

void Watchdog::BreakLoop(Thread& thread, std::optional<Address> address) {
  std::vector<Address> addresses = SpinAddresses(thread, options_.spins);
  if (address && std::ranges::count(addresses, *address) == 0) {
    addresses.push_back(*address);
    if (thread.tracee.SetBreakpoints(addresses)) {
      new_spin_ = {thread.process.executable, *address};
      return waiter_.Fail(
          absl::AbortedError("a loop with no system call was found"));
    }
  }
  thread.process.machine.Remark(
      "is preempted in a loop with no system call, at a place that the real "
      "clock chose, so this run may not repeat");
  if (++preemptions_ > kMaxPreemptions) {
    Stop(absl::StrCat("its program never rests: it passed the limit of ",
                      kMaxPreemptions,
                      " preemptions in loops with no system call",
                      thread.process.machine.WayOut()));
  }
}

}  // namespace tenure::sim::supervisor
