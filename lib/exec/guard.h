// The guard: a small process between `tenure exec` and the command.
//
// It stops the command when `tenure` cannot: when `tenure` is killed, it kills
// the command at once, and when `tenure` is frozen, at the last deadline it was
// given. It adopts the command's orphans, so it knows when all are gone. It
// also pauses and continues the command, by the same deadlines.

#ifndef TENURE_LIB_EXEC_GUARD_H_
#define TENURE_LIB_EXEC_GUARD_H_

#include <sys/types.h>

#include <csignal>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/os/posix.h"
#include "lib/protocol.h"

namespace tenure::exec {

// The exit status after the guard has died: that of a command that was killed.
inline constexpr int kGuardLostStatus = 128 + SIGKILL;

struct GuardedCommand {
  std::string path;
  std::vector<std::string> words;
  // How long what the command leaves behind has between TERM and KILL.
  Duration stop_time;
};

struct Deadlines {
  MonoTime kill_at = kNever;
  // If set, the command gets STOP here, and CONT when this moves into the
  // future. `kill_at` then counts only once the command has been told to stop.
  MonoTime pause_at = kNever;

  bool operator==(const Deadlines&) const = default;
};

// How a run of the command ended. Every process it started is gone.
struct Ending {
  // As a shell reports it: 128 + N for signal N.
  int status = 0;
  // It was stopped, and did not end by itself.
  bool stopped = false;
  bool killed = false;
  bool was_paused = false;
  // The errno that kept it from starting, or zero.
  int start_error = 0;
};

// `tenure`'s end of the conversation. Its orders are safe from any thread.
class Guard {
 public:
  // Forks, so call it before any thread starts.
  static absl::StatusOr<std::unique_ptr<Guard>> Fork(
      const GuardedCommand& command);

  Guard(const Guard&) = delete;
  Guard& operator=(const Guard&) = delete;
  ~Guard();

  // Starts the command, with `variables` (NAME=value) in its environment.
  void Run(const std::vector<std::string>& variables, Deadlines deadlines);
  void MoveDeadlines(Deadlines deadlines) const;
  // Sends `signal` to all of the command, and KILL after `grace` at the latest.
  // A paused command may not run again, so it is killed at once.
  void Stop(int signal, Duration grace) const;
  // Sends `signal` to the command's first process, if it is running.
  void Forward(int signal) const;

  // Readable when Receive would not block.
  int fd() const { return socket_.get(); }
  // Blocks until the command has ended. Use from the thread that called Run.
  Ending Receive();
  // The guard itself was killed, and can run nothing more.
  bool lost() const { return lost_; }

 private:
  Guard(pid_t pid, os::Fd socket);
  void Thaw() const;

  const pid_t pid_;
  const os::Fd socket_;
  bool lost_ = false;
};

}  // namespace tenure::exec

#endif  // TENURE_LIB_EXEC_GUARD_H_
