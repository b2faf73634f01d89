#include "model/hosts/child.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "absl/status/status.h"
#include "lib/os/process_tree.h"

namespace tenure::model {
namespace {

// Where the keeper reads its orders: one byte each, a signal's number.
constexpr int kOrders = 3;

// Returns the command's status, once it has ended or the orders have.
int ForwardSignals(os::ProcessTree& tree) {
  const os::Fd deaths = os::ChildDeaths();
  for (tree.Reap(); !tree.status(); tree.Reap()) {
    std::array<pollfd, 2> fds = {{{kOrders, POLLIN}, {deaths.get(), POLLIN}}};
    poll(fds.data(), fds.size(), -1);
    signalfd_siginfo death;
    while (read(deaths.get(), &death, sizeof death) > 0) {
    }
    char signal = 0;
    if (fds[0].revents == 0) continue;
    if (read(kOrders, &signal, 1) != 1) return EXIT_FAILURE;
    if (signal == SIGTERM) {
      tree.SignalFirst(signal);
    } else {
      tree.SignalAll(signal);
    }
  }
  errno = tree.start_error();
  if (errno != 0) std::perror("cannot run the program");
  return *tree.status();
}

[[noreturn]] void BecomeKeeper(const std::vector<std::string>& command,
                               const Variables& variables, int orders,
                               int output) {
  os::BecomeSubreaper("live-keeper");
  // The keeper holds the output open, so that it ends when all are dead. It
  // must hold nothing else: a socket that it kept could never be closed.
  orders = fcntl(orders, F_DUPFD, kOrders + 1);
  dup2(output, STDOUT_FILENO);
  dup2(STDOUT_FILENO, STDERR_FILENO);
  dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
  dup3(orders, kOrders, O_CLOEXEC);
  closefrom(kOrders + 1);

  // In a pod, these would lead a client to the real cluster.
  unsetenv("KUBERNETES_SERVICE_HOST");
  unsetenv("KUBERNETES_SERVICE_PORT");
  for (const auto& [name, value] : variables) {
    setenv(name.c_str(), value.c_str(), 1);
  }
  os::ProcessTree tree(command[0], command, {});
  const int status = ForwardSignals(tree);
  tree.SignalAll(SIGKILL);
  os::KillAllChildren();
  _exit(status);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Child>> Child::Start(
    const std::vector<std::string>& command, const Variables& variables) {
  std::array<int, 2> orders = {-1, -1};
  std::array<int, 2> output = {-1, -1};
  // An inherited SIG_IGN would discard exit statuses.
  std::signal(SIGCHLD, SIG_DFL);
  const bool ready = socketpair(AF_UNIX, SOCK_STREAM, 0, orders.data()) == 0 &&
                     pipe(output.data()) == 0 &&
                     fcntl(output[0], F_SETFL, O_NONBLOCK) == 0;
  const pid_t pid = ready ? fork() : -1;
  if (pid == 0) BecomeKeeper(command, variables, orders[1], output[1]);
  os::Fd our_orders(orders[0]);
  os::Fd our_output(output[0]);
  const os::Fd their_orders(orders[1]);
  const os::Fd their_output(output[1]);
  if (pid < 0) {
    return absl::UnavailableError("cannot start a process: " +
                                  os::ErrnoText(errno));
  }
  return std::unique_ptr<Child>(
      new Child(pid, std::move(our_orders), std::move(our_output)));
}

Child::~Child() {
  if (!status_) Collect();
}

void Child::Collect() {
  // A keeper that has only just been forked may hold a copy of the socket.
  shutdown(orders_.get(), SHUT_RDWR);
  int status = 0;
  while (waitpid(keeper_, &status, 0) < 0 && errno == EINTR) {
  }
  status_ = os::ShellStatus(status);
}

void Child::Order(int signal) const {
  const auto byte = static_cast<char>(signal);
  send(orders_.get(), &byte, 1, MSG_NOSIGNAL);
}

void Child::Terminate() const { Order(SIGTERM); }

void Child::SetFrozen(bool frozen) const { Order(frozen ? SIGSTOP : SIGCONT); }

std::vector<std::string> Child::ReadLines() {
  std::vector<std::string> lines;
  if (status_) return lines;
  std::array<char, 65536> buffer;
  const ssize_t size = read(output_.get(), buffer.data(), buffer.size());
  for (ssize_t i = 0; i < size; ++i) {
    if (buffer[i] == '\n') {
      if (line_.ends_with('\r')) line_.pop_back();
      lines.push_back(std::exchange(line_, {}));
    } else if (line_.size() < kMaxLineBytes) {
      line_ += buffer[i];
    }
  }
  if (size != 0) return lines;
  if (!line_.empty()) lines.push_back(std::exchange(line_, {}));
  Collect();
  return lines;
}

}  // namespace tenure::model
