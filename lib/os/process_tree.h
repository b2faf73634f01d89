// A command and everything it starts. The calling process must be a subreaper
// with no other children.

#ifndef TENURE_LIB_OS_PROCESS_TREE_H_
#define TENURE_LIB_OS_PROCESS_TREE_H_

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "lib/os/posix.h"

namespace tenure::os {

// From the status that waitpid gives: 128 + N for signal N.
int ShellStatus(int wait_status);

// For a forked process that is to own a ProcessTree. It is then out of reach of
// whatever is sent to its parent by terminal, by group or by name.
void BecomeSubreaper(const char* name);
// Readable when a child has ended. SIGCHLD must be blocked.
Fd ChildDeaths();

class ProcessTree {
 public:
  // Starts the command in a process group of its own. Call it only while the
  // process has one thread.
  ProcessTree(const std::string& path, std::vector<std::string> words,
              const std::vector<std::string>& variables);

  void SignalFirst(int signal) const;
  // Signals the group, and the orphans that have left it.
  void SignalAll(int signal) const;

  // Collects the dead. Returns whether any process is left.
  bool Reap();
  // The first process's, once it has ended: 128 + N for signal N.
  std::optional<int> status() const { return status_; }
  // Once it has ended: the errno that kept it from starting, or zero. Neither
  // process prints it, since a full standard error would block them.
  int start_error() const { return start_error_; }

 private:
  pid_t first_ = 0;
  // Zero once it is empty, when its number may come to mean another.
  pid_t group_ = 0;
  std::optional<int> status_;
  int start_error_ = 0;
  Fd lifeline_;
  Fd report_;
};

// Kills and collects every child of this process, and theirs.
void KillAllChildren();

// Collects the dead among the orphans that this process has adopted, as pid 1
// or as a subreaper. Call it on the main thread, to which the kernel gives
// them. What another thread started, such as a credential plugin, is left to
// it.
void ReapOrphans();

}  // namespace tenure::os

#endif  // TENURE_LIB_OS_PROCESS_TREE_H_
