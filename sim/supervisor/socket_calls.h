// Loopback TCP holds data back on real timers, so a program's TCP socket is
// really a Unix one, whose name is made of its machine and its port. That also
// leaves it no way to reach anything outside the run.

#ifndef TENURE_SIM_SUPERVISOR_SOCKET_CALLS_H_
#define TENURE_SIM_SUPERVISOR_SOCKET_CALLS_H_

#include "absl/status/statusor.h"
#include "lib/os/posix.h"
#include "sim/supervisor/machine.h"

namespace tenure::sim::supervisor {

absl::StatusOr<os::Fd> ListenOnPort(const Machine& machine, int port);

}  // namespace tenure::sim::supervisor

#endif  // TENURE_SIM_SUPERVISOR_SOCKET_CALLS_H_
