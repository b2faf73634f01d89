// A socket that a program opened to the server, with TLS and HTTP on top.

#ifndef TENURE_TOOLS_LIVE_CONNECTION_H_
#define TENURE_TOOLS_LIVE_CONNECTION_H_

#include <poll.h>

#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "lib/kube/posix.h"
#include "tools/live/http.h"
#include "tools/live/tls.h"

namespace tenure::live {

struct Listener {
  kube::Fd socket;
  int port = 0;
};

// On a free port of 127.0.0.1.
absl::StatusOr<Listener> ListenOnLoopback();

// The descriptor is not valid if nobody is waiting.
absl::StatusOr<kube::Fd> Accept(const Listener& listener);

// The client's first byte tells TLS from plain HTTP/1.1. Nothing blocks.
class Connection {
 public:
  Connection(kube::Fd socket, const TlsIdentity& identity)
      : socket_(std::move(socket)), identity_(identity) {}

  void Read();
  std::optional<Incoming> Next() {
    return http_ ? http_->Next() : std::nullopt;
  }
  // There is one once Next has returned a request.
  HttpCodec& http() { return *http_; }

  // While `silenced`, the client gets no byte and no close: TLS records,
  // handshakes and answers to pings all wait.
  void Write(bool silenced);

  pollfd ToPoll() const;
  bool closed() const { return !socket_.valid(); }

 private:
  kube::Fd socket_;
  const TlsIdentity& identity_;
  std::optional<TlsStream> tls_;
  std::unique_ptr<HttpCodec> http_;
  std::string unsent_;
  bool socket_full_ = false;
};

}  // namespace tenure::live

#endif  // TENURE_TOOLS_LIVE_CONNECTION_H_
