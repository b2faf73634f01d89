// The server's side of TLS, as bytes in and bytes out.

#ifndef TENURE_MODEL_KUBERNETES_TLS_H_
#define TENURE_MODEL_KUBERNETES_TLS_H_

#include <openssl/types.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace tenure::model {

struct TlsIdentity {
  std::shared_ptr<SSL_CTX> context;
  // Self-signed, for 127.0.0.1. Its key never leaves this process.
  std::string certificate_pem;
};

absl::StatusOr<TlsIdentity> NewTlsIdentity();

// From now on, all of this process's keys and handshakes follow from the seed,
// and so are no secret. A signature's length varies with them, and a client may
// do more or less for it.
void SeedTls(uint64_t seed);

class TlsStream {
 public:
  explicit TlsStream(const TlsIdentity& identity);

  std::string Decrypt(std::string_view bytes);
  // Also returns what the handshake has to say.
  std::string Encrypt(std::string_view text);

  // Known once Decrypt has returned text.
  bool ChoseHttp2() const;
  // The client said goodbye, or does not speak TLS.
  bool finished() const { return finished_; }

 private:
  std::unique_ptr<SSL, void (*)(SSL*)> ssl_;
  bool finished_ = false;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_KUBERNETES_TLS_H_
