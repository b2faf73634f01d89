#include "sim/supervisor/dial.h"

#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <string>
#include <utility>
#include <vector>

#include "lib/os/check.h"
#include "sim/supervisor/call.h"

namespace tenure::sim::supervisor {
namespace {

// Returns how many bytes it took until the socket could not be written to.
size_t Fill(int fd) {
  static const auto* const kFiller = new std::string(16384, '\0');
  size_t filled = 0;
  std::vector<pollfd> state = {{fd, POLLOUT}};
  while (os::PollNow(state) > 0) {
    const ssize_t sent =
        send(fd, kFiller->data(), kFiller->size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent <= 0) break;
    filled += sent;
  }
  return filled;
}

}  // namespace

long StartDial(Machine& machine, int fd, ino_t inode, const Endpoint& to) {
  // The program's getpeername will give this name.
  const os::Fd listener = ListenAs(machine, to);
  if (!listener.valid()) return -errno;
  if (const long result = ConnectTo(fd, machine, to.Name()); result < 0) {
    return result;
  }
  os::Fd ours(
      accept4(listener.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
  const std::optional<Endpoint> from = ReadEndpoint(getsockname, fd, machine);
  if (!ours.valid() || !from) return -errno;
  machine.tcp_sockets.at(inode).state = TcpSocket::State::kDialling;
  machine.new_dials.push_back({.from = machine.index,
                               .from_port = from->port,
                               .to = to.machine.value(),
                               .to_port = to.port,
                               .socket = std::move(ours),
                               .inode = inode,
                               .filler_bytes = Fill(fd)});
  return 0;
}

os::Fd ConnectToDialled(const Machine& dialled, const Dial& dial) {
  os::Fd fd = NewUnixSocket();
  const Endpoint from{dial.from_port, dial.from};
  long result = fd.valid() ? BindAs(fd.get(), dialled, from.Name()) : -errno;
  if (result == 0) {
    result = ConnectToListener(fd.get(), dialled, {dial.to_port, dial.to});
  }
  if (result == 0) return fd;
  fd.Close();
  errno = static_cast<int>(-result);
  return fd;
}

void CompleteDial(Machine& machine, Dial& dial) {
  std::string filler(dial.filler_bytes, '\0');
  const ssize_t taken =
      recv(dial.socket.get(), filler.data(), filler.size(), 0);
  TENURE_CHECK(std::cmp_equal(taken, filler.size()));
  machine.tcp_sockets.at(dial.inode).state = TcpSocket::State::kConnected;
}

// Closing it with the filler unread wakes the program with an error.
void RefuseDial(Machine& machine, Dial& dial) {
  machine.tcp_sockets.at(dial.inode).state = TcpSocket::State::kRefused;
  dial.socket.Close();
}

}  // namespace tenure::sim::supervisor
