// Ending, and waiting for children.

#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>

#include "sim/supervisor/call.h"
#include "sim/supervisor/clock_page.h"
#include "sim/supervisor/pending_signals.h"

namespace tenure::sim::supervisor {
namespace {

// Each death on the machine makes it look again.
Action WaitForChild(Call& call) {
  const bool is_wait4 = call.syscall.number == SYS_wait4;
  const size_t flags_at = is_wait4 ? 2 : 3;
  const int flags = call.Int(flags_at);
  if ((flags & WNOHANG) != 0) return kPass;
  Syscall at_once = call.syscall.With(flags_at, flags | WNOHANG);
  // Only the siginfo tells whether waitid found a child.
  if (!is_wait4 && call.Argument(2) == 0) {
    at_once = at_once.With(2, ClockPage::kScratch);
  }
  const Address info = at_once.arguments[2];
  const long result = call.RunInstead(at_once);
  if (result != 0 || (!is_wait4 && call.Read<siginfo_t>(info).si_pid != 0)) {
    return Answer(result);
  }
  return IsInterrupted(call) ? kPass : kHold;
}

// The kernel reports a leader's death only after the other threads', and takes
// the process's files out of our reach meanwhile. So a leader leaves last.
Action ExitThread(Call& call) {
  if (&call.thread == &call.process.threads.front() &&
      call.process.threads.size() > 1) {
    return kHold;
  }
  call.thread.exiting = true;
  return kPass;
}

// It would lock out a supervisor that is not root.
Action SetDumpable(Call& /*call*/) { return Answer(0); }

}  // namespace

std::vector<Trap> ProcessCalls() {
  return {{SYS_wait4, WaitForChild},
          {SYS_waitid, WaitForChild},
          {SYS_exit, ExitThread},
          {SYS_prctl, SetDumpable, {{0, PR_SET_DUMPABLE}}}};
}

}  // namespace tenure::sim::supervisor
