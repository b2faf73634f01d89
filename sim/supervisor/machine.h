// What the supervisor knows of machines, their processes and their threads.

#ifndef TENURE_SIM_SUPERVISOR_MACHINE_H_
#define TENURE_SIM_SUPERVISOR_MACHINE_H_

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "lib/os/posix.h"
#include "sim/chooser.h"
#include "sim/supervisor/clock.h"
#include "sim/supervisor/supervisor.h"
#include "sim/supervisor/tracee.h"

namespace tenure::sim::supervisor {

struct Machine;
struct Process;

// Our duplicate of a file that a held call waits for.
struct WatchedFile {
  os::Fd fd;
  short events = 0;
};

// What a thread that is held at the entry of a call waits for.
struct Wait {
  Deadline deadline;
  std::vector<WatchedFile> files;
  // Something has happened that may let the call finish.
  bool look_again = false;

  // Of a futex. Those with a lower ticket have waited longer.
  Address futex = 0;
  uint32_t futex_bits = 0;
  uint64_t ticket = 0;
  bool woken = false;

  // Of a write that did not fit at once.
  size_t bytes_written = 0;
};

struct Thread {
  Tracee tracee;
  Process& process;
  int number = 0;

  // It is at the entry of a call that has yet to be settled.
  bool in_call = false;
  // Set once that call has been looked at.
  std::optional<Wait> wait;
  int signal_to_deliver = 0;
  // One may be pending for it alone.
  bool signalled = false;
  // It has called exit, which ends only this thread.
  bool exiting = false;
  // The kernel would block it until this child calls exec or dies.
  pid_t vfork_child = 0;

  // For a thread that polls and never waits: how long it last gave way, until
  // when, and how often it has used plain files.
  Duration back_off{0};
  Time rests_until;
  int file_calls = 0;
};

// A timerfd, or a process's alarm.
struct Timer {
  Deadline deadline;
  Duration interval{0};
};

// The program has an eventfd in its place.
struct TimerFile {
  Timer timer;
  bool wall = false;
  os::Fd ours;
  // The process that last used it, and under which number.
  const Process* owner = nullptr;
  int theirs = -1;
};

struct Process {
  Machine& machine;
  pid_t pid = 0;
  os::Fd pidfd;
  // Its own stream, so that its draws do not move another's.
  Stream random;
  std::string executable;
  // The leader comes first.
  std::list<Thread> threads;

  // By SIGSTOP, which never reaches the kernel.
  bool stopped = false;
  // One may be pending for the process.
  bool signalled = false;
  // Linux offers such a signal to the leader first, and Python for one relies
  // on that. Any thread that ran would take it, so the others wait for one
  // turn.
  bool leader_goes_first = false;
  bool dying = false;
  Timer alarm;
  // As of the watchdog's last look.
  Duration cpu{0};

  // Makes each of its held calls look again.
  void Nudge() {
    for (Thread& thread : threads) {
      if (thread.wait) thread.wait->look_again = true;
    }
  }
  void NoteSignal() {
    signalled = leader_goes_first = true;
    threads.front().rests_until = {};
    Nudge();
  }
};

// A Unix socket that passes for TCP.
struct TcpSocket {
  // Of a connection to another machine. kRefused becomes kFailed once it is
  // reported.
  enum class State : uint8_t {
    kLocal,
    kDialling,
    kRefused,
    kFailed,
    kConnected
  };

  int family = 0;
  State state = State::kLocal;
};

struct Machine {
  // Ends a message about a program that virtual time cannot run. Real time has
  // no network between machines.
  const char* WayOut() const {
    return networked ? "" : "; use `tenure live` for such a program";
  }

  int index = 0;
  Clock clock;
  // Gives each command that is started its stream.
  Stream random;
  // Starts the names of its sockets, and those of no other machine or run.
  std::string socket_prefix;
  bool networked = false;

  // The first is the command's own.
  std::list<Process> processes;
  int threads_born = 0;
  bool frozen = false;
  // A thread or a process has died, or has been sent KILL.
  bool deaths_due = false;
  std::optional<int> exit_status;
  // Keeps the output from ending before the processes do.
  os::Fd output;

  // By the eventfd's id.
  std::map<uint64_t, TimerFile> timer_files;
  // By inode.
  std::map<ino_t, TcpSocket> tcp_sockets;
  std::vector<Dial> new_dials;
  std::set<std::pair<dev_t, ino_t>> socket_files;
  int ports_given = 0;
  uint64_t futex_waits = 0;

  std::set<std::string> remarks_made;
  std::vector<std::string> new_remarks;

  void Remark(const std::string& text) {
    constexpr size_t kMaxRemarks = 20;
    if (remarks_made.size() < kMaxRemarks && remarks_made.insert(text).second) {
      new_remarks.push_back(text);
    }
  }
};

}  // namespace tenure::sim::supervisor

#endif  // TENURE_SIM_SUPERVISOR_MACHINE_H_
