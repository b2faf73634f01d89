#include "sim/supervisor/thread_runner.h"

#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <filesystem>
#include <utility>

#include "absl/strings/str_cat.h"
#include "sim/supervisor/call.h"

namespace tenure::sim::supervisor {
namespace {

constexpr Duration kStepCost = std::chrono::microseconds(1);
// A thread gives way after this many steps in a row.
constexpr uint64_t kStepsPerTurn = 500;
// It rests for longer each time, until it really waits for something, so that a
// loop that polls for a minute takes few steps.
constexpr Duration kShortestBackOff = std::chrono::microseconds(1);
constexpr Duration kLongestBackOff = std::chrono::milliseconds(10);
constexpr uint64_t kStepsPerTurnOfPoller = 4;
// Past this many with no wait between, it may be polling a file.
constexpr int kFreeFileCalls = 50'000;

// A fault that the supervisor has asked for. Returns false for any other.
bool EmulateRdtsc(Thread& thread, Time now) {
  constexpr uint16_t kRdtsc = 0x310f;
  constexpr uint32_t kRdtscp = 0xf9010f;
  user_regs_struct registers = thread.tracee.Registers();
  uint32_t code = 0;
  if (!thread.tracee.Read(registers.rip, &code, 3)) return false;
  if (code == kRdtscp) {
    registers.rcx = 0;
    registers.rip += 3;
  } else if (static_cast<uint16_t>(code) == kRdtsc) {
    registers.rip += 2;
  } else {
    return false;
  }
  const uint64_t cycles =
      thread.process.machine.clock.Read(now, /*wall=*/false).count();
  registers.rax = static_cast<uint32_t>(cycles);
  registers.rdx = cycles >> 32;
  thread.tracee.SetRegisters(registers);
  return true;
}

}  // namespace

void ThreadRunner::RunTurn(Thread& thread, Time limit) {
  Machine& machine = thread.process.machine;
  const uint64_t last_step = trace_.length + (thread.back_off == kLongestBackOff
                                                  ? kStepsPerTurnOfPoller
                                                  : kStepsPerTurn);
  while (!thread.in_call || Serve(thread)) {
    if (thread.rests_until > now_ || thread.process.stopped ||
        machine.deaths_due) {
      break;
    }
    RunToNextStop(thread);
    if (trace_.length >= last_step) GiveWay(thread);
    if (thread.rests_until > now_ || thread.vfork_child != 0 || now_ >= limit ||
        thread.tracee.killed() || !waiter_.failure().ok()) {
      break;
    }
  }
  machine.deaths_due |= thread.tracee.killed();
}

bool ThreadRunner::Serve(Thread& thread) {
  Call call(waiter_, thread, now_);
  const Action action = Handle(call);
  if (call.first &&
      (!call.on_plain_file || ++thread.file_calls > kFreeFileCalls)) {
    CountStep(thread, call.syscall.number);
  }
  if (action.kind == Action::Kind::kAnswer) {
    thread.tracee.Answer(action.result);
  } else {
    thread.tracee.ReturnToEntry();
  }
  if (action.kind == Action::Kind::kHold) {
    call.wait.look_again = false;
    // So that looking again and again cannot go on for ever either.
    if (!call.first) watchdog_.CountCall(call.machine, now_);
    // Go's runtime polls with nanosleep.
    if (call.syscall.number != SYS_nanosleep) thread.back_off = {};
    thread.file_calls = 0;
    return false;
  }
  if (call.gives_way) GiveWay(thread);
  thread.wait.reset();
  thread.in_call = false;
  return true;
}

void ThreadRunner::RunToNextStop(Thread& thread) {
  Tracee& tracee = thread.tracee;
  const Machine& machine = thread.process.machine;
  clock_page_.Set(machine.clock, now_);
  tracee.Resume(std::exchange(thread.signal_to_deliver, 0));
  if (tracee.killed()) return;
  const std::optional<int> status = watchdog_.AwaitStop(thread, now_);
  now_ = std::max(now_, machine.clock.When(clock_page_.LatestReading()));
  if (tracee.killed()) return;
  if (!status) {
    thread.back_off = kLongestBackOff;
    return GiveWay(thread);
  }
  switch (const int event = *status >> 16) {
    case PTRACE_EVENT_SECCOMP:
      tracee.LoadCall();
      thread.in_call = true;
      if (clock_page_.ReadsAreUsedUp()) GiveWay(thread);
      return;
    case PTRACE_EVENT_CLONE:
    case PTRACE_EVENT_FORK:
    case PTRACE_EVENT_VFORK:
      lifecycle_.OnClone(thread, event);
      CountStep(thread, SYS_clone);
      return watchdog_.CountBirth(machine, now_);
    case PTRACE_EVENT_EXEC:
      lifecycle_.OnExec(thread);
      return CountStep(thread, SYS_execve);
    case PTRACE_EVENT_STOP:
      // Job control, or an interrupt of ours that came late.
      return;
    default:
      return OnSignal(thread, WSTOPSIG(*status));
  }
}

void ThreadRunner::OnSignal(Thread& thread, int signal) {
  if (signal == SIGTRAP && thread.tracee.SignalCode() == TRAP_HWBKPT) {
    thread.process.machine.Remark(absl::StrCat(
        "has a loop with no system call in ",
        std::filesystem::path(thread.process.executable).filename().string(),
        "; it is taken to be waiting, and is made to give way"));
    return CountStep(thread, Step::kLap);
  }
  if (signal == SIGSEGV && thread.tracee.SignalCode() == SI_KERNEL &&
      EmulateRdtsc(thread, now_)) {
    return CountStep(thread, Step::kRdtsc);
  }
  thread.signal_to_deliver = signal;
  CountStep(thread, Step::kSignal);
}

void ThreadRunner::CountStep(const Thread& thread, long call) {
  const Machine& machine = thread.process.machine;
  trace_.Add({now_, static_cast<int16_t>(machine.index),
              static_cast<int16_t>(call), thread.number});
  now_ += kStepCost;
  watchdog_.CountCall(machine, now_);
}

void ThreadRunner::GiveWay(Thread& thread) const {
  thread.back_off = std::clamp(thread.back_off + thread.back_off / 4,
                               kShortestBackOff, kLongestBackOff);
  thread.rests_until = now_ + thread.back_off;
}

}  // namespace tenure::sim::supervisor
