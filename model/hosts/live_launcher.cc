#include "model/hosts/live_launcher.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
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
#include "lib/os/check.h"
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
                               const Variables& variables,
                               const std::optional<Pod>& pod, int orders,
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

  if (const char* refused = pod ? EnterPod(*pod) : nullptr) {
    std::perror(refused);
    _exit(EXIT_FAILURE);
  }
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

class KeptChild final : public Child {
 public:
  KeptChild(pid_t keeper, os::Fd orders, os::Fd output)
      : Child(std::move(output)), keeper_(keeper), orders_(std::move(orders)) {}
  ~KeptChild() override {
    if (!status()) Collect();
  }

  void Terminate() override { Order(SIGTERM); }
  void SetFrozen(bool frozen) override { Order(frozen ? SIGSTOP : SIGCONT); }

 private:
  int Collect() override {
    // A keeper that has only just been forked may hold a copy of the socket.
    shutdown(orders_.get(), SHUT_RDWR);
    int status = 0;
    while (waitpid(keeper_, &status, 0) < 0 && errno == EINTR) {
    }
    return os::ShellStatus(status);
  }

  void Order(int signal) const {
    const auto byte = static_cast<char>(signal);
    send(orders_.get(), &byte, 1, MSG_NOSIGNAL);
  }

  const pid_t keeper_;
  const os::Fd orders_;
};

class LiveLauncher final : public Launcher {
 public:
  absl::StatusOr<Listener> Listen() override {
    os::Fd fd(socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    sockaddr_in address{.sin_family = AF_INET,
                        .sin_addr = {htonl(INADDR_LOOPBACK)}};
    auto* const generic = reinterpret_cast<sockaddr*>(&address);
    socklen_t size = sizeof address;
    // The connections that it accepts inherit the option.
    const int on = 1;
    if (!fd.valid() ||
        setsockopt(fd.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) != 0 ||
        bind(fd.get(), generic, size) != 0 ||
        listen(fd.get(), SOMAXCONN) != 0 ||
        getsockname(fd.get(), generic, &size) != 0) {
      return absl::UnavailableError("cannot listen on 127.0.0.1: " +
                                    os::ErrnoText(errno));
    }
    return Listener{std::move(fd), ntohs(address.sin_port)};
  }

  absl::StatusOr<std::unique_ptr<Child>> Start(
      const std::vector<std::string>& command, const Variables& variables,
      const std::optional<Pod>& pod) override {
    std::array<int, 2> orders = {-1, -1};
    std::array<int, 2> output = {-1, -1};
    // An inherited SIG_IGN would discard exit statuses.
    std::signal(SIGCHLD, SIG_DFL);
    const bool ready =
        socketpair(AF_UNIX, SOCK_STREAM, 0, orders.data()) == 0 &&
        pipe(output.data()) == 0 && fcntl(output[0], F_SETFL, O_NONBLOCK) == 0;
    const pid_t pid = ready ? fork() : -1;
    if (pid == 0) BecomeKeeper(command, variables, pod, orders[1], output[1]);
    os::Fd our_orders(orders[0]);
    os::Fd our_output(output[0]);
    const os::Fd their_orders(orders[1]);
    const os::Fd their_output(output[1]);
    if (pid < 0) {
      return absl::UnavailableError("cannot start a process: " +
                                    os::ErrnoText(errno));
    }
    return std::make_unique<KeptChild>(pid, std::move(our_orders),
                                       std::move(our_output));
  }

  // Clock faults are refused before a live run starts.
  void SetClock(int64_t /*rate_ppm*/,
                std::chrono::microseconds /*step*/) override {
    TENURE_CHECK(false);
  }

  // The real clock ends a live run, however much is printed.
  uint64_t max_output_bytes() const override { return UINT64_MAX; }
};

}  // namespace

std::unique_ptr<Launcher> NewLiveLauncher() {
  return std::make_unique<LiveLauncher>();
}

}  // namespace tenure::model
