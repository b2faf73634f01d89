#include "sim/supervisor/socket_names.h"

#include <fcntl.h>
#include <sys/un.h>

#include <cerrno>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace tenure::sim::supervisor {
namespace {

using Connector = int (*)(int, const sockaddr*, socklen_t);

long WithName(Connector function, int fd, const Machine& machine,
              const std::string& name) {
  sockaddr_un address{.sun_family = AF_UNIX};
  (machine.socket_prefix + name)
      .copy(address.sun_path + 1, sizeof address.sun_path - 2);
  const auto* generic = reinterpret_cast<const sockaddr*>(&address);
  return function(fd, generic, sizeof address) == 0 ? 0 : -errno;
}

// A full backlog must not block the supervisor.
int ConnectWithoutBlocking(int fd, const sockaddr* address, socklen_t size) {
  const int flags = fcntl(fd, F_GETFL);
  if (flags < 0 || fcntl(fd, F_SETFL, flags | O_NONBLOCK) != 0) return -1;
  const int result = connect(fd, address, size);
  const int cause = errno;
  if (fcntl(fd, F_SETFL, flags) != 0) return -1;
  errno = cause;
  return result;
}

}  // namespace

std::string Endpoint::Name() const {
  return machine ? absl::StrCat(port, "@", *machine) : absl::StrCat(port);
}

long BindAs(int fd, const Machine& machine, const std::string& name) {
  return WithName(bind, fd, machine, name);
}

long ConnectTo(int fd, const Machine& machine, const std::string& name) {
  return WithName(ConnectWithoutBlocking, fd, machine, name);
}

long ConnectToListener(int fd, const Machine& machine, const Endpoint& at) {
  const long result = ConnectTo(fd, machine, at.Name());
  if (result != -ECONNREFUSED || !at.machine) return result;
  return ConnectTo(fd, machine, Endpoint{at.port}.Name());
}

os::Fd NewUnixSocket() {
  return os::Fd(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
}

os::Fd ListenAs(const Machine& machine, const Endpoint& at) {
  os::Fd fd = NewUnixSocket();
  const bool listens = fd.valid() &&
                       BindAs(fd.get(), machine, at.Name()) == 0 &&
                       listen(fd.get(), SOMAXCONN) == 0;
  return listens ? std::move(fd) : os::Fd();
}

std::optional<Endpoint> ReadEndpoint(NameReader function, int fd,
                                     const Machine& machine) {
  sockaddr_un address{};
  socklen_t size = sizeof address;
  if (function(fd, reinterpret_cast<sockaddr*>(&address), &size) != 0) {
    return std::nullopt;
  }
  const char* name = address.sun_path + 1 + machine.socket_prefix.size();
  const std::pair<std::string, std::string> parts = absl::StrSplit(name, '@');
  Endpoint at;
  // One that is not bound has no name.
  if (!absl::SimpleAtoi(parts.first, &at.port)) return Endpoint{};
  if (int index = 0; absl::SimpleAtoi(parts.second, &index)) at.machine = index;
  return at;
}

}  // namespace tenure::sim::supervisor
