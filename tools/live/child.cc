#include "tools/live/child.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/status/status.h"

namespace tenure::live {
namespace {

// As in a shell.
constexpr int kCannotRun = 126;
constexpr int kSignalBase = 128;

// Where the keeper reads its orders: one byte each, a signal's number.
constexpr int kOrders = 3;

int ShellStatus(int status) {
  return WIFEXITED(status) ? WEXITSTATUS(status)
                           : kSignalBase + WTERMSIG(status);
}

// Parents come before their children.
std::vector<pid_t> Descendants() {
  std::multimap<pid_t, pid_t> children;
  std::error_code error;
  for (std::filesystem::directory_iterator entry("/proc", error), end;
       !error && entry != end; entry.increment(error)) {
    const pid_t pid = std::atoi(entry->path().filename().c_str());
    if (pid <= 0) continue;
    // "PID (NAME) S PARENT ...", where NAME may hold anything.
    const std::string stat =
        kube::ReadFile(entry->path() / "stat").value_or("");
    const size_t parent = stat.rfind(')') + std::string_view(") S ").size();
    if (parent < stat.size()) children.emplace(std::atoi(&stat[parent]), pid);
  }
  std::vector<pid_t> found = {getpid()};
  for (size_t i = 0; i < found.size(); ++i) {
    while (const auto child = children.extract(found[i])) {
      found.push_back(child.mapped());
    }
  }
  found.erase(found.begin());
  return found;
}

// A process group would miss those that left it. Goes round again for any that
// were born meanwhile, which cannot go on once their parents are stopped.
void SignalDescendants(int signal) {
  std::vector<pid_t> signalled;
  for (std::vector<pid_t> all = Descendants(); all != signalled;
       all = Descendants()) {
    for (const pid_t pid : all) kill(pid, signal);
    if (signal != SIGSTOP) return;
    signalled = std::move(all);
  }
}

[[noreturn]] void BecomeCommand(std::vector<std::string> command,
                                const Variables& variables, pid_t keeper) {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != keeper) _exit(kCannotRun);
  close(kOrders);
  // In a pod, these would lead a client to the real cluster.
  unsetenv("KUBERNETES_SERVICE_HOST");
  unsetenv("KUBERNETES_SERVICE_PORT");
  for (const auto& [name, value] : variables) {
    setenv(name.c_str(), value.c_str(), 1);
  }
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  execv(command[0].c_str(), kube::CStrings(command).data());
  std::perror(command[0].c_str());
  _exit(kCannotRun);
}

// Returns the command's status, once it has ended or the orders have.
int ObeyOrders(pid_t command) {
  sigset_t child_signal;
  sigemptyset(&child_signal);
  sigaddset(&child_signal, SIGCHLD);
  const kube::Fd deaths(signalfd(-1, &child_signal, SFD_NONBLOCK));
  while (true) {
    std::array<pollfd, 2> fds = {{{kOrders, POLLIN}, {deaths.get(), POLLIN}}};
    poll(fds.data(), fds.size(), -1);
    signalfd_siginfo death;
    while (read(deaths.get(), &death, sizeof death) > 0) {
    }
    int status = 0;
    for (pid_t pid = 0; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
      if (pid == command) return ShellStatus(status);
    }
    if (fds[0].revents == 0) continue;
    char signal = 0;
    if (read(kOrders, &signal, 1) != 1) {
      kill(-command, SIGKILL);
      return kSignalBase + SIGKILL;
    }
    if (signal == SIGTERM) {
      kill(command, signal);
    } else {
      SignalDescendants(signal);
    }
  }
}

[[noreturn]] void BecomeKeeper(const std::vector<std::string>& command,
                               const Variables& variables, int orders,
                               int output) {
  // Out of reach of whatever is sent to `tenure` by terminal, group or name.
  kube::BlockAllSignals();
  setsid();
  prctl(PR_SET_NAME, "live-keeper");
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  // The keeper holds the output open, so that it ends when all are dead. It
  // must hold nothing else: a socket that it kept could never be closed.
  orders = fcntl(orders, F_DUPFD, kOrders + 1);
  dup2(output, STDOUT_FILENO);
  dup2(STDOUT_FILENO, STDERR_FILENO);
  dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
  dup2(orders, kOrders);
  closefrom(kOrders + 1);

  const pid_t keeper = getpid();
  const pid_t pid = fork();
  if (pid == 0) BecomeCommand(command, variables, keeper);
  if (pid < 0) std::perror("fork");
  const int status = pid < 0 ? kCannotRun : ObeyOrders(pid);
  while (waitpid(-1, nullptr, WNOHANG) >= 0) {
    SignalDescendants(SIGKILL);
    waitpid(-1, nullptr, 0);
  }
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
  kube::Fd our_orders(orders[0]);
  kube::Fd our_output(output[0]);
  const kube::Fd their_orders(orders[1]);
  const kube::Fd their_output(output[1]);
  if (pid < 0) {
    return absl::UnavailableError("cannot start a process: " +
                                  kube::ErrnoText(errno));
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
  status_ = ShellStatus(status);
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
    } else if (line_.size() < kMostLineBytes) {
      line_ += buffer[i];
    }
  }
  if (size != 0) return lines;
  if (!line_.empty()) lines.push_back(std::exchange(line_, {}));
  Collect();
  return lines;
}

}  // namespace tenure::live
