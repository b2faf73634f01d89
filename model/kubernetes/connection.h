// A connection to the server that carries bytes, with TLS and HTTP on top.

#ifndef TENURE_MODEL_KUBERNETES_CONNECTION_H_
#define TENURE_MODEL_KUBERNETES_CONNECTION_H_

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "model/kubernetes/http.h"
#include "model/kubernetes/tls.h"

namespace tenure::model {

// The client's first byte tells TLS from plain HTTP/1.1. It has no socket.
class Connection {
 public:
  explicit Connection(const TlsIdentity& identity) : identity_(identity) {}

  void Receive(std::string_view bytes);
  std::optional<Incoming> Next() {
    return http_ ? http_->Next() : std::nullopt;
  }
  // There is one once Next has returned a request.
  HttpCodec& http() { return *http_; }

  // The bytes that wait for the client. The caller erases those that it sends.
  std::string& Output();
  // The server has said all that it will.
  bool finished() const;
  bool may_reset() const { return http_ && http_->may_reset(); }
  bool overflowed() const { return unsent_.size() > kMaxUnsentBytes; }

 private:
  const TlsIdentity& identity_;
  std::optional<TlsStream> tls_;
  std::unique_ptr<HttpCodec> http_;
  std::string unsent_;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_KUBERNETES_CONNECTION_H_
