// Connections between machines. A Unix socket connects at once, but TCP takes a
// round trip, and hangs in a partition. A program learns that it is connected
// when its socket can be written to. So the socket is filled with bytes as it
// connects, and those are taken out when the handshake is to end.

#ifndef TENURE_SIM_SUPERVISOR_DIAL_H_
#define TENURE_SIM_SUPERVISOR_DIAL_H_

#include <sys/types.h>

#include "lib/os/posix.h"
#include "sim/supervisor/machine.h"
#include "sim/supervisor/socket_names.h"

namespace tenure::sim::supervisor {

// Adds to the machine's new dials. `fd` is the program's socket, which is
// bound. Returns zero or a negative errno.
long StartDial(Machine& machine, int fd, ino_t inode, const Endpoint& to);

// As Supervisor's Connect, Complete and Refuse.
os::Fd ConnectToDialled(const Machine& dialled, const Dial& dial);
void CompleteDial(Machine& machine, Dial& dial);
void RefuseDial(Machine& machine, Dial& dial);

}  // namespace tenure::sim::supervisor

#endif  // TENURE_SIM_SUPERVISOR_DIAL_H_
