// Speaks TLS and HTTP to a Connection, byte by byte.

#include "tools/live/connection.h"

#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#include <array>
#include <memory>
#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace tenure::live {
namespace {

using ::testing::AllOf;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::StartsWith;

std::string Frame(char type, char flags, char stream, const std::string& body) {
  const auto size = static_cast<char>(body.size());
  return std::string{0, 0, size, type, flags, 0, 0, 0, stream} + body;
}

std::string Ping(bool answer) {
  return Frame(6, answer ? 1 : 0, 0, "12345678");
}

std::string Http2Preface() {
  return "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + Frame(4, 0, 0, "");
}

class ConnectionTest : public ::testing::Test {
 protected:
  void SetUp() override {
    std::array<int, 2> ends{};
    ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()),
              0);
    client_ = kube::Fd(ends[0]);
    server_.emplace(kube::Fd(ends[1]), identity_);
  }

  // Trusts the server's certificate alone, and checks its address.
  void BeginTls(const std::string& protocol) {
    SSL_CTX* context = SSL_CTX_new(TLS_client_method());
    BIO* pem = BIO_new_mem_buf(identity_.certificate_pem.c_str(), -1);
    X509* authority = PEM_read_bio_X509(pem, nullptr, nullptr, nullptr);
    X509_STORE_add_cert(SSL_CTX_get_cert_store(context), authority);
    X509_free(authority);
    BIO_free(pem);
    ssl_.reset(SSL_new(context));
    SSL_CTX_free(context);
    SSL_set_verify(ssl_.get(), SSL_VERIFY_PEER, nullptr);
    X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl_.get()), "127.0.0.1");
    const std::string offer = static_cast<char>(protocol.size()) + protocol;
    SSL_set_alpn_protos(ssl_.get(),
                        reinterpret_cast<const unsigned char*>(offer.data()),
                        offer.size());
    SSL_set_fd(ssl_.get(), client_.get());
  }

  bool Handshake(bool silenced = false) {
    for (int round = 0; round < 3; ++round) {
      if (SSL_connect(ssl_.get()) == 1) return true;
      server_->Read();
      server_->Write(silenced);
    }
    return false;
  }

  void Send(const std::string& text) {
    const int size = static_cast<int>(text.size());
    ASSERT_EQ(ssl_ ? SSL_write(ssl_.get(), text.data(), size)
                   : send(client_.get(), text.data(), size, 0),
              size);
    server_->Read();
  }

  std::string Received() {
    server_->Write(false);
    std::string text;
    std::array<char, 4096> buffer{};
    while (true) {
      const ssize_t size =
          ssl_ ? SSL_read(ssl_.get(), buffer.data(), buffer.size())
               : recv(client_.get(), buffer.data(), buffer.size(), 0);
      if (size <= 0) return text;
      text.append(buffer.data(), size);
    }
  }

  // Not even the end of the stream.
  bool NothingOnTheWire() const {
    char byte = 0;
    return recv(client_.get(), &byte, 1, MSG_PEEK) < 0;
  }

  const TlsIdentity identity_ = *NewTlsIdentity();
  kube::Fd client_;
  std::optional<Connection> server_;
  std::unique_ptr<SSL, void (*)(SSL*)> ssl_{nullptr, SSL_free};
};

TEST_F(ConnectionTest, SilenceKeepsBackEvenTheAnswerToAPing) {
  BeginTls("h2");
  ASSERT_TRUE(Handshake());
  Send(Http2Preface() + Ping(false));
  EXPECT_THAT(Received(), HasSubstr(Ping(true)));

  Send(Ping(false));
  server_->Write(true);
  EXPECT_TRUE(NothingOnTheWire());
  // The TLS stream is still whole when the fault ends.
  EXPECT_EQ(Received(), Ping(true));
}

TEST_F(ConnectionTest, SilenceStallsAHandshake) {
  BeginTls("h2");
  EXPECT_FALSE(Handshake(true));
  EXPECT_TRUE(NothingOnTheWire());
  EXPECT_TRUE(Handshake());
}

TEST_F(ConnectionTest, SilenceKeepsBackAClose) {
  Send("GET / HTTP/1.1\r\n\r\n");
  server_->http().Abort(server_->Next().value().stream);
  server_->Write(true);
  EXPECT_TRUE(NothingOnTheWire());
  server_->Write(false);
  EXPECT_TRUE(server_->closed());
}

TEST_F(ConnectionTest, ReportsAnHttp2RequestAndItsCancellation) {
  BeginTls("h2");
  ASSERT_TRUE(Handshake());
  // GET, https, / and the host "x", in HPACK.
  Send(Http2Preface() + Frame(1, 5, 1, "\x82\x87\x84\x01\x01x"));
  const Incoming request = server_->Next().value();
  EXPECT_EQ(request.request.method + request.request.target, "GET/");
  server_->http().Respond(request.stream, {.body = "one", .streams = true});
  EXPECT_THAT(Received(), EndsWith(Frame(0, 0, 1, "one")));
  server_->http().Append(request.stream, "two", false);
  EXPECT_EQ(Received(), Frame(0, 0, 1, "two"));

  Send(Frame(3, 0, 1, {0, 0, 0, 8}));
  EXPECT_EQ(server_->Next().value().kind, Incoming::Kind::kCancellation);
  server_->http().Append(request.stream, "three", true);
  EXPECT_EQ(Received(), "");
}

TEST_F(ConnectionTest, AnswersPipelinedHttp1RequestsInTurnOverTls) {
  BeginTls("http/1.1");
  ASSERT_TRUE(Handshake());
  Send("GET /watch HTTP/1.1\r\n\r\nGET /next HTTP/1.1\r\n\r\n");
  const Incoming first = server_->Next().value();
  server_->http().Respond(first.stream, {.body = "event", .streams = true});
  EXPECT_FALSE(server_->Next());
  server_->http().Append(first.stream, "", true);
  EXPECT_THAT(Received(), AllOf(StartsWith("HTTP/1.1 200 OK\r\n"),
                                EndsWith("\r\n\r\n5\r\nevent\r\n0\r\n\r\n")));
  EXPECT_EQ(server_->Next().value().request.target, "/next");
}

TEST_F(ConnectionTest, ReadsARequestThatComesAByteAtATime) {
  const std::string bytes =
      "PUT /a?b HTTP/1.1\r\nCONTENT-type: x/y\r\nEmpty:\r\nAccept: z\r\n"
      "Transfer-Encoding: chunked\r\n\r\n2\r\nhe\r\n3\r\nllo\r\n0\r\n\r\n";
  for (const char byte : bytes) {
    ASSERT_FALSE(server_->Next());
    Send({byte});
  }
  const model::HttpRequest got = server_->Next().value().request;
  EXPECT_EQ(absl::StrCat(got.method, " ", got.target, " ", got.content_type,
                         " ", got.accept, " ", got.body),
            "PUT /a?b x/y z hello");
}

TEST_F(ConnectionTest, DoesNotKeepABodyOverTheLimit) {
  const std::string piece(kMostBodyBytes / 64, 'x');
  Send(absl::StrCat("PUT / HTTP/1.1\r\nContent-Length: ", piece.size() * 65,
                    "\r\n\r\n"));
  for (int i = 0; i < 65; ++i) {
    ASSERT_FALSE(server_->Next());
    Send(piece);
  }
  const Incoming got = server_->Next().value();
  EXPECT_EQ(got.kind, Incoming::Kind::kTooLarge);
  EXPECT_LE(got.request.body.size(), kMostBodyBytes);
}

TEST_F(ConnectionTest, RefusesEndlessHeaders) {
  Send("GET / HTTP/1.1\r\nLong: ");
  for (int i = 0; i < 9; ++i) {
    Send(std::string(10'000, 'x'));
    ASSERT_FALSE(server_->Next());
  }
  EXPECT_THAT(Received(), StartsWith("HTTP/1.1 400 "));
  EXPECT_TRUE(server_->closed());
}

TEST_F(ConnectionTest, ClosesOnBrokenTls) {
  Send("\x16 this is no handshake");
  Received();
  EXPECT_TRUE(server_->closed());
}

}  // namespace
}  // namespace tenure::live
