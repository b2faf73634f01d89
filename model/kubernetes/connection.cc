#include "model/kubernetes/connection.h"

namespace tenure::model {

void Connection::Receive(std::string_view bytes) {
  constexpr char kTlsHandshake = 0x16;
  if (!tls_ && !http_ && bytes.starts_with(kTlsHandshake)) {
    tls_.emplace(identity_);
  }
  const std::string text = tls_ ? tls_->Decrypt(bytes) : std::string(bytes);
  if (text.empty()) return;
  if (!http_) {
    http_ = tls_ && tls_->ChoseHttp2() ? NewHttp2Codec() : NewHttp1Codec();
  }
  http_->Receive(text);
}

std::string& Connection::Output() {
  const std::string text = http_ ? http_->TakeOutput() : "";
  return unsent_ += tls_ ? tls_->Encrypt(text) : text;
}

bool Connection::finished() const {
  return (tls_ && tls_->finished()) || (http_ && http_->finished());
}

}  // namespace tenure::model
