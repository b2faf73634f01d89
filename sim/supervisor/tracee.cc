#include "sim/supervisor/tracee.h"

#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "lib/os/posix.h"

namespace tenure::sim::supervisor {
namespace {

// The `syscall` instruction.
constexpr uint64_t kSyscallOpcode = 0x050f;
constexpr uint64_t kSyscallLength = 2;
constexpr uint64_t kAllSignals = ~uint64_t{0};

user_regs_struct WithCall(user_regs_struct registers, const Syscall& call) {
  registers.orig_rax = registers.rax = call.number;
  registers.rdi = call.arguments[0];
  registers.rsi = call.arguments[1];
  registers.rdx = call.arguments[2];
  registers.r10 = call.arguments[3];
  registers.r8 = call.arguments[4];
  registers.r9 = call.arguments[5];
  return registers;
}

iovec Remote(Address address, size_t size) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it is never followed here.
  return {reinterpret_cast<void*>(address), size};
}

uint64_t DebugRegister(size_t number) {
  return offsetof(user, u_debugreg) + number * sizeof(uint64_t);
}

}  // namespace

bool Tracee::Ptrace(__ptrace_request request, uint64_t address, uint64_t data) {
  if (killed_) return false;
  // The library's ptrace() mixes errors with the data that it reads.
  if (syscall(SYS_ptrace, request, tid_, address, data) == 0) return true;
  killed_ = errno == ESRCH;
  if (!killed_) waiter_.FailedTo(absl::StrCat("make ptrace request ", request));
  return false;
}

bool Tracee::CheckKilled() {
  EventMessage();
  return killed_;
}

void Tracee::Resume(int signal) { Ptrace(PTRACE_CONT, 0, signal); }

void Tracee::ResumeForOneInstruction() {
  Ptrace(PTRACE_SINGLESTEP, 0, nullptr);
}

void Tracee::Interrupt() { Ptrace(PTRACE_INTERRUPT, 0, nullptr); }

std::optional<int> Tracee::Note(std::optional<int> status) {
  if (status && !WIFSTOPPED(*status)) {
    killed_ = true;
    death_status_ = status;
  }
  return status;
}

std::optional<int> Tracee::Await(pid_t leader) {
  return Note(waiter_.Await(tid_, leader));
}

std::optional<int> Tracee::AwaitThroughTicks() {
  return Note(waiter_.AwaitThroughTicks(tid_));
}

int Tracee::AwaitDeath() {
  while (!death_status_ && AwaitThroughTicks()) {
  }
  return death_status_.value_or(SIGKILL);
}

user_regs_struct Tracee::Registers() {
  user_regs_struct registers{};
  Ptrace(PTRACE_GETREGS, 0, &registers);
  return registers;
}

void Tracee::SetRegisters(const user_regs_struct& registers) {
  Ptrace(PTRACE_SETREGS, 0, reinterpret_cast<uint64_t>(&registers));
}

uint64_t Tracee::EventMessage() {
  uint64_t message = 0;
  Ptrace(PTRACE_GETEVENTMSG, 0, &message);
  return message;
}

int Tracee::SignalCode() {
  siginfo_t info{};
  Ptrace(PTRACE_GETSIGINFO, 0, &info);
  return info.si_code;
}

bool Tracee::SetBreakpoints(std::span<const Address> addresses) {
  constexpr size_t kSlots = 4;
  constexpr size_t kControl = 7;
  const auto set = [&](size_t number, uint64_t value) {
    return ptrace(PTRACE_POKEUSER, tid_, DebugRegister(number), value) == 0;
  };
  if (addresses.size() > kSlots) return false;
  uint64_t enabled = 0;
  for (size_t slot = 0; slot < addresses.size(); ++slot) {
    if (!set(slot, addresses[slot])) return false;
    enabled |= uint64_t{1} << 2 * slot;
  }
  return addresses.empty() || set(kControl, enabled);
}

bool Tracee::Transferred(ssize_t result, size_t size) {
  if (result < 0 && errno == ESRCH) {
    killed_ = true;
  } else if (result < 0 && errno != EFAULT) {
    waiter_.FailedTo("reach a program's memory");
  }
  return result == static_cast<ssize_t>(size);
}

bool Tracee::Read(Address address, void* bytes, size_t size) {
  const iovec ours = {bytes, size};
  const iovec theirs = Remote(address, size);
  return !killed_ &&
         Transferred(process_vm_readv(tid_, &ours, 1, &theirs, 1, 0), size);
}

bool Tracee::Write(Address address, const void* bytes, size_t size) {
  const iovec ours = {const_cast<void*>(bytes), size};
  const iovec theirs = Remote(address, size);
  return !killed_ &&
         Transferred(process_vm_writev(tid_, &ours, 1, &theirs, 1, 0), size);
}

uint64_t Tracee::PatchWord(Address address, uint64_t word) {
  uint64_t before = 0;
  Ptrace(PTRACE_PEEKTEXT, address, &before);
  Ptrace(PTRACE_POKETEXT, address, word);
  return before;
}

std::string Tracee::ProcFile(const std::string& name) const {
  const absl::StatusOr<std::string> text =
      os::ReadFile(absl::StrCat("/proc/", tid_, "/", name));
  if (!text.ok() && !absl::IsNotFound(text.status())) {
    waiter_.Fail(text.status());
  }
  return text.value_or("");
}

void Tracee::RunTo(__ptrace_request request, int stop) {
  while (Ptrace(request, 0, nullptr)) {
    const std::optional<int> status = AwaitThroughTicks();
    if (!status || *status >> 8 == stop) return;
  }
}

// PTRACE_O_TRACESYSGOOD adds the high bit.
void Tracee::RunToSyscallStop() { RunTo(PTRACE_SYSCALL, SIGTRAP | 0x80); }

uint64_t Tracee::SetSignalMask(uint64_t mask) {
  uint64_t before = 0;
  Ptrace(PTRACE_GETSIGMASK, sizeof before, &before);
  Ptrace(PTRACE_SETSIGMASK, sizeof mask, &mask);
  return before;
}

void Tracee::LoadCall() {
  at_entry_ = Registers();
  at_exit_ = false;
  call_ = {static_cast<long>(at_entry_.orig_rax),
           {at_entry_.rdi, at_entry_.rsi, at_entry_.rdx, at_entry_.r10,
            at_entry_.r8, at_entry_.r9}};
}

long Tracee::RunInstead(const Syscall& other) {
  ReturnToEntry();
  SetRegisters(WithCall(at_entry_, other));
  RunToSyscallStop();
  at_exit_ = true;
  return killed_ ? -ESRCH : static_cast<long>(Registers().rax);
}

long Tracee::RunInsteadUninterrupted(const Syscall& other) {
  const uint64_t mask = SetSignalMask(kAllSignals);
  const long result = RunInstead(other);
  SetSignalMask(mask);
  return result;
}

void Tracee::ReturnToEntry() {
  if (!at_exit_) return;
  at_exit_ = false;
  // The way back leads through user mode, where a handler must not run.
  const uint64_t mask = SetSignalMask(kAllSignals);
  user_regs_struct registers = WithCall(at_entry_, call_);
  registers.rip -= kSyscallLength;
  SetRegisters(registers);
  RunTo(PTRACE_CONT, SIGTRAP | PTRACE_EVENT_SECCOMP << 8);
  SetSignalMask(mask);
}

void Tracee::Answer(long result) {
  user_regs_struct registers = at_entry_;
  registers.rax = result;
  // At the entry this skips the call. At the exit the number stays, so that the
  // kernel can restart a call that a signal interrupted.
  if (!at_exit_) registers.orig_rax = -1;
  SetRegisters(registers);
}

long Tracee::Inject(const Syscall& call) {
  const user_regs_struct before = Registers();
  const uint64_t mask = SetSignalMask(kAllSignals);
  const uint64_t code = PatchWord(before.rip, kSyscallOpcode);
  SetRegisters(WithCall(before, call));
  RunToSyscallStop();  // Its entry.
  RunToSyscallStop();
  const auto result = static_cast<long>(Registers().rax);
  PatchWord(before.rip, code);
  SetRegisters(before);
  SetSignalMask(mask);
  return result;
}

std::optional<uint64_t> ProcField(const std::string& text,
                                  const std::string& name, int base) {
  const std::string label = "\n" + name + ":";
  const size_t at = text.find(label);
  if (at == std::string::npos) return std::nullopt;
  return std::strtoull(&text[at + label.size()], nullptr, base);
}

}  // namespace tenure::sim::supervisor
