#include "model/hosts/api_port.h"

#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <string>
#include <string_view>

#include "lib/os/status_macros.h"

namespace tenure::model {
namespace {

constexpr size_t kMaxConnections = 128;
constexpr int kSocketFlags = SOCK_NONBLOCK | SOCK_CLOEXEC;
constexpr size_t kReadBytes = 65536;

bool PeerHasClosed(const os::Fd& socket) {
  pollfd state{socket.get(), POLLRDHUP};
  return poll(&state, 1, 0) > 0;
}

void Discard(const os::Fd& socket, size_t bytes) {
  std::array<char, kReadBytes> buffer;
  if (bytes > 0) recv(socket.get(), buffer.data(), bytes, 0);
}

}  // namespace

absl::Status ApiPort::IssueToken() {
  TENURE_ASSIGN_OR_RETURN(const std::string token, credentials_.IssueToken());
  frontend_.SetToken(token);
  return absl::OkStatus();
}

void ApiPort::AddToPoll(std::vector<pollfd>& fds) const {
  if (sockets_.size() < kMaxConnections) {
    fds.push_back({listener_.get(), POLLIN});
  }
  for (const auto& [id, socket] : sockets_) {
    const int input = socket.peeked > 0 ? POLLRDHUP : POLLIN;
    fds.push_back({socket.fd.get(),
                   static_cast<short>(socket.full ? input | POLLOUT : input)});
  }
}

absl::Status ApiPort::Accept() {
  while (sockets_.size() < kMaxConnections) {
    os::Fd fd(accept4(listener_.get(), nullptr, nullptr, kSocketFlags));
    if (!fd.valid()) {
      if (errno == EAGAIN || errno == ECONNABORTED) break;
      return absl::UnavailableError("cannot accept a connection: " +
                                    os::ErrnoText(errno));
    }
    sockets_[frontend_.Open()].fd = std::move(fd);
  }
  return absl::OkStatus();
}

absl::Status ApiPort::Read() {
  TENURE_RETURN_IF_ERROR(Accept());
  std::array<char, kReadBytes> buffer;
  for (auto& [id, socket] : sockets_) {
    if (socket.peeked > 0) {
      if (PeerHasClosed(socket.fd)) socket.fd.Close();
      continue;
    }
    const ssize_t size =
        recv(socket.fd.get(), buffer.data(), buffer.size(), MSG_PEEK);
    if (size > 0) {
      socket.peeked = size;
      frontend_.Receive(id, {buffer.data(), socket.peeked});
    } else if (size == 0 || errno != EAGAIN) {
      socket.fd.Close();
    }
  }
  return absl::OkStatus();
}

absl::Status ApiPort::Write() {
  const bool expired = !process_.network().HasValidToken(process_.index());
  if (expired && !token_expired_) {
    TENURE_RETURN_IF_ERROR(IssueToken());
  }
  token_expired_ = expired;
  for (auto& entry : sockets_) {
    Socket& socket = entry.second;
    socket.full = false;
    const auto send_some = [&socket](std::string_view bytes) -> size_t {
      const ssize_t sent =
          send(socket.fd.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
      if (sent < 0 && errno != EAGAIN) socket.fd.Close();
      socket.full = std::cmp_less(sent, bytes.size());
      return std::max<ssize_t>(sent, 0);
    };
    const bool open =
        socket.fd.valid() && frontend_.Transmit(entry.first, send_some);
    if (socket.fd.valid() && !frontend_.MayReset(entry.first)) {
      Discard(socket.fd, std::exchange(socket.peeked, 0));
    }
    if (!open) socket.fd.Close();
    if (!socket.fd.valid()) frontend_.Close(entry.first);
  }
  std::erase_if(sockets_,
                [](const auto& entry) { return !entry.second.fd.valid(); });
  return absl::OkStatus();
}

}  // namespace tenure::model
