// Sending signals, and waiting for them. None leaves its machine.

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <optional>
#include <vector>

#include "absl/strings/str_cat.h"
#include "sim/supervisor/call.h"
#include "sim/supervisor/pending_signals.h"

namespace tenure::sim::supervisor {
namespace {

// Null if it is not on the caller's machine.
Thread* FindThread(const Call& call, pid_t tid) {
  for (Process& process : call.machine.processes) {
    for (Thread& thread : process.threads) {
      if (thread.tracee.tid() == tid) return &thread;
    }
  }
  return nullptr;
}

bool CatchesCont(const Process* process) {
  const std::string status = process->threads.front().tracee.ProcFile("status");
  return (ProcField(status, "SigCgt", 16).value_or(0) >> (SIGCONT - 1) & 1) !=
         0;
}

bool IsHandledHere(const std::vector<Process*>& targets, int signal) {
  return signal == SIGSTOP || signal == SIGKILL ||
         (signal == SIGCONT && std::ranges::none_of(targets, CatchesCont));
}

// A stopped process is one that is not scheduled. A killed one is buried before
// anything else runs.
Action SendHere(Call& call, const std::vector<Process*>& targets, int signal) {
  for (Process* target : targets) {
    target->stopped = signal == SIGSTOP;
    if (signal == SIGKILL) target->dying = call.machine.deaths_due = true;
  }
  return Answer(0);
}

Action SendToProcesses(Call& call, const std::vector<Process*>& targets,
                       int signal) {
  if (signal == 0) return kPass;
  if (targets.empty()) return Answer(-ESRCH);
  if (IsHandledHere(targets, signal)) return SendHere(call, targets, signal);
  for (Process* target : targets) {
    if (signal == SIGCONT) target->stopped = false;
    target->NoteSignal();
  }
  if (&call.thread == &call.process.threads.front()) return kPass;
  // If it signals its own process, the leader must still go first.
  call.gives_way = true;
  return Answer(call.RunInstead(call.syscall));
}

Action SendToProcess(Call& call, pid_t pid, int signal) {
  std::vector<Process*> targets;
  if (Thread* thread = FindThread(call, pid)) {
    targets.push_back(&thread->process);
  }
  return SendToProcesses(call, targets, signal);
}

// Each machine has its own session, so a group holds no outsider.
Action Kill(Call& call) {
  const pid_t target = call.Int(0);
  if (target > 0) return SendToProcess(call, target, call.Int(1));
  if (target == -1) return Answer(-EPERM);
  const int64_t group =
      target == 0 ? getpgid(call.process.pid) : -int64_t{target};
  std::vector<Process*> targets;
  for (Process& process : call.machine.processes) {
    if (getpgid(process.pid) == group) targets.push_back(&process);
  }
  return SendToProcesses(call, targets, call.Int(1));
}

Action QueueSignal(Call& call) {
  return SendToProcess(call, call.Int(0), call.Int(1));
}

Action PidfdSendSignal(Call& call) {
  const std::optional<uint64_t> pid = ProcField(
      call.thread.tracee.ProcFile(absl::StrCat("fdinfo/", call.Int(0))), "Pid",
      10);
  if (!pid) return Answer(-EBADF);
  return SendToProcess(call, static_cast<pid_t>(*pid), call.Int(1));
}

// The signal follows the thread's id.
template <size_t kThreadAt>
Action SendToThread(Call& call) {
  const int signal = call.Int(kThreadAt + 1);
  Thread* target = FindThread(call, call.Int(kThreadAt));
  if (target == nullptr) return Answer(-ESRCH);
  if (IsHandledHere({&target->process}, signal)) {
    return SendHere(call, {&target->process}, signal);
  }
  if (signal == SIGCONT) target->process.stopped = false;
  target->signalled = true;
  if (target->wait) target->wait->look_again = true;
  return kPass;
}

Action Pause(Call& call) { return IsInterrupted(call) ? kPass : kHold; }

Action Sigsuspend(Call& call) {
  const auto mask = call.Read<uint64_t>(call.Argument(0));
  return ReadPendingSignals(call.thread, mask).interrupts ? kPass : kHold;
}

Action Sigtimedwait(Call& call) {
  if (call.first && call.Argument(2) != 0) {
    call.WaitAtMost(ToDuration(call.Read<timespec>(call.Argument(2))));
  }
  const PendingSignals pending = ReadPendingSignals(call.thread);
  const auto awaited = call.Read<uint64_t>(call.Argument(0));
  if ((pending.all & awaited) != 0) return kPass;
  if (call.TimedOut()) return Answer(-EAGAIN);
  return pending.interrupts ? kPass : kHold;
}

}  // namespace

std::vector<Trap> SignalCalls() {
  return {{SYS_kill, Kill},
          {SYS_tkill, SendToThread<0>},
          {SYS_tgkill, SendToThread<1>},
          {SYS_rt_sigqueueinfo, QueueSignal},
          {SYS_rt_tgsigqueueinfo, SendToThread<1>},
          {SYS_pidfd_send_signal, PidfdSendSignal},
          {SYS_pause, Pause},
          {SYS_rt_sigsuspend, Sigsuspend},
          {SYS_rt_sigtimedwait, Sigtimedwait}};
}

}  // namespace tenure::sim::supervisor
