#include "lib/exec/command_run.h"

#include <poll.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <optional>

#include "absl/strings/str_cat.h"
#include "lib/kube/log.h"

namespace tenure::exec {
namespace {

constexpr int kLooksPerPeriod = 4;
constexpr Duration kShortestLook = std::chrono::milliseconds(1);

Deadlines DeadlinesOf(const Job& job, const Term& term) {
  return {.kill_at = term.stop_by() - kKillMargin,
          .pause_at = job.elector.pause ? term.deadline() : kNever};
}

// When to look for a renewal again. The looks come ever closer before a pause,
// so that the guard hears of a renewal that came just in time.
MonoTime NextLook(const Job& job, const Deadlines& deadlines) {
  const MonoTime now = Term::Now();
  Duration wait = job.elector.timings.retry_period / kLooksPerPeriod;
  if (now < deadlines.pause_at) {
    wait =
        std::min(wait, std::max((deadlines.pause_at - now) / 2, kShortestLook));
  }
  return now + wait;
}

}  // namespace

Ending CommandRun::Run(const std::vector<std::string>& variables) const {
  Deadlines deadlines = DeadlinesOf(job, gate.term());
  guard.Run(variables, deadlines);
  bool stopping = false;
  while (true) {
    if (const Deadlines latest = DeadlinesOf(job, gate.term());
        latest != deadlines) {
      deadlines = latest;
      guard.MoveDeadlines(deadlines);
    }
    if (const std::optional<StopReason> reason = gate.ended();
        reason && !stopping) {
      stopping = true;
      if (reason == StopReason::kShutdown) {
        guard.Stop(stop_signal, job.drain_time);
      } else {
        guard.Stop(SIGTERM, job.stop_time);
      }
    }
    std::array<pollfd, 2> fds = {
        {{guard.fd(), POLLIN}, {gate_changed.fd(), POLLIN}}};
    poll(fds.data(), fds.size(), os::PollTimeout(NextLook(job, deadlines)));
    if (fds[0].revents != 0) return guard.Receive();
    gate_changed.Clear();
  }
}

void LogEnding(const Job& job, const Guard& guard, const Ending& ending) {
  if (guard.lost()) {
    kube::LogToStandardError(
        "the guard process died, so the command was killed");
  } else if (ending.was_paused) {
    kube::LogToStandardError(
        "the paused command may not run again, and was killed");
  } else if (ending.killed) {
    kube::LogToStandardError(
        "the command did not stop in time, and was killed");
  } else if (ending.start_error != 0) {
    kube::LogToStandardError(absl::StrCat("cannot run ", job.command.front(),
                                          ": ",
                                          os::ErrnoText(ending.start_error)));
  }
}

}  // namespace tenure::exec
