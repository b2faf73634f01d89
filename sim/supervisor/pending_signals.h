// A held thread does not notice a signal, so its handler must look for one.

#ifndef TENURE_SIM_SUPERVISOR_PENDING_SIGNALS_H_
#define TENURE_SIM_SUPERVISOR_PENDING_SIGNALS_H_

#include <cstdint>
#include <optional>

#include "sim/supervisor/call.h"

namespace tenure::sim::supervisor {

// Sets of signals have the kernel's layout.
struct PendingSignals {
  uint64_t all = 0;
  // One of them would end a blocking call. The handler can then pass the call
  // on: it returns at once, and the kernel chooses between EINTR and a restart.
  bool interrupts = false;
};

// `mask` is for a call that replaces the thread's own while it waits.
PendingSignals ReadPendingSignals(Thread& thread,
                                  std::optional<uint64_t> mask = std::nullopt);

inline bool IsInterrupted(const Call& call) {
  return ReadPendingSignals(call.thread).interrupts;
}

}  // namespace tenure::sim::supervisor

#endif  // TENURE_SIM_SUPERVISOR_PENDING_SIGNALS_H_
