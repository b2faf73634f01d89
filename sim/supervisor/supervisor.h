// Runs unmodified Linux programs in virtual time, so that one seed gives one
// run. docs/architecture.md explains how.

#ifndef TENURE_SIM_SUPERVISOR_SUPERVISOR_H_
#define TENURE_SIM_SUPERVISOR_SUPERVISOR_H_

#include <poll.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/os/posix.h"
#include "sim/supervisor/trace.h"
#include "sim/time.h"

namespace tenure::sim::supervisor {

// What one machine may use. Past any of these, the run ends with an error.
struct Limits {
  // Threads and processes at one time.
  int threads = 1000;
  // Trapped calls in a burst, and then for each virtual second.
  int64_t calls = 250'000;
  int64_t calls_per_second = 10'000;
  // Real CPU time at the start, and then for each virtual second.
  Duration cpu = std::chrono::seconds(30);
  Duration cpu_per_second = std::chrono::seconds(1);
  // A thread that runs this long without a trapped call is taken to be waiting
  // in a loop: the first if its registers recur, and the second in any case.
  Duration cpu_in_idle_loop = std::chrono::seconds(2);
  Duration cpu_between_calls = std::chrono::seconds(20);
  // Real time asleep in a call that the supervisor cannot hold.
  Duration blocked = std::chrono::seconds(3);
};

// A place in a loop that makes no system call. A breakpoint there turns each
// lap into a step, so that the thread can be made to give way.
struct Spin {
  std::string executable;
  uint64_t address = 0;

  bool operator==(const Spin&) const = default;
};

struct Options {
  uint64_t seed = 0;
  // The wall clock at time zero, since 1970.
  Duration date{0};
  Limits limits;
  std::vector<Spin> spins;
  // Each machine has an address, at which the others can try to connect to it.
  bool networked = false;
};

// Machine N has the address N + 1 of this network. It is within 127.0.0.0/8, so
// a command that is tried outside Tenure also stays on loopback.
inline constexpr char kNetworkPrefix[] = "127.77.0.";

inline std::string AddressOf(int machine) {
  return kNetworkPrefix + std::to_string(machine + 1);
}

// A program's attempt to connect to another machine. Its call stays in progress
// until the dial is completed or refused.
struct Dial {
  int from = 0;
  int from_port = 0;
  // It need not exist.
  int to = 0;
  int to_port = 0;
  // The far end of the program's socket. It does not block. Read it only once
  // the dial is complete.
  os::Fd socket;

  // For the supervisor.
  uint64_t inode = 0;
  size_t filler_bytes = 0;
};

struct Command {
  // The first is a path.
  std::vector<std::string> words;
  // All that it gets: it inherits nothing.
  std::map<std::string, std::string> environment;
  // If set, the new process calls it before its exec. It returns null, or else
  // static text that says what failed, with errno.
  std::function<const char*()> prepare;
};

// Something that a machine's user should know of, though the run goes on.
struct Remark {
  int machine = 0;
  std::string text;
};

// The processes of one command form a machine, as those of a pod do. They share
// clocks and ports, can signal only each other, and end when the first does.
// Machines are numbered from 0.
//
// It takes over the children, the alarm and the limits of the calling process,
// which must have one thread: use it inside RunInWorker.
class Supervisor {
 public:
  static absl::StatusOr<std::unique_ptr<Supervisor>> Create(Options options);
  // Returns once every traced process is dead.
  virtual ~Supervisor() = default;

  // The name keys its random streams.
  virtual int AddMachine(const std::string& name) = 0;

  // Returns a non-blocking socket that the machine's programs reach as
  // 127.0.0.1:`port`.
  virtual absl::StatusOr<os::Fd> Listen(int machine, int port) = 0;
  // Returns a non-blocking pipe with both outputs, which ends when the last
  // process does.
  virtual absl::StatusOr<os::Fd> Start(int machine, const Command& command) = 0;
  // Once the command has ended: 128 + N for signal N.
  virtual std::optional<int> ExitStatus(int machine) const = 0;
  // Sends TERM to the first process.
  virtual void Terminate(int machine) = 0;
  virtual void Kill(int machine) = 0;
  virtual void SetFrozen(int machine, bool frozen) = 0;
  // Both clocks run at the rate, and the wall clock is off by `step` besides.
  virtual void SetClock(int machine, int64_t rate_ppm,
                        std::chrono::microseconds step) = 0;

  // No byte passes between machines by itself: the caller carries them between
  // a dial's socket and the one that Connect returns.
  virtual std::vector<Dial> TakeDials() = 0;
  // Connects to the port that was dialled. On failure it is invalid, and errno
  // is EAGAIN if the backlog is full.
  virtual os::Fd Connect(const Dial& dial) = 0;
  virtual void Complete(Dial& dial) = 0;
  virtual void Refuse(Dial& dial) = 0;

  // Runs the programs until one of `watched` is ready or there is a new remark
  // or dial, or until `limit`, which it may pass by the cost of one call. It
  // sets `revents`.
  virtual absl::Status RunUntil(Time limit, std::span<pollfd> watched) = 0;
  virtual Time now() const = 0;

  // The machine that RunUntil's error is about, if it is about one.
  virtual std::optional<int> culprit() const = 0;
  // RunUntil failed because it found this. Play the run again with it.
  virtual std::optional<Spin> new_spin() const = 0;
  // Each is given once in a run.
  virtual std::vector<Remark> TakeRemarks() = 0;
  // A loop was broken by the real clock, so the run may not repeat.
  virtual bool preempted() const = 0;
  virtual const Trace& trace() const = 0;
};

// The name of a Step's call.
std::string CallName(int number);

}  // namespace tenure::sim::supervisor

#endif  // TENURE_SIM_SUPERVISOR_SUPERVISOR_H_
