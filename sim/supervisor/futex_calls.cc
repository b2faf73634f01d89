// Futexes are emulated whole: no traced thread ever sleeps in the kernel.

#include <linux/futex.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cerrno>
#include <vector>

#include "absl/strings/str_cat.h"
#include "sim/supervisor/call.h"
#include "sim/supervisor/pending_signals.h"

namespace tenure::sim::supervisor {
namespace {

enum FutexArgument : uint8_t {
  kWord,
  kOperation,
  kValue,
  kTimeout,
  kOtherWord,
  kBits
};

bool IsShared(const Syscall& futex) {
  return (futex.arguments[kOperation] & FUTEX_PRIVATE_FLAG) == 0;
}

void BeginWait(Call& call, bool has_bits) {
  Wait& wait = call.wait;
  wait.futex = call.Argument(kWord);
  wait.futex_bits = has_bits ? call.Int(kBits) : FUTEX_BITSET_MATCH_ANY;
  wait.ticket = ++call.machine.futex_waits;
  if (call.Argument(kTimeout) == 0) return;
  const Duration time =
      ToDuration(call.Read<timespec>(call.Argument(kTimeout)));
  if (has_bits) {
    wait.deadline = {time, (call.Int(kOperation) & FUTEX_CLOCK_REALTIME) != 0};
  } else {
    call.WaitAtMost(time);
  }
}

// The kernel's own wake-ups cannot reach a held thread: that of pthread_join,
// for one. So a waiter that looks again also wakes if its word has changed.
Action WaitOnWord(Call& call, bool has_bits) {
  if (call.wait.woken) return Answer(0);
  if (call.Read<int>(call.Argument(kWord)) != call.Int(kValue)) {
    return Answer(call.first ? -EAGAIN : 0);
  }
  if (call.first) BeginWait(call, has_bits);
  if (call.TimedOut()) return Answer(-ETIMEDOUT);
  if (!IsInterrupted(call)) return kHold;
  // The kernel would hold a timeout against the real clock.
  return call.Argument(kTimeout) == 0 ? kPass : Answer(-EINTR);
}

// Another process may have the same word at another address.
void NudgeOtherProcesses(const Call& call) {
  for (Process& process : call.machine.processes) {
    if (&process == &call.process) continue;
    for (Thread& thread : process.threads) {
      if (thread.wait && thread.wait->futex != 0 &&
          IsShared(thread.tracee.call())) {
        thread.wait->look_again = true;
      }
    }
  }
}

Action Wake(Call& call, size_t most, uint32_t bits) {
  std::vector<Wait*> waits;
  for (Thread& thread : call.process.threads) {
    if (thread.wait && !thread.wait->woken &&
        thread.wait->futex == call.Argument(kWord) &&
        (thread.wait->futex_bits & bits) != 0) {
      waits.push_back(&*thread.wait);
    }
  }
  std::ranges::sort(waits, {}, &Wait::ticket);
  waits.resize(std::min(waits.size(), most));
  for (Wait* wait : waits) wait->woken = wait->look_again = true;
  if (IsShared(call.syscall)) NudgeOtherProcesses(call);
  return Answer(static_cast<long>(waits.size()));
}

Action Futex(Call& call) {
  const size_t count = std::max(call.Int(kValue), 1);
  switch (const int operation = call.Int(kOperation) & FUTEX_CMD_MASK) {
    case FUTEX_WAIT:
      return WaitOnWord(call, /*has_bits=*/false);
    case FUTEX_WAIT_BITSET:
      return WaitOnWord(call, /*has_bits=*/true);
    case FUTEX_WAKE:
      return Wake(call, count, FUTEX_BITSET_MATCH_ANY);
    case FUTEX_WAKE_BITSET:
      return Wake(call, count, call.Int(kBits));
    // Any waiter must expect to wake for no reason, so none is moved.
    case FUTEX_REQUEUE:
    case FUTEX_CMP_REQUEUE:
      return Wake(call, SIZE_MAX, FUTEX_BITSET_MATCH_ANY);
    case FUTEX_WAKE_OP:
      return call.Unsupported("FUTEX_WAKE_OP");
    default:
      return call.Unsupported(absl::StrCat("futex operation ", operation,
                                           " (priority inheritance)"));
  }
}

}  // namespace

std::vector<Trap> FutexCalls() { return {{SYS_futex, Futex}}; }

}  // namespace tenure::sim::supervisor
