#include "tests/lib/kube/mock_proxy.h"

#include <openssl/ssl.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <memory>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace tenure::testing {
namespace {

// Larger than a TLS record, so that a read leaves nothing that poll would miss.
constexpr int kBufferSize = 1 << 15;

// Empty at the end of the stream.
std::string Read(BIO* stream, int limit) {
  std::string bytes(limit, '\0');
  const int count = BIO_read(stream, bytes.data(), limit);
  bytes.resize(count > 0 ? count : 0);
  return bytes;
}

int ReadByte(BIO* stream) {
  return static_cast<unsigned char>(Read(stream, 1)[0]);
}

bool Write(BIO* stream, const std::string& bytes) {
  return BIO_write(stream, bytes.data(), static_cast<int>(bytes.size())) > 0;
}

std::string AcceptConnect(BIO* stream) {
  std::string head;
  while (!absl::EndsWith(head, "\r\n\r\n")) {
    const std::string byte = Read(stream, 1);
    if (byte.empty()) return "";
    head += byte;
  }
  Write(stream, "HTTP/1.1 200 OK\r\n\r\n");
  return head;
}

// RFC 1928, with no authentication. Empty unless the client sends a name.
std::string AcceptSocks(BIO* stream) {
  constexpr int kDomainName = 3;
  ReadByte(stream);                // The version.
  Read(stream, ReadByte(stream));  // The methods.
  Write(stream, {5, 0});
  Read(stream, 3);  // The version, the command and a reserved byte.
  if (ReadByte(stream) != kDomainName) return "";
  std::string name = Read(stream, ReadByte(stream));
  Read(stream, 2);  // The port.
  Write(stream, {5, 0, 0, 1, 0, 0, 0, 0, 0, 0});
  return name;
}

}  // namespace

MockProxy::MockProxy(std::string scheme, int upstream_port,
                     const Certificate& certificate, bool wants_certificate)
    : scheme_(std::move(scheme)),
      upstream_port_(upstream_port),
      context_(NewServerContext(certificate)) {
  if (wants_certificate) {
    SSL_CTX_set_verify(context_,
                       SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT,
                       [](int, X509_STORE_CTX*) { return 1; });
  }
  thread_ = std::thread([this] {
    // OpenSSL's writes raise SIGPIPE.
    os::BlockAllSignals();
    while (!stopping_) {
      const os::Fd client(
          accept4(listener_.socket.get(), nullptr, nullptr, SOCK_CLOEXEC));
      Serve(client.get());
    }
  });
}

MockProxy::~MockProxy() {
  stopping_ = true;
  ConnectToLoopback(listener_.port);
  thread_.join();
  SSL_CTX_free(context_);
}

std::string MockProxy::Url(const std::string& credentials) const {
  return absl::StrCat(scheme_, "://", credentials,
                      "127.0.0.1:", listener_.port);
}

std::string MockProxy::asked() const {
  const std::lock_guard lock(mutex_);
  return asked_;
}

void MockProxy::Serve(int client) {
  using Stream = std::unique_ptr<BIO, decltype(&BIO_free_all)>;
  BIO* raw = BIO_new_socket(client, BIO_NOCLOSE);
  const Stream near(
      scheme_ == "https" ? BIO_push(BIO_new_ssl(context_, 0), raw) : raw,
      BIO_free_all);
  const std::string asked =
      scheme_ == "socks5" ? AcceptSocks(near.get()) : AcceptConnect(near.get());
  if (asked.empty()) return;
  {
    const std::lock_guard lock(mutex_);
    asked_ = asked;
  }
  const os::Fd upstream = ConnectToLoopback(upstream_port_);
  const Stream far(BIO_new_socket(upstream.get(), BIO_NOCLOSE), BIO_free_all);
  while (true) {
    std::array<pollfd, 2> fds = {{{client, POLLIN}, {upstream.get(), POLLIN}}};
    poll(fds.data(), fds.size(), -1);
    const bool outward = fds[0].revents != 0;
    const std::string bytes = Read((outward ? near : far).get(), kBufferSize);
    if (bytes.empty() || !Write((outward ? far : near).get(), bytes)) return;
  }
}

}  // namespace tenure::testing
