#include "sim/supervisor/waiter.h"

#include <sys/ptrace.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "absl/strings/str_cat.h"
#include "lib/os/posix.h"
#include "sim/worker.h"

namespace tenure::sim::supervisor {
namespace {

// Long enough for a slow disk, or for a large process to die.
constexpr int kMaxTicks = std::chrono::minutes(1) / Waiter::kTick;

volatile std::sig_atomic_t ticked = 0;

}  // namespace

Waiter::Waiter() {
  // With no SA_RESTART, so that it interrupts waitpid.
  struct sigaction action{};
  action.sa_handler = [](int /*signal*/) { ticked = 1; };
  const timeval tick = {0, kTick / std::chrono::microseconds(1)};
  const itimerval timer = {tick, tick};
  if (sigaction(SIGALRM, &action, nullptr) != 0 ||
      setitimer(ITIMER_REAL, &timer, nullptr) != 0) {
    FailedTo("start the watchdog");
  }
}

Waiter::~Waiter() { alarm(0); }

std::optional<int> Waiter::Await(pid_t tid, pid_t leader) {
  if (const auto early = early_.extract(tid)) return early.mapped();
  while (ticked == 0) {
    int status = 0;
    const pid_t reporter = waitpid(-1, &status, __WALL);
    if (reporter == tid ||
        (reporter == leader && status >> 16 == PTRACE_EVENT_EXEC)) {
      return status;
    }
    if (reporter > 0) {
      early_[reporter] = status;
    } else if (errno != EINTR) {
      FailedTo("wait for a traced thread");
      break;
    }
  }
  ticked = 0;
  FailIfCancelled();
  return std::nullopt;
}

std::optional<int> Waiter::AwaitThroughTicks(pid_t tid) {
  for (int ticks = 0; ticks < kMaxTicks; ++ticks) {
    if (const std::optional<int> status = Await(tid)) return status;
  }
  Fail(absl::DeadlineExceededError(
      "a traced thread has not answered for a minute"));
  return std::nullopt;
}

void Waiter::ForgetDeaths() {
  int status = 0;
  for (pid_t pid = 0; (pid = waitpid(-1, &status, __WALL | WNOHANG)) > 0;) {
    early_[pid] = status;
  }
  std::erase_if(early_,
                [](const auto& report) { return !WIFSTOPPED(report.second); });
}

void Waiter::FailIfCancelled() {
  if (WorkerIsCancelled()) Fail(absl::CancelledError("interrupted"));
}

void Waiter::FailedTo(const std::string& what) {
  const int cause = errno;
  Fail(absl::InternalError(absl::StrCat("the supervisor could not ", what, ": ",
                                        os::ErrnoText(cause))));
}

}  // namespace tenure::sim::supervisor
