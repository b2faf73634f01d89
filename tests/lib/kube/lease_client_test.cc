// The client against a server that misbehaves.

#include "lib/kube/lease_client.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "lib/kube/config_source.h"
#include "tests/lib/kube/mock_server.h"
#include "tests/lib/kube/sandbox.h"

namespace tenure::kube {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using testing::Refusal;
using testing::Response;
using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace)

constexpr char kLease[] =
    R"({"kind":"Lease","metadata":{"name":"lock","resourceVersion":"7"}})";
constexpr char kPlugin[] =
    "exec: {apiVersion: client.authentication.k8s.io/v1, command: ./plugin, "
    "args: ['$(x) y'], env: [{name: WHO, value: me}], installHint: Get it.}";

class LeaseClientTest : public ::testing::Test {
 protected:
  absl::Status ConnectFrom(const ConfigSource& source) {
    const auto config = LoadClusterConfig(source);
    if (!config.ok()) return config.status();
    auto client = LeaseClient::Create(*config, {"shop", "lock"}, "me");
    if (!client.ok()) return client.status();
    client_ = *std::move(client);
    return absl::OkStatus();
  }
  absl::Status Connect(const std::string& kubeconfig) {
    return ConnectFrom({.kubeconfig = dir_.Write("config", kubeconfig)});
  }
  void SetUp() override { ASSERT_TRUE(Connect(server_.Kubeconfig()).ok()); }

  void Send(Request request) {
    request.id = id_ = Successor(id_);
    client_->Send(request);
  }

  // Nothing if `done` comes true first.
  std::optional<Arrival> Pump(const std::function<bool()>& done) {
    const MonoTime limit = os::MonoNow() + 20s;
    while (os::MonoNow() < limit && !done()) {
      if (auto arrival = client_->Next()) return arrival;
      std::vector<pollfd> fds;
      const MonoTime until = client_->PrepareToPoll(fds);
      poll(fds.data(), fds.size(),
           os::PollTimeout(std::min(until, os::MonoNow() + 20ms)));
      client_->Advance(fds);
    }
    return std::nullopt;
  }

  template <typename Kind>
  Kind Await() {
    return std::get<Kind>(Pump([] { return false; }).value());
  }

  Outcome Call(const Request& request = {}) {
    Send(request);
    return Await<Outcome>();
  }

  void AnswerWith(const std::string& bytes) {
    server_.SetScript([bytes](const auto&) { return bytes; });
  }

  void WritePlugin(const std::string& status) {
    dir_.Write("plugin",
               absl::StrCat("#!/bin/sh\ncd \"$(dirname \"$0\")\"\n"
                            "echo \"$1|$WHO|$KUBERNETES_EXEC_INFO\" >seen\n"
                            R"(echo '{"kind": "ExecCredential", "apiVersion":)"
                            R"("client.authentication.k8s.io/v1", "status": {)",
                            status, "}}'"));
  }

  ConnectionId NewConnection() const { return static_cast<ConnectionId>(id_); }
  std::string LastToken() { return server_.requests().back().token; }

  testing::TempDir dir_;
  testing::MockServer server_;
  std::unique_ptr<LeaseClient> client_;
  RequestId id_ = RequestId::kNone;
};

TEST_F(LeaseClientTest, CreatesReadsAndUpdates) {
  const Outcome missing = Call();
  EXPECT_EQ(missing.reply.status, http::kNotFound);
  EXPECT_TRUE(missing.problem.ok());
  const Holder me{client_->codec().identity(), Incarnation{0xabc}};
  const Reply created =
      Call({.verb = Verb::kCreate, .lease = {.spec = {.holder = me}}}).reply;
  EXPECT_EQ(server_.holder(), "me_0000000000000abc");
  EXPECT_EQ(created.lease.spec.holder, me);
  const Request update{.verb = Verb::kUpdate, .lease = created.lease};
  EXPECT_EQ(Call(update).reply.status, http::kOk);
  EXPECT_EQ(Call(update).reply.status, http::kConflict);
  EXPECT_EQ(server_.requests().back().path,
            "/apis/coordination.k8s.io/v1/namespaces/shop/leases/lock");
  EXPECT_EQ(LastToken(), "secret-token");
}

TEST_F(LeaseClientTest, EachConnectionIdIsOneConnectionAndCloseClosesIt) {
  for (const uint32_t id : {1, 2, 1}) Call({.connection = ConnectionId{id}});
  const auto requests = server_.requests();
  EXPECT_NE(requests[0].connection, requests[1].connection);
  EXPECT_EQ(requests[0].connection, requests[2].connection);
  // It would hold the sockets open if it had inherited them.
  const testing::Child child({"/bin/sleep", "100"}, dir_.Path("log"));
  AnswerWith("");
  Send({.connection = ConnectionId{1}});
  Pump([&] { return server_.requests().size() == 4; });
  client_->Close(ConnectionId{1});
  EXPECT_TRUE(
      testing::Eventually([&] { return server_.open_connections() == 1; }));
}

TEST_F(LeaseClientTest, NothingArrivesForACancelledRequest) {
  const std::string line =
      absl::StrCat(R"({"type":"ADDED","object":)", kLease, "}\n");
  AnswerWith(Response(200, line + line));
  Send({.verb = Verb::kWatch});
  client_->Cancel(Await<WatchEvent>().id);
  AnswerWith(Response(200, kLease));
  const Outcome next = Call({.connection = ConnectionId{2}});
  EXPECT_EQ(next.reply.id, id_);
}

TEST_F(LeaseClientTest, AnUnusableAnswerIsATransportError) {
  const std::string whole = Response(200, kLease);
  for (const auto& [bytes, cause] :
       std::vector<std::pair<std::string, std::string>>{
           {Response(200, "<html>"), "not a whole JSON object"},
           {Response(204, ""), "not a whole JSON object"},
           {whole.substr(0, whole.size() - 5), "5 bytes"},
           {Response(200, kLease + std::string(kMaxBodyBytes, ' ')), "4 MiB"},
           {Response(404, "<html>"), "not a Kubernetes API server"},
           {"nonsense\n", "cannot get the Lease shop/lock at https://127"}}) {
    AnswerWith(bytes);
    const Outcome outcome = Call({.connection = NewConnection()});
    EXPECT_EQ(outcome.reply.status, http::kTransportError) << cause;
    EXPECT_THAT(outcome.problem.ToString(), HasSubstr(cause));
  }
}

TEST_F(LeaseClientTest, PassesOnRetryAfter) {
  AnswerWith(Response(429, "Too many requests", "Retry-After: 3\r\n"));
  const Reply reply = Call().reply;
  EXPECT_EQ(reply.status, http::kTooManyRequests);
  EXPECT_EQ(reply.retry_after, 3s);
}

TEST_F(LeaseClientTest, DoesNotFollowARedirect) {
  AnswerWith(Response(307, "", "Location: /elsewhere\r\n"));
  EXPECT_EQ(Call().reply.status, 307);
  EXPECT_EQ(server_.requests().size(), 1);
}

TEST_F(LeaseClientTest, RefusalsSayWhatToFixAndHideTheToken) {
  AnswerWith(Refusal(401, "bad token secret-token\nforged line"));
  EXPECT_THAT(Call().problem.ToString(),
              AllOf(HasSubstr("Renew the token or certificate of context"),
                    Not(HasSubstr("secret-token")), Not(HasSubstr("\n"))));
  AnswerWith(Refusal(403, "forbidden"));
  EXPECT_THAT(Call().problem.ToString(), HasSubstr("Role in namespace shop"));
  AnswerWith(Refusal(404, "not found", "namespaces"));
  EXPECT_THAT(Call({.verb = Verb::kCreate}).problem.ToString(),
              HasSubstr("kubectl create namespace shop"));
}

TEST_F(LeaseClientTest, A403ThatNoRoleWouldMendGetsOtherAdvice) {
  for (const auto& [bytes, advice] :
       std::vector<std::pair<std::string, std::string>>{
           {Refusal(403,
                    "unable to create new content in namespace shop because it "
                    "is being terminated"),
            "The namespace shop is being deleted"},
           {Refusal(403, "exceeded quota: few"), "ResourceQuota"},
           {Refusal(403, "admission webhook \"x\" denied the request"),
            "Exempt the Lease"},
           {Refusal(403, "ValidatingAdmissionPolicy 'x' denied request"),
            "Exempt the Lease"},
           {Refusal(403, "User \"system:anonymous\" cannot create resource"),
            "saw no credentials"},
           {Response(403, "<html>"), "not an API server's"}}) {
    AnswerWith(bytes);
    const Outcome outcome =
        Call({.connection = NewConnection(), .verb = Verb::kCreate});
    EXPECT_TRUE(absl::IsPermissionDenied(outcome.problem));
    EXPECT_THAT(outcome.problem.ToString(),
                AllOf(HasSubstr(advice), Not(HasSubstr("Bind a Role"))));
  }
}

TEST_F(LeaseClientTest, AWatchEndsWithAReplyHoweverItEnds) {
  const std::string events =
      absl::StrCat(R"({"type":"BOOKMARK"})", "\n",
                   R"({"type":"DELETED","object":)", kLease, "}\n");
  for (const auto& [ending, status] : std::vector<std::pair<std::string, int>>{
           {"", http::kOk},
           {R"({"type":"ERROR","object":{"kind":"Status","code":410}})"
            "\n",
            http::kGone},
           {"{\"type\":", http::kTransportError},
           {"nonsense\n", http::kTransportError},
           {std::string(kMaxBodyBytes + 1, ' '), http::kTransportError}}) {
    AnswerWith(Response(200, events + ending));
    Send({.connection = NewConnection(), .verb = Verb::kWatch});
    EXPECT_TRUE(Await<WatchEvent>().deleted);
    const Reply reply = Await<Outcome>().reply;
    EXPECT_EQ(reply.id, id_);
    EXPECT_EQ(reply.status, status);
  }
  AnswerWith(Refusal(403, "forbidden"));
  EXPECT_EQ(Call({.verb = Verb::kWatch}).reply.status, http::kForbidden);
}

TEST_F(LeaseClientTest, VerifiesTheServersAuthorityAndName) {
  for (const std::string& kubeconfig :
       {absl::StrReplaceAll(
            server_.Kubeconfig(),
            {{absl::Base64Escape(server_.certificate().pem),
              absl::Base64Escape(testing::NewCertificate().pem)}}),
        server_.Kubeconfig("token: t", "tls-server-name: other.test")}) {
    ASSERT_TRUE(Connect(kubeconfig).ok());
    EXPECT_THAT(Call().problem.ToString(), HasSubstr("Check the certificates"));
  }
  EXPECT_TRUE(server_.requests().empty());
  ASSERT_TRUE(
      Connect(server_.Kubeconfig("", "tls-server-name: api.test")).ok());
  EXPECT_EQ(Call().reply.status, http::kNotFound);
}

TEST_F(LeaseClientTest, SendsNoTokenInTheClear) {
  const testing::Listener plain = testing::ListenOnLoopback();
  ASSERT_TRUE(Connect(absl::StrReplaceAll(
                          server_.Kubeconfig(),
                          {{absl::StrCat("https://127.0.0.1:", server_.port()),
                            absl::StrCat("http://127.0.0.1:", plain.port)}}))
                  .ok());
  Send({});
  const auto pump_until_readable = [this](int fd) {
    pollfd wanted{fd, POLLIN};
    Pump([&] { return poll(&wanted, 1, 0) == 1; });
    return wanted.revents != 0;
  };
  ASSERT_TRUE(pump_until_readable(plain.socket.get()));
  const os::Fd socket(accept(plain.socket.get(), nullptr, nullptr));
  ASSERT_TRUE(pump_until_readable(socket.get()));
  std::string request(4096, ' ');
  recv(socket.get(), request.data(), request.size(), 0);
  EXPECT_THAT(request,
              AllOf(HasSubstr("\r\n\r\n"), Not(HasSubstr("secret-token"))));
}

TEST_F(LeaseClientTest, InAPodItReadsTheRotatedTokenWhenAsked) {
  dir_.Write("pod/token", "first\n");
  dir_.Write("pod/ca.crt", server_.certificate().pem);
  unsetenv("KUBECONFIG");
  setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1", 1);
  setenv("KUBERNETES_SERVICE_PORT", absl::StrCat(server_.port()).c_str(), 1);
  ASSERT_TRUE(
      ConnectFrom({.service_account_directory = dir_.Path("pod")}).ok());
  unsetenv("KUBERNETES_SERVICE_HOST");
  dir_.Write("pod/token", "second\n");
  Call();
  EXPECT_EQ(LastToken(), "first");
  Call({.reload_credentials = true});
  EXPECT_EQ(LastToken(), "second");

  dir_.Write("pod/token", "third\r\nX-Forged: 1");
  Send({.reload_credentials = true});
  EXPECT_THAT(Await<CredentialFailure>().problem.ToString(),
              AllOf(HasSubstr("line break"), Not(HasSubstr("third"))));
  Await<Outcome>();
  EXPECT_EQ(LastToken(), "second");
}

TEST_F(LeaseClientTest, RunsAPluginAgainWhenItsTokenExpires) {
  WritePlugin(
      R"("token": "one", "expirationTimestamp": "2020-01-01T00:00:00Z")");
  ASSERT_TRUE(Connect(server_.Kubeconfig(kPlugin)).ok());
  Call();
  EXPECT_THAT(dir_.Read("seen"), AllOf(HasSubstr("$(x) y|me|"),
                                       HasSubstr(R"("interactive":false)")));
  WritePlugin(R"("token": "two")");
  EXPECT_TRUE(testing::Eventually([&] {
    Call();
    return LastToken() == "two";
  }));
  EXPECT_EQ(server_.requests().front().token, "one");
}

TEST_F(LeaseClientTest, AZeroExpiryMeansNone) {
  WritePlugin(
      R"("token": "one", "expirationTimestamp": "0001-01-01T00:00:00Z")");
  ASSERT_TRUE(Connect(server_.Kubeconfig(kPlugin)).ok());
  Call();
  WritePlugin(R"("token": "two")");
  // Twice the shortest time between runs.
  const MonoTime until = os::MonoNow() + 2s;
  Pump([&] { return os::MonoNow() > until; });
  Call();
  EXPECT_EQ(LastToken(), "one");
}

TEST_F(LeaseClientTest, APluginMayPrintYamlAndLeaveOutTheKind) {
  dir_.Write("plugin", R"(#!/bin/sh
echo 'apiVersion: client.authentication.k8s.io/v1
status:
  expirationTimestamp: 2999-01-01T00:00:00Z
  token: from-yaml')");
  ASSERT_TRUE(Connect(server_.Kubeconfig(kPlugin)).ok());
  Call();
  EXPECT_EQ(LastToken(), "from-yaml");
}

TEST_F(LeaseClientTest, APluginGetsTheClustersExecExtension) {
  WritePlugin(R"("token": "one")");
  const std::string extensions =
      "extensions: [{name: other, extension: &base {a: 0, z: [~, 1.5]}}, "
      "{name: client.authentication.k8s.io/exec, "
      "extension: {a: 1, <<: *base, b: '2', c: true, d: text}}]";
  ASSERT_TRUE(Connect(server_.Kubeconfig(kPlugin, extensions)).ok());
  Call();
  EXPECT_THAT(dir_.Read("seen"), Not(HasSubstr("config")));
  const std::string user = absl::StrReplaceAll(
      kPlugin, {{"args:", "provideClusterInfo: true, args:"}});
  ASSERT_TRUE(Connect(server_.Kubeconfig(user, extensions)).ok());
  Call();
  EXPECT_THAT(
      dir_.Read("seen"),
      HasSubstr(
          R"("config":{"a":1,"b":"2","c":true,"d":"text","z":[null,1.5]})"));
}

TEST_F(LeaseClientTest, PassesOverABrokenCertificateInABundle) {
  const std::string& good = server_.certificate().pem;
  const auto connect = [&](const std::string& bundle) {
    return Connect(absl::StrReplaceAll(
        server_.Kubeconfig(),
        {{absl::Base64Escape(good), absl::Base64Escape(bundle)}}));
  };
  for (const std::string broken :
       {"-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n",
        "-----BEGIN CERTIFICATE-----\n%%\n-----END CERTIFICATE-----\n",
        "-----BEGIN CERTIFICATE-----\nMIIB\n"}) {
    ASSERT_TRUE(connect(absl::StrCat(broken, good, broken)).ok());
    EXPECT_EQ(Call().problem, absl::OkStatus()) << broken;
    EXPECT_THAT(connect(broken).ToString(),
                HasSubstr("no certificate in it can be read"));
  }
}

TEST_F(LeaseClientTest, AHungPluginHoldsUpNeitherRequestsNorTheEnd) {
  WritePlugin(
      R"("token": "one", "expirationTimestamp": "2020-01-01T00:00:00Z")");
  ASSERT_TRUE(Connect(server_.Kubeconfig(kPlugin)).ok());
  Call();
  dir_.Write("plugin", "#!/bin/sh\necho $$ >\"$0.pid\"\nexec sleep 1000");
  Pump([&] { return !dir_.Read("plugin.pid").empty(); });
  EXPECT_EQ(Call().reply.status, http::kNotFound);
  client_.reset();
  EXPECT_TRUE(testing::ProcessStat(std::stoi(dir_.Read("plugin.pid"))).empty());
}

TEST_F(LeaseClientTest, ExplainsAPluginThatFails) {
  const auto error = [&] {
    EXPECT_TRUE(Connect(server_.Kubeconfig(kPlugin)).ok());
    return Await<CredentialFailure>().problem.ToString();
  };
  EXPECT_THAT(Connect(server_.Kubeconfig(kPlugin)).ToString(),
              HasSubstr("is not an executable file. Get it."));
  dir_.Write("plugin", "#!/bin/sh\nexit 3");
  EXPECT_THAT(error(), HasSubstr("exited with status 3"));
  dir_.Write("plugin", "#!/bin/sh\necho s3cret");
  EXPECT_THAT(error(), AllOf(HasSubstr("did not print an ExecCredential"),
                             Not(HasSubstr("s3cret"))));
  dir_.Write("plugin", "#!/bin/sh\nexec yes");
  EXPECT_THAT(error(), HasSubstr("more than 1 MiB"));
  WritePlugin("");
  EXPECT_THAT(error(), HasSubstr("neither a token nor a certificate"));
}

}  // namespace
}  // namespace tenure::kube
