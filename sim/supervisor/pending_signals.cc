#include "sim/supervisor/pending_signals.h"

#include <csignal>
#include <string>

namespace tenure::sim::supervisor {
namespace {

constexpr uint64_t Bit(int signal) { return uint64_t{1} << (signal - 1); }

// Without a handler, these do not end the process.
constexpr uint64_t kHarmless = Bit(SIGCHLD) | Bit(SIGURG) | Bit(SIGWINCH) |
                               Bit(SIGCONT) | Bit(SIGTSTP) | Bit(SIGTTIN) |
                               Bit(SIGTTOU);

}  // namespace

PendingSignals ReadPendingSignals(Thread& thread,
                                  std::optional<uint64_t> mask) {
  if (!thread.signalled && !thread.process.signalled) return {};
  const std::string status = thread.tracee.ProcFile("status");
  const auto set = [&](const char* name) {
    return ProcField(status, name, 16).value_or(0);
  };
  thread.signalled = set("SigPnd") != 0;
  thread.process.signalled = set("ShdPnd") != 0;
  const uint64_t pending = set("SigPnd") | set("ShdPnd");
  // The kernel queues even ignored signals for a thread that is traced.
  const uint64_t ignored = set("SigIgn") | (kHarmless & ~set("SigCgt"));
  const uint64_t blocked = mask.value_or(set("SigBlk"));
  return {pending, (pending & ~blocked & ~ignored) != 0};
}

}  // namespace tenure::sim::supervisor
