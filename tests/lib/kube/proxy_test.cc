// Which proxy is chosen, and getting through each kind.

#include "lib/kube/proxy.h"

#include <poll.h>

#include <chrono>
#include <cstdlib>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "lib/kube/lease_client.h"
#include "tests/lib/kube/mock_proxy.h"
#include "tests/lib/kube/mock_server.h"
#include "tests/lib/kube/sandbox.h"

namespace tenure::kube {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using testing::MockProxy;
using ::testing::Not;

class ProxyTest : public ::testing::Test {
 protected:
  void SetUp() override { ClearEnvironment(); }
  void TearDown() override { ClearEnvironment(); }

  static void ClearEnvironment() {
    for (const char* name :
         {"HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "NO_PROXY",
          "no_proxy", "ALL_PROXY", "REQUEST_METHOD"}) {
      unsetenv(name);
    }
  }

  // The proxy's URL, or the error.
  static std::string Chosen(const Cluster& cluster) {
    const auto proxy = ChooseProxy(cluster, ParseServerUrl(cluster).value());
    return proxy.ok() ? proxy->url : proxy.status().ToString();
  }

  // OK if a request reached the server.
  absl::Status Get() const {
    const auto client = LeaseClient::Create(config_, {"shop", "lock"}, "me");
    if (!client.ok()) return client.status();
    (*client)->Send({.id = RequestId{1}});
    std::optional<Arrival> arrival;
    testing::Eventually([&] {
      std::vector<pollfd> fds;
      (*client)->PrepareToPoll(fds);
      poll(fds.data(), fds.size(), 0);
      (*client)->Advance(fds);
      arrival = (*client)->Next();
      return arrival.has_value();
    });
    return std::get<Outcome>(arrival.value()).problem;
  }

  testing::MockServer server_;
  // libcurl takes this name to loopback by itself, yet a proxy applies to it.
  const std::string address_ = absl::StrCat("api.localhost:", server_.port());
  ClusterConfig config_{
      .cluster = {.server = "https://" + address_,
                  .authority = {.text = server_.certificate().pem},
                  .tls_server_name = "api.test"},
      .user = {.token = {.text = "secret-token"}}};
};

TEST_F(ProxyTest, AnHttpProxyGetsItsPasswordAndTheRealAddress) {
  const MockProxy proxy("http", server_.port(), server_.certificate());
  config_.cluster.proxy_url = proxy.Url("me:p@ss%21@");
  setenv("NO_PROXY", "*", 1);
  EXPECT_EQ(Get(), absl::OkStatus());
  EXPECT_THAT(proxy.asked(), AllOf(HasSubstr("CONNECT " + address_),
                                   HasSubstr(absl::Base64Escape("me:p@ss!")),
                                   Not(HasSubstr("secret-token"))));
}

TEST_F(ProxyTest, ASocksProxyLooksTheNameUp) {
  const MockProxy proxy("socks5", server_.port(), server_.certificate());
  config_.cluster.proxy_url = proxy.Url();
  EXPECT_EQ(Get(), absl::OkStatus());
  EXPECT_EQ(proxy.asked(), "api.localhost");
}

TEST_F(ProxyTest, AnHttpsProxyIsMetWithTheClustersAuthorityAndCertificate) {
  const MockProxy proxy("https", server_.port(), server_.certificate(),
                        /*wants_certificate=*/true);
  config_.cluster.proxy_url = proxy.Url();
  EXPECT_NE(Get(), absl::OkStatus());
  const testing::Certificate mine = testing::NewCertificate();
  config_.user = {.certificate = {.text = mine.pem}, .key = {.text = mine.key}};
  EXPECT_EQ(Get(), absl::OkStatus());
  EXPECT_THAT(proxy.asked(), HasSubstr(address_));
}

TEST_F(ProxyTest, AnUnknownHttpsProxyIsRefusedUnlessNothingIsVerified) {
  const MockProxy proxy("https", server_.port(), testing::NewCertificate());
  config_.cluster.proxy_url = proxy.Url();
  EXPECT_THAT(Get().ToString(), AllOf(HasSubstr("through a proxy"),
                                      HasSubstr("Check the certificates")));
  config_.cluster.authority = {};
  config_.cluster.insecure = true;
  EXPECT_EQ(Get(), absl::OkStatus());
}

TEST_F(ProxyTest, NoProxyIsMatchedAgainstTheRealAddress) {
  const MockProxy proxy("http", server_.port(), server_.certificate());
  setenv("HTTPS_PROXY", proxy.Url().c_str(), 1);
  setenv("NO_PROXY", address_.c_str(), 1);
  EXPECT_EQ(Get(), absl::OkStatus());
  EXPECT_EQ(proxy.asked(), "");
  setenv("NO_PROXY", "api.test", 1);
  EXPECT_EQ(Get(), absl::OkStatus());
  EXPECT_THAT(proxy.asked(), HasSubstr(address_));
}

TEST_F(ProxyTest, AllProxyIsIgnored) {
  const MockProxy proxy("http", server_.port(), server_.certificate());
  setenv("ALL_PROXY", proxy.Url().c_str(), 1);
  EXPECT_EQ(Get(), absl::OkStatus());
  EXPECT_EQ(proxy.asked(), "");
}

TEST_F(ProxyTest, ReadsTheVariablesAsGoDoes) {
  setenv("https_proxy", "lower.test", 1);
  EXPECT_EQ(Chosen({.server = "https://a.test"}), "http://lower.test:80/");
  setenv("HTTPS_PROXY", "SOCKS5://upper.test", 1);
  EXPECT_EQ(Chosen({.server = "https://a.test"}), "socks5h://upper.test:1080/");
  for (const char* direct : {"http://a.test", "https://localhost",
                             "https://127.1.2.3", "https://[::1]"}) {
    EXPECT_EQ(Chosen({.server = direct}), "") << direct;
  }
  setenv("HTTP_PROXY", "plain.test:3128", 1);
  EXPECT_EQ(Chosen({.server = "http://a.test"}), "http://plain.test:3128/");
  setenv("REQUEST_METHOD", "GET", 1);
  EXPECT_EQ(Chosen({.server = "http://a.test"}), "");
  setenv("HTTPS_PROXY", "http://me:s3cret@proxy.test:port", 1);
  EXPECT_EQ(Chosen({.server = "https://a.test"}), "");
  EXPECT_THAT(
      Chosen({.server = "https://a.test",
              .proxy_url = "http://me:s3cret@proxy.test:port"}),
      AllOf(HasSubstr("proxy-url is not a URL"), Not(HasSubstr("s3cret"))));
}

TEST(NoProxyTest, MatchesAsGoDoes) {
  const struct {
    const char* server;
    std::vector<std::string> matching;
    std::vector<std::string> other;
  } cases[] = {
      {"API.corp.test:6443",
       {"*", "x, *", "api.corp.test", "CORP.test", ".corp.test", "*.corp.test",
        " x , corp.test:6443 ", "*.test:6443"},
       {"", ",", ":6443", "orp.test", ".api.corp.test", "corp.test:443",
        "api.*", "0.0.0.0/0"}},
      {"192.0.2.130",
       {"192.0.2.130", "192.0.2.130:443", "192.0.2.128/25", "0.0.0.0/0"},
       {"192.0.2.130:80", "192.0.2.0/25", "192.0.2.130/33", "::/0", "2.130"}},
      {"[2001:db8::1]:6443",
       {"2001:DB8:0::1", "[2001:db8::1]:6443", "2001:db8::/32"},
       {"2001:db8::2", "[2001:db8::1]:443", "2001:db9::/32", "0.0.0.0/0"}},
  };
  for (const auto& [server, matching, other] : cases) {
    const ServerUrl url = ParseServerUrl({.server = server}).value();
    for (const std::string& list : matching) {
      EXPECT_TRUE(IsExemptFromProxy(url, list)) << server << " in " << list;
    }
    for (const std::string& list : other) {
      EXPECT_FALSE(IsExemptFromProxy(url, list)) << server << " in " << list;
    }
  }
}

}  // namespace
}  // namespace tenure::kube
