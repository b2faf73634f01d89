// What the handler of a trapped system call is given, and what it returns.

#ifndef TENURE_SIM_SUPERVISOR_CALL_H_
#define TENURE_SIM_SUPERVISOR_CALL_H_

#include <poll.h>
#include <sys/time.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <ctime>
#include <optional>
#include <string>
#include <vector>

#include "lib/os/posix.h"
#include "sim/supervisor/machine.h"

namespace tenure::sim::supervisor {

struct Action {
  enum class Kind : uint8_t { kPass, kAnswer, kHold };

  Kind kind = Kind::kPass;
  long result = 0;
};

// The kernel runs the call, which is known not to block.
inline constexpr Action kPass = {Action::Kind::kPass};
// The thread stays at the entry. The handler is called again at the deadline,
// when one of its files is ready, or when it is told to look again.
inline constexpr Action kHold = {Action::Kind::kHold};
// An error is a negative errno.
constexpr Action Answer(long result) { return {Action::Kind::kAnswer, result}; }

// One look at one call.
class Call {
 public:
  Call(Waiter& waiter, Thread& caller, Time time)
      : thread(caller),
        process(caller.process),
        machine(process.machine),
        syscall(caller.tracee.call()),
        now(time),
        first(!caller.wait),
        wait(first ? caller.wait.emplace() : *caller.wait),
        waiter_(waiter) {}

  uint64_t Argument(size_t index) const { return syscall.arguments[index]; }
  int Int(size_t index) const { return static_cast<int>(Argument(index)); }

  // After a bad address the call fails with EFAULT, whatever the handler says.
  void ReadBytes(Address address, void* bytes, size_t size);
  void WriteBytes(Address address, const void* bytes, size_t size);
  template <typename T>
  T Read(Address address) {
    T value{};
    ReadBytes(address, &value, sizeof value);
    return value;
  }
  // A null address means that the program does not want it.
  template <typename T>
  void Write(Address address, const T& value) {
    if (address != 0) WriteBytes(address, &value, sizeof value);
  }
  bool bad_address() const { return bad_address_; }

  // Our copy of one of its descriptors. Invalid if it has no such descriptor.
  os::Fd Duplicate(int fd);
  long RunInstead(const Syscall& other) {
    return thread.tracee.RunInstead(other);
  }

  void WaitAtMost(Duration span) {
    wait.deadline = machine.clock.After(now, span);
  }
  bool TimedOut() const { return machine.clock.When(wait.deadline) <= now; }
  Duration TimeLeft() const { return machine.clock.Left(now, wait.deadline); }
  bool FilesAreReady();

  // Fails, and tells the user.
  Action Unsupported(const std::string& what, int error = ENOSYS);
  // For a call of our own: unless it succeeded, the run ends.
  void Check(bool succeeded, const char* what) {
    if (!succeeded) waiter_.FailedTo(what);
  }

  Thread& thread;
  Process& process;
  Machine& machine;
  const Syscall& syscall;
  const Time now;
  // It has not been held yet.
  const bool first;
  Wait& wait;

  // For the handler to set. The call takes no time, and is no step.
  bool on_plain_file = false;
  // Other threads run before this one goes on.
  bool gives_way = false;

 private:
  Waiter& waiter_;
  bool bad_address_ = false;
};

struct Trap {
  int number = 0;
  Action (*handle)(Call&) = nullptr;
  // If set, the call is trapped only when this argument has this value.
  struct Condition {
    unsigned int argument = 0;
    uint32_t value = 0;
  };
  std::optional<Condition> only_if;
};

// Each is defined in the file of its name.
std::vector<Trap> FileCalls();
std::vector<Trap> FutexCalls();
std::vector<Trap> MachineCalls();
std::vector<Trap> PollCalls();
std::vector<Trap> ProcessCalls();
std::vector<Trap> SignalCalls();
std::vector<Trap> SocketCalls();
std::vector<Trap> TimeCalls();
std::vector<Trap> TimerCalls();

// All of them. Every other call goes straight to the kernel.
const std::vector<Trap>& Traps();
Action Handle(Call& call);

// Far in the future is Duration::max().
Duration ToDuration(timespec time);
Duration ToDuration(timeval time);
timespec ToTimespec(Duration duration);
timeval ToTimeval(Duration duration);

}  // namespace tenure::sim::supervisor

#endif  // TENURE_SIM_SUPERVISOR_CALL_H_
