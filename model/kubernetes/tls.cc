// For RAND_set_rand_method, the one way to replace every draw.
#define OPENSSL_SUPPRESS_DEPRECATED

#include "model/kubernetes/tls.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <array>
#include <utility>

#include "absl/status/status.h"
#include "sim/chooser.h"

namespace tenure::model {
namespace {

template <typename Object, typename Result>
auto Own(Object* object, Result (*free)(Object*)) {
  return std::unique_ptr<Object, Result (*)(Object*)>(object, free);
}

std::string Drain(BIO* memory) {
  std::string bytes(BIO_ctrl_pending(memory), '\0');
  BIO_read(memory, bytes.data(), static_cast<int>(bytes.size()));
  return bytes;
}

bool AddExtension(X509* certificate, int kind, const char* value) {
  X509V3_CTX context{};
  X509V3_set_ctx(&context, certificate, certificate, nullptr, nullptr, 0);
  const auto extension = Own(
      X509V3_EXT_conf_nid(nullptr, &context, kind, value), X509_EXTENSION_free);
  return extension && X509_add_ext(certificate, extension.get(), -1) == 1;
}

// It is valid on any date that a clock fault can give its client.
bool SelfSign(X509* certificate, EVP_PKEY* key) {
  X509_NAME* name = X509_get_subject_name(certificate);
  return X509_set_version(certificate, X509_VERSION_3) == 1 &&
         ASN1_INTEGER_set(X509_get_serialNumber(certificate), 1) == 1 &&
         ASN1_TIME_set_string_X509(X509_getm_notBefore(certificate),
                                   "19700101000000Z") == 1 &&
         ASN1_TIME_set_string_X509(X509_getm_notAfter(certificate),
                                   "99991231235959Z") == 1 &&
         X509_NAME_add_entry_by_txt(
             name, "CN", MBSTRING_ASC,
             reinterpret_cast<const unsigned char*>("tenure live"), -1, -1,
             0) == 1 &&
         X509_set_issuer_name(certificate, name) == 1 &&
         X509_set_pubkey(certificate, key) == 1 &&
         AddExtension(certificate, NID_subject_alt_name,
                      "IP:127.0.0.1,DNS:localhost") &&
         X509_sign(certificate, key, EVP_sha256()) > 0;
}

int ChooseProtocol(SSL* /*ssl*/, const unsigned char** chosen,
                   unsigned char* chosen_size, const unsigned char* offered,
                   unsigned int offered_size, void* /*data*/) {
  static constexpr unsigned char kOurs[] = "\x02h2\x08http/1.1";
  return SSL_select_next_proto(const_cast<unsigned char**>(chosen), chosen_size,
                               kOurs, sizeof kOurs - 1, offered,
                               offered_size) == OPENSSL_NPN_NEGOTIATED
             ? SSL_TLSEXT_ERR_OK
             : SSL_TLSEXT_ERR_NOACK;
}

}  // namespace

absl::StatusOr<TlsIdentity> NewTlsIdentity() {
  const auto key =
      Own(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"), EVP_PKEY_free);
  const auto certificate = Own(X509_new(), X509_free);
  const auto pem = Own(BIO_new(BIO_s_mem()), BIO_free);
  auto context = Own(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  if (!key || !certificate || !pem || !context ||
      !SelfSign(certificate.get(), key.get()) ||
      PEM_write_bio_X509(pem.get(), certificate.get()) != 1 ||
      SSL_CTX_use_certificate(context.get(), certificate.get()) != 1 ||
      SSL_CTX_use_PrivateKey(context.get(), key.get()) != 1) {
    std::array<char, 256> cause{};
    ERR_error_string_n(ERR_get_error(), cause.data(), cause.size());
    return absl::InternalError(std::string("cannot make a certificate: ") +
                               cause.data());
  }
  SSL_CTX_set_alpn_select_cb(context.get(), ChooseProtocol, nullptr);
  // A ticket would carry the real time.
  SSL_CTX_set_num_tickets(context.get(), 0);
  return TlsIdentity{std::move(context), Drain(pem.get())};
}

void SeedTls(uint64_t seed) {
  static uint64_t draws = 0;
  draws = sim::Mix(seed);
  static constexpr RAND_METHOD kSeeded = {
      .bytes =
          [](unsigned char* bytes, int size) {
            for (int i = 0; i < size; ++i) bytes[i] = sim::Mix(++draws);
            return 1;
          },
      .status = [] { return 1; }};
  RAND_set_rand_method(&kSeeded);
}

TlsStream::TlsStream(const TlsIdentity& identity)
    : ssl_(SSL_new(identity.context.get()), SSL_free) {
  SSL_set_bio(ssl_.get(), BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
  SSL_set_accept_state(ssl_.get());
}

std::string TlsStream::Decrypt(std::string_view bytes) {
  std::string text;
  if (finished_) return text;
  BIO_write(SSL_get_rbio(ssl_.get()), bytes.data(),
            static_cast<int>(bytes.size()));
  // SSL_get_error would take another connection's failure for this one's.
  ERR_clear_error();
  std::array<char, SSL3_RT_MAX_PLAIN_LENGTH> record;
  int size = 0;
  while ((size = SSL_read(ssl_.get(), record.data(), record.size())) > 0) {
    text.append(record.data(), size);
  }
  finished_ = SSL_get_error(ssl_.get(), size) != SSL_ERROR_WANT_READ;
  return text;
}

std::string TlsStream::Encrypt(std::string_view text) {
  if (!text.empty() && !finished_) {
    finished_ =
        SSL_write(ssl_.get(), text.data(), static_cast<int>(text.size())) <= 0;
  }
  return Drain(SSL_get_wbio(ssl_.get()));
}

bool TlsStream::ChoseHttp2() const {
  const unsigned char* name = nullptr;
  unsigned int size = 0;
  SSL_get0_alpn_selected(ssl_.get(), &name, &size);
  return std::string_view(reinterpret_cast<const char*>(name), size) == "h2";
}

}  // namespace tenure::model
