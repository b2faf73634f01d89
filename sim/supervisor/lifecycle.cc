#include "sim/supervisor/lifecycle.h"

#include <elf.h>
#include <sys/personality.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <map>
#include <ranges>
#include <string>

#include "absl/strings/str_cat.h"
#include "lib/os/process_tree.h"
#include "sim/supervisor/random_bytes.h"

namespace tenure::sim::supervisor {
namespace {

// The selector of a 64-bit program's code.
constexpr uint64_t kLongMode = 0x33;
constexpr size_t kAtRandomBytes = 16;

// What the kernel tells a new program.
std::map<uint64_t, uint64_t> AuxiliaryVector(const Tracee& tracee) {
  const std::string bytes = tracee.ProcFile("auxv");
  std::map<uint64_t, uint64_t> values;
  Elf64_auxv_t entry{};
  for (size_t at = 0; at + sizeof entry <= bytes.size(); at += sizeof entry) {
    std::memcpy(&entry, &bytes[at], sizeof entry);
    values[entry.a_type] = entry.a_un.a_val;
  }
  return values;
}

void ReleaseVforkParent(const Process& child) {
  for (Process& process : child.machine.processes) {
    for (Thread& thread : process.threads) {
      if (thread.vfork_child == child.pid) thread.vfork_child = 0;
    }
  }
}

}  // namespace

std::vector<Address> SpinAddresses(const Thread& thread,
                                   const std::vector<Spin>& spins) {
  std::vector<Address> addresses;
  for (const Spin& spin : spins) {
    if (spin.executable == thread.process.executable) {
      addresses.push_back(spin.address);
    }
  }
  return addresses;
}

Process& Lifecycle::AddProcess(Machine& machine, pid_t pid, uint64_t seed) {
  os::Fd pidfd(static_cast<int>(syscall(SYS_pidfd_open, pid, 0)));
  if (!pidfd.valid()) waiter_.FailedTo("open a pidfd");
  return machine.processes.emplace_back(
      Process{.machine = machine,
              .pid = pid,
              .pidfd = std::move(pidfd),
              .random = Stream(&chooser_, absl::StrCat(seed), "random")});
}

Thread& Lifecycle::AddThread(Process& process, pid_t tid) {
  return process.threads.emplace_back(
      Thread{.tracee = Tracee(waiter_, tid),
             .process = process,
             .number = process.machine.threads_born++});
}

// A new thread does not inherit breakpoints, and exec clears them.
void Lifecycle::WatchSpins(Thread& thread) {
  if (!thread.tracee.SetBreakpoints(SpinAddresses(thread, spins_))) {
    waiter_.FailedTo("set a hardware breakpoint");
  }
}

void Lifecycle::AddFirst(Machine& machine, pid_t pid) {
  OnExec(AddThread(AddProcess(machine, pid, machine.random.Bits()), pid));
}

void Lifecycle::OnClone(Thread& parent, int event) {
  const auto tid = static_cast<pid_t>(parent.tracee.EventMessage());
  if (parent.tracee.killed()) return;
  Process* process = &parent.process;
  if (const bool is_thread = tgkill(process->pid, tid, 0) == 0; !is_thread) {
    process = &AddProcess(process->machine, tid, process->random.Bits());
    process->executable = parent.process.executable;
  }
  Thread& child = AddThread(*process, tid);
  child.tracee.AwaitThroughTicks();  // Its first stop.
  WatchSpins(child);
  if (event == PTRACE_EVENT_VFORK) parent.vfork_child = tid;
}

void Lifecycle::OnExec(Thread& thread) {
  Process& process = thread.process;
  Tracee& tracee = thread.tracee;
  // The kernel has ended the other threads.
  process.threads.remove_if([&](const Thread& other) {
    if (&other != &thread) waiter_.Forget(other.tracee.tid());
    return &other != &thread;
  });
  tracee.set_tid(process.pid);
  std::error_code error;
  process.executable = std::filesystem::read_symlink(
      absl::StrCat("/proc/", process.pid, "/exe"), error);
  tracee.FinishExec();
  if (tracee.Registers().cs != kLongMode && !tracee.killed()) {
    return waiter_.Fail(absl::UnimplementedError(
        process.executable +
        " is a 32-bit program, which virtual time does not support" +
        process.machine.WayOut()));
  }
  const uint64_t persona =
      std::strtoull(tracee.ProcFile("personality").c_str(), nullptr, 16);
  if ((persona & ADDR_NO_RANDOMIZE) == 0) {
    process.machine.Remark(
        "has its addresses randomised, as Linux does for a program that gains "
        "privileges at exec, so this run may not repeat");
  }
  std::map<uint64_t, uint64_t> auxiliary = AuxiliaryVector(tracee);
  if (!WriteRandomBytes(thread, auxiliary[AT_RANDOM], kAtRandomBytes)) {
    waiter_.FailedTo("seed a program");
  }
  clock_page_.Install(tracee, auxiliary[AT_SYSINFO_EHDR]);
  WatchSpins(thread);
  ReleaseVforkParent(process);
}

// The kernel too sends KILL, as for PR_SET_PDEATHSIG.
bool Lifecycle::FindDying(Machine& machine) {
  bool found = false;
  for (Process& process : machine.processes) {
    const size_t exited = process.threads.remove_if([&](const Thread& thread) {
      return thread.exiting && &thread != &process.threads.front();
    });
    if (exited > 0) process.Nudge();
    process.dying |= machine.exit_status.has_value() ||
                     process.threads.front().tracee.CheckKilled() ||
                     std::ranges::any_of(process.threads, [](const Thread& t) {
                       return t.tracee.killed();
                     });
    found |= process.dying;
  }
  return found;
}

void Lifecycle::Bury(Process& process) {
  Machine& machine = process.machine;
  // It fails, and does no harm, if the process has been reaped.
  syscall(SYS_pidfd_send_signal, process.pidfd.get(), SIGKILL, nullptr, 0);
  int status = 0;
  for (Thread& thread : std::views::reverse(process.threads)) {
    status = thread.tracee.AwaitDeath();
  }
  if (!machine.exit_status && &process == &machine.processes.front()) {
    machine.exit_status = os::ShellStatus(status);
  }
  ReleaseVforkParent(process);
  std::erase_if(machine.timer_files, [&](const auto& entry) {
    return entry.second.owner == &process;
  });
}

void Lifecycle::BuryDead(Machine& machine) {
  machine.deaths_due = false;
  bool any = false;
  while (FindDying(machine)) {
    any = true;
    for (Process& process : machine.processes) {
      if (process.dying) Bury(process);
    }
    machine.processes.remove_if([](const Process& p) { return p.dying; });
  }
  if (!any) return;
  waiter_.ForgetDeaths();
  // SIGCHLD has gone to whoever is the parent by now.
  for (Process& process : machine.processes) process.NoteSignal();
  if (machine.processes.empty()) machine.output.Close();
}

}  // namespace tenure::sim::supervisor
