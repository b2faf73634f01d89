#include "lib/exec/guard.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <optional>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "lib/os/process_tree.h"

namespace tenure::exec {
namespace {

// STOP is repeated, because someone may continue a paused process. CONT is
// repeated once, because a wrapper such as su stops itself on waking if it saw
// its child stop.
constexpr Duration kRepeatAfter = std::chrono::seconds(1);

// One packet on the socket. Both ends are the same program.
struct Order {
  enum class Kind : uint8_t { kRun, kMoveDeadlines, kStop, kForward };

  Kind kind = Kind::kRun;
  int signal = 0;
  Deadlines deadlines;
  // One a line. Neither an identity nor a Lease's name can hold a line break.
  std::array<char, 1024> variables{};
};

template <typename Packet>
void SendPacket(int socket, const Packet& packet) {
  while (send(socket, &packet, sizeof packet, MSG_NOSIGNAL) < 0 &&
         errno == EINTR) {
  }
}

// False once the other end has gone.
template <typename Packet>
bool ReceivePacket(int socket, Packet& packet) {
  ssize_t size = 0;
  do {
    size = recv(socket, &packet, sizeof packet, 0);
  } while (size < 0 && errno == EINTR);
  return size == sizeof packet;
}

// What the forked process does.
class GuardProcess {
 public:
  GuardProcess(const GuardedCommand& command, int socket)
      : command_(command), socket_(socket) {}

  void Serve() {
    const os::Fd deaths = os::ChildDeaths();
    const os::Alarm alarm;
    while (!orphaned_ || tree_) {
      alarm.Set(
          tree_ ? std::min({KillAt(), repeat_at_, paused_ ? kNever : PauseAt()})
                : kNever);
      std::array<pollfd, 3> fds = {{{orphaned_ ? -1 : socket_, POLLIN},
                                    {deaths.get(), POLLIN},
                                    {alarm.fd(), POLLIN}}};
      poll(fds.data(), fds.size(), -1);
      signalfd_siginfo death;
      if (fds[1].revents != 0 && read(deaths.get(), &death, sizeof death) < 0) {
        continue;
      }
      // A deadline that was moved in time is read before it is enforced.
      if (fds[0].revents != 0) {
        TakeOrder();
      } else if (tree_) {
        Enforce();
      }
      if (tree_) Collect();
    }
  }

 private:
  bool stopping() const { return grace_ends_ != kNever; }
  MonoTime PauseAt() const { return stopping() ? kNever : deadlines_.pause_at; }
  MonoTime KillAt() const {
    if (PauseAt() != kNever) return kNever;
    return std::min(deadlines_.kill_at, grace_ends_);
  }

  void TakeOrder() {
    Order order;
    if (!ReceivePacket(socket_, order)) {
      orphaned_ = true;
      grace_ends_ = MonoTime();
    } else if (order.kind == Order::Kind::kRun) {
      Run(order);
    } else if (order.kind == Order::Kind::kMoveDeadlines) {
      MoveDeadlines(order.deadlines);
    } else if (tree_ && order.kind == Order::Kind::kStop) {
      ending_.stopped |= !tree_->status();
      BeginStop(order.signal, order.deadlines.kill_at);
    } else if (tree_) {
      tree_->SignalFirst(order.signal);
    }
  }

  void Run(const Order& order) {
    deadlines_ = order.deadlines;
    if (os::MonoNow() >= std::min(deadlines_.kill_at, deadlines_.pause_at)) {
      SendPacket(socket_, Ending{.stopped = true});
      return;
    }
    grace_ends_ = kNever;
    paused_ = false;
    repeat_at_ = kNever;
    ending_ = {};
    const std::vector<std::string> variables =
        absl::StrSplit(order.variables.data(), '\n');
    tree_.emplace(command_.path, command_.words, variables);
  }

  void MoveDeadlines(Deadlines deadlines) {
    deadlines_ = deadlines;
    if (tree_ && paused_ && !stopping() && os::MonoNow() < PauseAt()) {
      paused_ = false;
      tree_->SignalAll(SIGCONT);
      repeat_at_ = os::MonoNow() + kRepeatAfter;
    }
  }

  void BeginStop(int signal, MonoTime grace_ends) {
    if (paused_ || os::MonoNow() >= PauseAt()) {
      ending_.was_paused = true;
      grace_ends_ = MonoTime();
      return;
    }
    grace_ends_ = std::min(grace_ends_, grace_ends);
    tree_->SignalAll(signal);
    // A stopped process would not see the signal.
    tree_->SignalAll(SIGCONT);
  }

  void Enforce() {
    const MonoTime now = os::MonoNow();
    if (now >= PauseAt()) {
      paused_ = true;
      tree_->SignalAll(SIGSTOP);
      repeat_at_ = now + kRepeatAfter;
    } else if (now >= repeat_at_) {
      repeat_at_ = kNever;
      if (!paused_) tree_->SignalAll(SIGCONT);
    }
    if (now < KillAt()) return;
    ending_.stopped |= !tree_->status();
    ending_.killed = true;
    tree_->SignalAll(SIGKILL);
    // Those that left the group come to us only as their parents die.
    deadlines_.kill_at = grace_ends_ = now + std::chrono::milliseconds(2);
  }

  void Collect() {
    if (!tree_->Reap()) {
      ending_.status = *tree_->status();
      ending_.start_error = tree_->start_error();
      tree_.reset();
      SendPacket(socket_, ending_);
    } else if (tree_->status() && !stopping()) {
      BeginStop(SIGTERM, os::MonoNow() + command_.stop_time);
    }
  }

  const GuardedCommand& command_;
  const int socket_;
  bool orphaned_ = false;
  std::optional<os::ProcessTree> tree_;
  Deadlines deadlines_;
  bool paused_ = false;
  MonoTime repeat_at_ = kNever;
  MonoTime grace_ends_ = kNever;
  Ending ending_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Guard>> Guard::Fork(
    const GuardedCommand& command) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return absl::InternalError("socketpair: " + os::ErrnoText(errno));
  }
  os::Fd ours(ends[0]);
  const os::Fd theirs(ends[1]);
  // An inherited SIG_IGN would discard the command's exit status.
  std::signal(SIGCHLD, SIG_DFL);
  // Should the guard be killed, its children become ours.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const pid_t pid = fork();
  if (pid < 0) return absl::InternalError("fork: " + os::ErrnoText(errno));
  if (pid > 0) return std::unique_ptr<Guard>(new Guard(pid, std::move(ours)));

  ours.Close();
  os::BecomeSubreaper("lease-guard");
  // Even if stopped, it must see that `tenure` has died.
  prctl(PR_SET_PDEATHSIG, SIGCONT);
  GuardProcess(command, theirs.get()).Serve();
  _exit(0);
}

Guard::Guard(pid_t pid, os::Fd socket)
    : pid_(pid), socket_(std::move(socket)) {}

Guard::~Guard() {
  shutdown(fd(), SHUT_RDWR);
  if (lost_) return;
  Thaw();
  waitpid(pid_, nullptr, 0);
}

void Guard::Run(const std::vector<std::string>& variables,
                Deadlines deadlines) {
  Order order{.kind = Order::Kind::kRun, .deadlines = deadlines};
  absl::StrJoin(variables, "\n")
      .copy(order.variables.data(), order.variables.size() - 1);
  SendPacket(fd(), order);
}

void Guard::MoveDeadlines(Deadlines deadlines) const {
  Thaw();
  SendPacket(
      fd(), Order{.kind = Order::Kind::kMoveDeadlines, .deadlines = deadlines});
}

void Guard::Stop(int signal, Duration grace) const {
  Thaw();
  SendPacket(fd(), Order{.kind = Order::Kind::kStop,
                         .signal = signal,
                         .deadlines = {.kill_at = os::MonoNow() + grace}});
}

void Guard::Forward(int signal) const {
  Thaw();
  SendPacket(fd(), Order{.kind = Order::Kind::kForward, .signal = signal});
}

// A guard that somebody stopped would enforce nothing.
void Guard::Thaw() const { kill(pid_, SIGCONT); }

Ending Guard::Receive() {
  Ending ending;
  if (ReceivePacket(fd(), ending)) return ending;
  lost_ = true;
  os::KillAllChildren();
  return {.status = kGuardLostStatus, .killed = true};
}

}  // namespace tenure::exec
