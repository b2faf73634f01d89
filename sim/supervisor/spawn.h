#ifndef TENURE_SIM_SUPERVISOR_SPAWN_H_
#define TENURE_SIM_SUPERVISOR_SPAWN_H_

#include <sys/types.h>

#include "absl/status/statusor.h"
#include "sim/supervisor/supervisor.h"
#include "sim/supervisor/waiter.h"

namespace tenure::sim::supervisor {

// Starts the command under ptrace and the seccomp filter, in a session of its
// own. It is left at the stop that reports its exec. If this machine does not
// allow that, the error is PermissionDenied and says what to change.
absl::StatusOr<pid_t> Spawn(Waiter& waiter, const Command& command, int output);

}  // namespace tenure::sim::supervisor

#endif  // TENURE_SIM_SUPERVISOR_SPAWN_H_
