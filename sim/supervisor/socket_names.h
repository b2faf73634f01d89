// The names of the Unix sockets that pass for TCP. They are in the abstract
// namespace, which leaves no file behind, and each machine has its own.

#ifndef TENURE_SIM_SUPERVISOR_SOCKET_NAMES_H_
#define TENURE_SIM_SUPERVISOR_SOCKET_NAMES_H_

#include <sys/socket.h>

#include <optional>
#include <string>

#include "lib/os/posix.h"
#include "sim/supervisor/machine.h"

namespace tenure::sim::supervisor {

struct Endpoint {
  int port = 0;
  // The machine whose address it has. Absent: 127.0.0.1, or any address.
  std::optional<int> machine;

  std::string Name() const;
};

// These return zero or a negative errno. None of them blocks: a full backlog is
// EAGAIN.
long BindAs(int fd, const Machine& machine, const std::string& name);
long ConnectTo(int fd, const Machine& machine, const std::string& name);
// A program that listens on any address also listens on its machine's.
long ConnectToListener(int fd, const Machine& machine, const Endpoint& at);

// These sockets do not block. On failure they are invalid, with errno.
os::Fd NewUnixSocket();
os::Fd ListenAs(const Machine& machine, const Endpoint& at);

// getsockname or getpeername.
using NameReader = int (*)(int, sockaddr*, socklen_t*);
// On failure nothing, with errno.
std::optional<Endpoint> ReadEndpoint(NameReader function, int fd,
                                     const Machine& machine);

}  // namespace tenure::sim::supervisor

#endif  // TENURE_SIM_SUPERVISOR_SOCKET_NAMES_H_
