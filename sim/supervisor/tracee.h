#ifndef TENURE_SIM_SUPERVISOR_TRACEE_H_
#define TENURE_SIM_SUPERVISOR_TRACEE_H_

#include <sys/ptrace.h>
#include <sys/types.h>
#include <sys/user.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "sim/supervisor/waiter.h"

namespace tenure::sim::supervisor {

// In a traced process.
using Address = uint64_t;

struct Syscall {
  long number = 0;
  std::array<uint64_t, 6> arguments{};

  Syscall With(size_t index, uint64_t value) const {
    Syscall changed = *this;
    changed.arguments[index] = value;
    return changed;
  }
};

// One thread under ptrace, which is stopped except between Resume and Await.
//
// A thread can be killed at any time. Then `killed()` becomes true and these
// functions do nothing. Any other failure ends the run, through the Waiter.
class Tracee {
 public:
  Tracee(Waiter& waiter, pid_t tid) : waiter_(waiter), tid_(tid) {}

  pid_t tid() const { return tid_; }
  // After exec, a thread has its process's id.
  void set_tid(pid_t tid) { tid_ = tid; }
  bool killed() const { return killed_; }
  // Asks the kernel, which knows as soon as KILL has been sent.
  bool CheckKilled();

  void Resume(int signal);
  void ResumeForOneInstruction();
  void Interrupt();
  // As Waiter::Await.
  std::optional<int> Await(pid_t leader);
  std::optional<int> AwaitThroughTicks();
  // Returns the wait status.
  int AwaitDeath();

  user_regs_struct Registers();
  void SetRegisters(const user_regs_struct& registers);
  uint64_t EventMessage();
  // The si_code of the signal that it has stopped for.
  int SignalCode();
  // Returns false if the machine has no hardware breakpoints.
  bool SetBreakpoints(std::span<const Address> addresses);

  // These return false if the address is bad.
  bool Read(Address address, void* bytes, size_t size);
  bool Write(Address address, const void* bytes, size_t size);
  // Writes to memory that is read-only too. Returns what was there.
  uint64_t PatchWord(Address address, uint64_t word);
  // A file in its folder of /proc. Empty if there is none.
  std::string ProcFile(const std::string& name) const;

  // Call it when the thread has stopped at the entry of a trapped call.
  void LoadCall();
  const Syscall& call() const { return call_; }
  // Runs another call in that one's place, and holds the thread at its exit.
  // The call must not block.
  long RunInstead(const Syscall& other);
  // The same, but a pending signal cannot end it.
  long RunInsteadUninterrupted(const Syscall& other);
  // Leaves the thread at the entry of its own call, as LoadCall found it.
  void ReturnToEntry();
  // Ends the call with this result, and the other registers as they were.
  void Answer(long result);

  // From the stop that reports an exec, to the new program's first instruction.
  void FinishExec() { RunToSyscallStop(); }
  // Makes a call from there, and puts everything back.
  long Inject(const Syscall& call);

 private:
  bool Ptrace(__ptrace_request request, uint64_t address, uint64_t data);
  bool Ptrace(__ptrace_request request, uint64_t address, void* data) {
    return Ptrace(request, address, reinterpret_cast<uint64_t>(data));
  }
  bool Transferred(ssize_t result, size_t size);
  std::optional<int> Note(std::optional<int> status);
  // Resumes it until it stops with this `status >> 8`.
  void RunTo(__ptrace_request request, int stop);
  void RunToSyscallStop();
  // Returns the mask that it had.
  uint64_t SetSignalMask(uint64_t mask);

  Waiter& waiter_;
  pid_t tid_;
  bool killed_ = false;
  std::optional<int> death_status_;
  user_regs_struct at_entry_{};
  Syscall call_;
  bool at_exit_ = false;
};

// The number after "NAME:" in a file of /proc.
std::optional<uint64_t> ProcField(const std::string& text,
                                  const std::string& name, int base);

}  // namespace tenure::sim::supervisor

#endif  // TENURE_SIM_SUPERVISOR_TRACEE_H_
