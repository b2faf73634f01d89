#include "tools/live/connection.h"

#include <arpa/inet.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <string>
#include <utility>

#include "absl/status/status.h"

namespace tenure::live {
namespace {

constexpr char kTlsHandshake = 0x16;
constexpr int kFlags = SOCK_NONBLOCK | SOCK_CLOEXEC;

}  // namespace

absl::StatusOr<Listener> ListenOnLoopback() {
  kube::Fd fd(socket(AF_INET, SOCK_STREAM | kFlags, 0));
  sockaddr_in address{.sin_family = AF_INET,
                      .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (!fd.valid() || bind(fd.get(), generic, size) != 0 ||
      listen(fd.get(), SOMAXCONN) != 0 ||
      getsockname(fd.get(), generic, &size) != 0) {
    return absl::UnavailableError("cannot listen on 127.0.0.1: " +
                                  kube::ErrnoText(errno));
  }
  return Listener{std::move(fd), ntohs(address.sin_port)};
}

absl::StatusOr<kube::Fd> Accept(const Listener& listener) {
  kube::Fd fd(accept4(listener.socket.get(), nullptr, nullptr, kFlags));
  if (fd.valid()) {
    const int on = 1;
    setsockopt(fd.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  } else if (errno != EAGAIN && errno != ECONNABORTED) {
    return absl::UnavailableError("cannot accept a connection: " +
                                  kube::ErrnoText(errno));
  }
  return fd;
}

void Connection::Read() {
  if (closed()) return;
  std::array<char, 65536> buffer;
  const ssize_t size = recv(socket_.get(), buffer.data(), buffer.size(), 0);
  if (size < 0 && errno == EAGAIN) return;
  if (size <= 0) return socket_.Close();
  if (!tls_ && !http_ && buffer[0] == kTlsHandshake) tls_.emplace(identity_);
  std::string text(buffer.data(), size);
  if (tls_) text = tls_->Decrypt(text);
  if (text.empty()) return;
  if (!http_) {
    http_ = tls_ && tls_->ChoseHttp2() ? NewHttp2Codec() : NewHttp1Codec();
  }
  http_->Receive(text);
}

void Connection::Write(bool silenced) {
  if (closed()) return;
  const std::string text = http_ ? http_->TakeOutput() : "";
  unsent_ += tls_ ? tls_->Encrypt(text) : text;
  socket_full_ = false;
  if (unsent_.size() > kMostUnsentBytes) return socket_.Close();
  if (silenced) return;
  if (!unsent_.empty()) {
    const ssize_t sent =
        send(socket_.get(), unsent_.data(), unsent_.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EAGAIN) return socket_.Close();
    if (sent > 0) unsent_.erase(0, sent);
  }
  socket_full_ = !unsent_.empty();
  const bool finished =
      (tls_ && tls_->finished()) || (http_ && http_->finished());
  if (finished && !socket_full_) socket_.Close();
}

pollfd Connection::ToPoll() const {
  return {socket_.get(),
          static_cast<short>(socket_full_ ? POLLIN | POLLOUT : POLLIN)};
}

}  // namespace tenure::live
