#include "sim/supervisor/socket_calls.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "sim/supervisor/call.h"
#include "sim/supervisor/file_calls.h"

namespace tenure::sim::supervisor {
namespace {

// Linux's usual range of ports for clients.
constexpr int kFirstEphemeralPort = 32768;
constexpr int kEphemeralPorts = 28232;

using Connector = int (*)(int, const sockaddr*, socklen_t);

// Calls bind or connect with a name in the abstract namespace, which leaves no
// file behind. Returns zero or a negative errno.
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
  const int cause = errno == EAGAIN ? ECONNREFUSED : errno;
  if (fcntl(fd, F_SETFL, flags) != 0) return -1;
  errno = cause;
  return result;
}

// One of the program's descriptors.
class Socket {
 public:
  Socket(Call& call, int theirs) : call_(call), fd_(call.Duplicate(theirs)) {
    if (fd_.valid()) {
      call.Check(fstat(fd_.get(), &file_) == 0, "look at a program's socket");
    }
  }

  int fd() const { return fd_.get(); }
  bool IsSocket() const { return S_ISSOCK(file_.st_mode); }
  bool IsTcp() const {
    return IsSocket() && call_.machine.tcp_sockets.contains(file_.st_ino);
  }
  int family() const { return call_.machine.tcp_sockets.at(file_.st_ino); }
  void PassForTcp(int family) const {
    call_.machine.tcp_sockets[file_.st_ino] = family;
  }

  // Zero means any. That fails with EINVAL if it has a port already.
  long Bind(int port) const {
    Machine& machine = call_.machine;
    if (port != 0) return WithName(bind, fd(), machine, absl::StrCat(port));
    long result = -EADDRINUSE;
    for (int i = 0; i < kEphemeralPorts && result == -EADDRINUSE; ++i) {
      result =
          Bind(kFirstEphemeralPort + machine.ports_given % kEphemeralPorts);
      if (result != -EINVAL) ++machine.ports_given;
    }
    return result;
  }

  // As `function` would, which is getsockname or getpeername.
  long WriteAddress(int (*function)(int, sockaddr*, socklen_t*), Address to,
                    Address size_at) const {
    sockaddr_un name{};
    socklen_t size = sizeof name;
    if (function(fd(), reinterpret_cast<sockaddr*>(&name), &size) != 0) {
      return -errno;
    }
    const uint16_t port = htons(
        std::atoi(name.sun_path + 1 + call_.machine.socket_prefix.size()));
    const auto write = [&](const auto& address) {
      const size_t room = call_.Read<socklen_t>(size_at);
      call_.WriteBytes(to, &address, std::min(sizeof address, room));
      call_.Write(size_at, socklen_t{sizeof address});
    };
    if (family() == AF_INET) {
      write(sockaddr_in{AF_INET, port, {htonl(INADDR_LOOPBACK)}});
    } else {
      sockaddr_in6 address{AF_INET6, port};
      inet_pton(AF_INET6, "::ffff:127.0.0.1", &address.sin6_addr);
      write(address);
    }
    return 0;
  }

 private:
  Call& call_;
  os::Fd fd_;
  struct stat file_{};
};

// The address of a bind or a connect.
template <typename T>
T ReadAddress(Call& call) {
  T address{};
  call.ReadBytes(call.Argument(1), &address,
                 std::min<size_t>(sizeof address, call.Int(2)));
  return address;
}

int PortOf(Call& call) {
  return ntohs(ReadAddress<sockaddr_in>(call).sin_port);
}

std::string HostOf(Call& call) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  const auto four = ReadAddress<sockaddr_in>(call);
  const auto six = ReadAddress<sockaddr_in6>(call);
  if (four.sin_family == AF_INET) {
    inet_ntop(AF_INET, &four.sin_addr, text.data(), text.size());
  } else if (IN6_IS_ADDR_V4MAPPED(&six.sin6_addr)) {
    inet_ntop(AF_INET, &six.sin6_addr.s6_addr32[3], text.data(), text.size());
  } else {
    inet_ntop(AF_INET6, &six.sin6_addr, text.data(), text.size());
  }
  return text.data();
}

bool IsLocal(const std::string& host) {
  return host.starts_with("127.") || host == "0.0.0.0" || host == "::1" ||
         host == "::";
}

// The file of a Unix socket, as the supervisor can reach it. Empty for a name
// in the abstract namespace.
std::string FileOf(Call& call) {
  const auto address = ReadAddress<sockaddr_un>(call);
  const std::string path(address.sun_path,
                         strnlen(address.sun_path, sizeof address.sun_path));
  if (path.empty()) return "";
  return absl::StrCat("/proc/", call.thread.tracee.tid(),
                      path.starts_with('/') ? "/root" : "/cwd/", path);
}

std::string AbstractNameOf(Call& call) {
  const auto address = ReadAddress<sockaddr_un>(call);
  return absl::StrFormat("unix-%x",
                         HashName({address.sun_path, sizeof address.sun_path}));
}

Action CreateSocket(Call& call) {
  constexpr int kTypeBits = 0xf;
  const int family = call.Int(0);
  const int type = call.Int(1) & kTypeBits;
  if (family == AF_UNIX) return kPass;
  // The C library tries netlink for each name that it looks up, and does
  // without.
  if (family != AF_INET && family != AF_INET6) return Answer(-EAFNOSUPPORT);
  if (type != SOCK_STREAM) return call.Unsupported("UDP or DNS", EAFNOSUPPORT);
  const long fd = call.RunInstead({SYS_socket, {AF_UNIX, call.Argument(1)}});
  if (fd >= 0) Socket(call, static_cast<int>(fd)).PassForTcp(family);
  return Answer(fd);
}

Action Bind(Call& call) {
  const Socket socket(call, call.Int(0));
  if (!socket.IsSocket()) return kPass;
  if (socket.IsTcp()) return Answer(socket.Bind(PortOf(call)));
  const std::string path = FileOf(call);
  if (path.empty()) {
    return Answer(
        WithName(bind, socket.fd(), call.machine, AbstractNameOf(call)));
  }
  const long result = call.RunInstead(call.syscall);
  if (struct stat file{}; result == 0 && stat(path.c_str(), &file) == 0) {
    call.machine.socket_files.insert({file.st_dev, file.st_ino});
  }
  return Answer(result);
}

Action ConnectUnix(Call& call, const Socket& socket) {
  const std::string path = FileOf(call);
  if (path.empty()) {
    return Answer(WithName(ConnectWithoutBlocking, socket.fd(), call.machine,
                           AbstractNameOf(call)));
  }
  // The same answer whether or not the real machine has such a socket.
  struct stat file{};
  const bool is_own =
      stat(path.c_str(), &file) == 0 &&
      call.machine.socket_files.contains({file.st_dev, file.st_ino});
  return is_own ? kPass : Answer(-ENOENT);
}

Action Connect(Call& call) {
  const Socket socket(call, call.Int(0));
  if (!socket.IsSocket()) return kPass;
  if (!socket.IsTcp()) return ConnectUnix(call, socket);
  if (const std::string host = HostOf(call); !IsLocal(host)) {
    return call.Unsupported(
        absl::StrCat("a connection to ", host, " port ", PortOf(call)),
        ENETUNREACH);
  }
  socket.Bind(0);
  return Answer(WithName(ConnectWithoutBlocking, socket.fd(), call.machine,
                         absl::StrCat(PortOf(call))));
}

Action Listen(Call& call) {
  if (const Socket socket(call, call.Int(0)); socket.IsTcp()) socket.Bind(0);
  return kPass;
}

Action Accept(Call& call) {
  const Action action = AwaitInput(call);
  if (action.kind != Action::Kind::kPass) return action;
  const Socket listener(call, call.Int(0));
  if (!listener.IsTcp()) return kPass;
  const long fd = call.RunInstead(call.syscall.With(1, 0).With(2, 0));
  if (fd < 0) return Answer(fd);
  const Socket accepted(call, static_cast<int>(fd));
  accepted.PassForTcp(listener.family());
  if (call.Argument(1) != 0) {
    accepted.WriteAddress(getpeername, call.Argument(1), call.Argument(2));
  }
  return Answer(fd);
}

Action GetName(Call& call) {
  const Socket socket(call, call.Int(0));
  if (!socket.IsTcp()) return kPass;
  return Answer(socket.WriteAddress(
      call.syscall.number == SYS_getsockname ? getsockname : getpeername,
      call.Argument(1), call.Argument(2)));
}

// Those of TCP and IP mean nothing here.
bool IsTcpOption(Call& call) {
  return (call.Int(1) != SOL_SOCKET || call.Int(2) == SO_REUSEPORT) &&
         Socket(call, call.Int(0)).IsTcp();
}

Action SetOption(Call& call) { return IsTcpOption(call) ? Answer(0) : kPass; }

Action GetOption(Call& call) {
  constexpr socklen_t kMaxBytes = 1024;
  if (!IsTcpOption(call)) return kPass;
  const std::string zeros(
      std::min(call.Read<socklen_t>(call.Argument(4)), kMaxBytes), '\0');
  call.WriteBytes(call.Argument(3), zeros.data(), zeros.size());
  return Answer(0);
}

}  // namespace

absl::StatusOr<os::Fd> ListenOnPort(const Machine& machine, int port) {
  os::Fd fd(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!fd.valid() ||
      WithName(bind, fd.get(), machine, absl::StrCat(port)) != 0 ||
      listen(fd.get(), SOMAXCONN) != 0) {
    return absl::UnavailableError("cannot listen for a program: " +
                                  os::ErrnoText(errno));
  }
  return fd;
}

std::vector<Trap> SocketCalls() {
  return {{SYS_socket, CreateSocket},  {SYS_bind, Bind},
          {SYS_connect, Connect},      {SYS_listen, Listen},
          {SYS_accept, Accept},        {SYS_accept4, Accept},
          {SYS_getsockname, GetName},  {SYS_getpeername, GetName},
          {SYS_setsockopt, SetOption}, {SYS_getsockopt, GetOption}};
}

}  // namespace tenure::sim::supervisor
