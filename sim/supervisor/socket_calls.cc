// Loopback TCP holds data back on real timers, so a program's TCP socket is
// really a Unix one, whose name is made of its machine and its port. That also
// leaves it no way to reach anything outside the run.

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
#include <cstring>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "sim/supervisor/call.h"
#include "sim/supervisor/dial.h"
#include "sim/supervisor/file_calls.h"
#include "sim/supervisor/pending_signals.h"
#include "sim/supervisor/socket_names.h"

namespace tenure::sim::supervisor {
namespace {

// Linux's usual range of ports for clients.
constexpr int kFirstEphemeralPort = 32768;
constexpr int kEphemeralPorts = 28232;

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
  ino_t inode() const { return file_.st_ino; }
  TcpSocket& tcp() const { return call_.machine.tcp_sockets.at(inode()); }
  void PassForTcp(int family) const {
    call_.machine.tcp_sockets[inode()] = {family};
  }

  // Port zero means any. That fails with EINVAL if it has a port already.
  long Bind(Endpoint at) const {
    Machine& machine = call_.machine;
    if (at.port != 0) return BindAs(fd(), machine, at.Name());
    long result = -EADDRINUSE;
    for (int i = 0; i < kEphemeralPorts && result == -EADDRINUSE; ++i) {
      at.port = kFirstEphemeralPort + machine.ports_given % kEphemeralPorts;
      result = Bind(at);
      if (result != -EINVAL) ++machine.ports_given;
    }
    return result;
  }

  // As `function` would, which is getsockname or getpeername.
  long WriteAddress(NameReader function, Address to, Address size_at) const {
    std::optional<Endpoint> at = ReadEndpoint(function, fd(), call_.machine);
    if (!at) return -errno;
    // It listened on any address, and was reached at its machine's.
    if (const auto peer = ReadEndpoint(getpeername, fd(), call_.machine);
        !at->machine && peer && peer->machine) {
      at->machine = call_.machine.index;
    }
    const uint16_t port = htons(at->port);
    const std::string host =
        at->machine ? AddressOf(*at->machine) : "127.0.0.1";
    const auto write = [&](const auto& address) {
      const size_t room = call_.Read<socklen_t>(size_at);
      call_.WriteBytes(to, &address, std::min(sizeof address, room));
      call_.Write(size_at, socklen_t{sizeof address});
    };
    if (tcp().family == AF_INET) {
      sockaddr_in address{AF_INET, port};
      inet_pton(AF_INET, host.c_str(), &address.sin_addr);
      write(address);
    } else {
      sockaddr_in6 address{AF_INET6, port};
      inet_pton(AF_INET6, ("::ffff:" + host).c_str(), &address.sin6_addr);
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

Endpoint EndpointOf(Call& call) {
  Endpoint at{PortOf(call)};
  const std::string host = HostOf(call);
  absl::string_view rest = host;
  if (int number = 0; call.machine.networked &&
                      absl::ConsumePrefix(&rest, kNetworkPrefix) &&
                      absl::SimpleAtoi(rest, &number) && number > 0) {
    at.machine = number - 1;
  }
  return at;
}

bool IsOnAnotherMachine(const Call& call, const Endpoint& at) {
  return at.machine.value_or(call.machine.index) != call.machine.index;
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
  if (type != SOCK_STREAM) {
    return call.Unsupported(
        call.machine.networked
            ? "UDP or DNS (for a host's name, write $(ADDRESS_NAME))"
            : "UDP or DNS",
        EAFNOSUPPORT);
  }
  const long fd = call.RunInstead({SYS_socket, {AF_UNIX, call.Argument(1)}});
  if (fd >= 0) Socket(call, static_cast<int>(fd)).PassForTcp(family);
  return Answer(fd);
}

Action Bind(Call& call) {
  const Socket socket(call, call.Int(0));
  if (!socket.IsSocket()) return kPass;
  if (socket.IsTcp()) {
    const Endpoint at = EndpointOf(call);
    return Answer(IsOnAnotherMachine(call, at) ? -EADDRNOTAVAIL
                                               : socket.Bind(at));
  }
  const std::string path = FileOf(call);
  if (path.empty()) {
    return Answer(BindAs(socket.fd(), call.machine, AbstractNameOf(call)));
  }
  const long result = call.RunInstead(call.syscall);
  if (struct stat file{}; result == 0 && stat(path.c_str(), &file) == 0) {
    call.machine.socket_files.insert({file.st_dev, file.st_ino});
  }
  return Answer(result);
}

// Within one machine nothing tries again when a backlog is full.
Action AnswerLocalConnect(long result) {
  return Answer(result == -EAGAIN ? -ECONNREFUSED : result);
}

Action ConnectUnix(Call& call, const Socket& socket) {
  const std::string path = FileOf(call);
  if (path.empty()) {
    return AnswerLocalConnect(
        ConnectTo(socket.fd(), call.machine, AbstractNameOf(call)));
  }
  // The same answer whether or not the real machine has such a socket.
  struct stat file{};
  const bool is_own =
      stat(path.c_str(), &file) == 0 &&
      call.machine.socket_files.contains({file.st_dev, file.st_ino});
  return is_own ? kPass : Answer(-ENOENT);
}

// Returns the error of a refused dial, once.
int TakeDialError(const Socket& socket) {
  if (socket.tcp().state != TcpSocket::State::kRefused) return 0;
  socket.tcp().state = TcpSocket::State::kFailed;
  // The kernel has one of its own, which says that the connection was reset.
  int ignored = 0;
  socklen_t size = sizeof ignored;
  getsockopt(socket.fd(), SOL_SOCKET, SO_ERROR, &ignored, &size);
  return ECONNREFUSED;
}

Action ConnectToMachine(Call& call, const Socket& socket, const Endpoint& to) {
  using State = TcpSocket::State;
  if (socket.tcp().state == State::kFailed) {
    return call.Unsupported("connect on a socket that has been refused",
                            ECONNREFUSED);
  }
  const bool is_new = socket.tcp().state == State::kLocal;
  if (is_new) {
    socket.Bind({0, call.machine.index});
    const long result =
        StartDial(call.machine, socket.fd(), socket.inode(), to);
    if (result < 0) return Answer(result);
  }
  if (const int error = TakeDialError(socket)) return Answer(-error);
  if (socket.tcp().state == State::kConnected) {
    return Answer(call.first ? -EISCONN : 0);
  }
  if ((fcntl(socket.fd(), F_GETFL) & O_NONBLOCK) != 0) {
    return Answer(is_new ? -EINPROGRESS : -EALREADY);
  }
  if (call.first) WatchIfBlocking(call, POLLOUT);
  if (call.TimedOut()) return Answer(-EINPROGRESS);
  return IsInterrupted(call) ? Answer(-EINTR) : kHold;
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
  const Endpoint to = EndpointOf(call);
  if (IsOnAnotherMachine(call, to)) return ConnectToMachine(call, socket, to);
  socket.Bind({0, to.machine});
  return AnswerLocalConnect(ConnectToListener(socket.fd(), call.machine, to));
}

Action Listen(Call& call) {
  if (const Socket socket(call, call.Int(0)); socket.IsTcp()) socket.Bind({});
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
  accepted.PassForTcp(listener.tcp().family);
  if (call.Argument(1) != 0) {
    accepted.WriteAddress(getpeername, call.Argument(1), call.Argument(2));
  }
  return Answer(fd);
}

Action GetName(Call& call) {
  const Socket socket(call, call.Int(0));
  if (!socket.IsTcp()) return kPass;
  const bool of_peer = call.syscall.number == SYS_getpeername;
  const TcpSocket::State state = socket.tcp().state;
  if (of_peer && state != TcpSocket::State::kLocal &&
      state != TcpSocket::State::kConnected) {
    return Answer(-ENOTCONN);
  }
  return Answer(socket.WriteAddress(of_peer ? getpeername : getsockname,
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
  if (call.Int(1) == SOL_SOCKET && call.Int(2) == SO_ERROR) {
    const Socket socket(call, call.Int(0));
    const int error = socket.IsTcp() ? TakeDialError(socket) : 0;
    if (error == 0) return kPass;
    call.Write(call.Argument(3), error);
    call.Write(call.Argument(4), socklen_t{sizeof error});
    return Answer(0);
  }
  if (!IsTcpOption(call)) return kPass;
  const std::string zeros(
      std::min(call.Read<socklen_t>(call.Argument(4)), kMaxBytes), '\0');
  call.WriteBytes(call.Argument(3), zeros.data(), zeros.size());
  return Answer(0);
}

}  // namespace

std::vector<Trap> SocketCalls() {
  return {{SYS_socket, CreateSocket},  {SYS_bind, Bind},
          {SYS_connect, Connect},      {SYS_listen, Listen},
          {SYS_accept, Accept},        {SYS_accept4, Accept},
          {SYS_getsockname, GetName},  {SYS_getpeername, GetName},
          {SYS_setsockopt, SetOption}, {SYS_getsockopt, GetOption}};
}

}  // namespace tenure::sim::supervisor
