#include "sim/supervisor/watchdog.h"

#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <ctime>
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
constexpr int kInstructionsWatched = 30'000;
constexpr int kMaxPreemptions = 3;

constexpr char kWayOut[] = "; use `tenure live` for such a program";

bool IsAsleep(const Tracee& tracee) {
  // "PID (NAME) STATE ...", where NAME may hold anything.
  const std::string stat = tracee.ProcFile("stat");
  return stat.compare(stat.rfind(')') + 1, 2, " R") != 0;
}

// One that waits for the disk is likely to go on.
Duration Patience(const Tracee& tracee, const Limits& limits) {
  const std::string stat = tracee.ProcFile("stat");
  return stat.compare(stat.rfind(')') + 1, 2, " D") == 0
             ? std::max<Duration>(limits.blocked, std::chrono::minutes(1))
             : limits.blocked;
}

bool IsOwnStop(int status) { return status >> 16 == PTRACE_EVENT_STOP; }

// What single steps show of a thread that is in a loop.
struct Laps {
  // It stopped for another reason, so it was only slow.
  std::optional<int> stop;
  // The lowest address in the outermost frame that it passed more than once,
  // which does not depend on where it was caught.
  std::optional<Address> address;
};

Laps WatchLaps(Tracee& tracee) {
  std::map<std::pair<int64_t, Address>, int> visits;
  for (int i = 0; i < kInstructionsWatched; ++i) {
    const user_regs_struct registers = tracee.Registers();
    ++visits[{-static_cast<int64_t>(registers.rsp), registers.rip}];
    tracee.ResumeForOneInstruction();
    const std::optional<int> status = tracee.AwaitThroughTicks();
    if (!status || *status >> 8 != SIGTRAP) return {.stop = status};
  }
  const auto repeated = std::ranges::find_if(
      visits, [](const auto& place) { return place.second > 1; });
  if (repeated == visits.end()) return {};
  return {.address = repeated->first.second};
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
                    kCallsPerBirth, kWayOut));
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
                      " more for each second", kWayOut));
  }
}

std::optional<int> Watchdog::AwaitStop(Thread& thread, Time now) {
  Tracee& tracee = thread.tracee;
  Process& process = thread.process;
  std::optional<Duration> cpu_at_first_tick;
  Duration asleep{0};
  while (waiter_.failure().ok()) {
    if (const std::optional<int> status = tracee.Await(process.pid)) {
      return status;
    }
    const Duration cpu_before = process.cpu;
    MeasureCpu(process, now);
    if (!cpu_at_first_tick) cpu_at_first_tick = process.cpu;
    if (process.cpu - *cpu_at_first_tick >= options_.limits.cpu_between_calls) {
      return BreakLoop(thread);
    }
    const bool sleeps = process.cpu == cpu_before && IsAsleep(tracee);
    asleep = sleeps ? asleep + Waiter::kTick : Duration(0);
    if (sleeps && asleep >= Patience(tracee, options_.limits)) {
      Stop(absl::StrCat("its program blocks in ",
                        CallName(std::atoi(tracee.ProcFile("syscall").c_str())),
                        ", which virtual time does not support", kWayOut));
    }
  }
  return std::nullopt;
}

std::optional<int> Watchdog::BreakLoop(Thread& thread) {
  Tracee& tracee = thread.tracee;
  tracee.Interrupt();
  const std::optional<int> status = tracee.AwaitThroughTicks();
  if (!status || !IsOwnStop(*status)) return status;
  const Laps laps = WatchLaps(tracee);
  if (laps.stop || !waiter_.failure().ok()) return laps.stop;

  std::vector<Address> addresses = SpinAddresses(thread, options_.spins);
  if (laps.address && std::ranges::count(addresses, *laps.address) == 0) {
    addresses.push_back(*laps.address);
    if (tracee.SetBreakpoints(addresses)) {
      new_spin_ = {thread.process.executable, *laps.address};
      waiter_.Fail(absl::AbortedError("a loop with no system call was found"));
      return std::nullopt;
    }
  }
  thread.process.machine.Remark(
      "is preempted in a loop with no system call, at a place that the real "
      "clock chose, so this run may not repeat");
  if (++preemptions_ > kMaxPreemptions) {
    Stop(absl::StrCat("its program never rests: it passed the limit of ",
                      kMaxPreemptions, " preemptions, each after ",
                      FormatDuration(options_.limits.cpu_between_calls),
                      " of CPU with no system call", kWayOut));
  }
  return std::nullopt;
}

}  // namespace tenure::sim::supervisor
