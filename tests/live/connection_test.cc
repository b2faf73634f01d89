// Speaks TLS and HTTP to a Connection, byte by byte.

#include "model/kubernetes/connection.h"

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
#include "lib/os/posix.h"
#include "model/kubernetes/http_frontend.h"
#include "tests/support/scenarios.h"

namespace tenure::model {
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
    client_ = os::Fd(ends[0]);
    socket_ = os::Fd(ends[1]);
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

  bool Handshake() {
    for (int round = 0; round < 3; ++round) {
      if (SSL_connect(ssl_.get()) == 1) return true;
      ServerReads();
      ServerWrites();
    }
    return false;
  }

  void Send(const std::string& text) {
    const int size = static_cast<int>(text.size());
    ASSERT_EQ(ssl_ ? SSL_write(ssl_.get(), text.data(), size)
                   : send(client_.get(), text.data(), size, 0),
              size);
    ServerReads();
  }

  std::string Received() {
    ServerWrites();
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

  void ServerReads() {
    std::string bytes(1 << 16, 0);
    bytes.resize(std::max<ssize_t>(
        0, recv(socket_.get(), bytes.data(), bytes.size(), 0)));
    server_->Receive(bytes);
  }

  void ServerWrites() {
    ASSERT_TRUE(
        os::WriteAll(socket_.get(), std::exchange(server_->Output(), {})));
  }

  const TlsIdentity identity_ = *NewTlsIdentity();
  os::Fd client_;
  os::Fd socket_;
  std::optional<Connection> server_{identity_};
  std::unique_ptr<SSL, void (*)(SSL*)> ssl_{nullptr, SSL_free};
};

TEST_F(ConnectionTest, AnswersAPing) {
  BeginTls("h2");
  ASSERT_TRUE(Handshake());
  Send(Http2Preface() + Ping(false));
  EXPECT_THAT(Received(), HasSubstr(Ping(true)));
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
  const HttpRequest got = server_->Next().value().request;
  EXPECT_EQ(absl::StrCat(got.method, " ", got.target, " ", got.content_type,
                         " ", got.accept, " ", got.body),
            "PUT /a?b x/y z hello");
}

TEST_F(ConnectionTest, DoesNotKeepABodyOverTheLimit) {
  Send(absl::StrCat("PUT / HTTP/1.1\r\nContent-Length: ", kMaxBodyBytes + 1,
                    "\r\n\r\nx"));
  EXPECT_EQ(server_->Next().value().kind, Incoming::Kind::kTooLarge);
}

TEST_F(ConnectionTest, RefusesEndlessHeaders) {
  Send("GET / HTTP/1.1\r\nLong: ");
  for (int i = 0; i < 9; ++i) {
    Send(std::string(10'000, 'x'));
    ASSERT_FALSE(server_->Next());
  }
  EXPECT_THAT(Received(), StartsWith("HTTP/1.1 400 "));
  EXPECT_TRUE(server_->finished());
}

TEST_F(ConnectionTest, ClosesOnBrokenTls) {
  Send("\x16 this is no handshake");
  Received();
  EXPECT_TRUE(server_->finished());
}

TEST(HttpFrontend, APartitionKeepsBackEveryByteAndTheClose) {
  const Scenario scenario = Inline(
      R"(duration: "1m" candidate {} fault { at: "1s" for: "5s" partition {} })");
  const TlsIdentity tls = *NewTlsIdentity();
  Simulation simulation(scenario, 1, nullptr);
  simulation.AddModels();
  Gateway gateway(simulation.server(), tls, scenario.date);
  HttpFrontend frontend(gateway, *simulation.world().processes[0]);
  std::string received;
  const auto take = [&](std::string_view bytes) {
    return (received = bytes).size();
  };

  simulation.RunUntil(sim::Time(std::chrono::seconds(2)));
  const ConnectionId connection = frontend.Open();
  frontend.Receive(connection, "GET /healthz HTTP/1.0\r\n\r\n");
  EXPECT_TRUE(frontend.Transmit(connection, take));
  EXPECT_EQ(received, "");
  simulation.RunUntil(sim::Time(std::chrono::seconds(6)));
  EXPECT_FALSE(frontend.Transmit(connection, take));
  EXPECT_THAT(received, EndsWith("ok"));
}

}  // namespace
}  // namespace tenure::model
