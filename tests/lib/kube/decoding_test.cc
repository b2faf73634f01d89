// Kubeconfigs and Leases, from text to values.

#include <chrono>
#include <cstdlib>
#include <string>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "lib/kube/config_source.h"
#include "lib/kube/interner.h"
#include "lib/kube/kubeconfig.h"
#include "lib/kube/lease_codec.h"
#include "lib/kube/log.h"
#include "lib/kube/server_url.h"
#include "tests/lib/kube/sandbox.h"

namespace tenure::kube {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

constexpr char kConfig[] = R"(apiVersion: v1
kind: Config
current-context: work
clusters:
- name: prod
  cluster:
    server: https://api.test:6443
    certificate-authority: pki/ca.crt
contexts:
- name: work
  context:
    cluster: prod
    user: me
    namespace: shop
- name: old
  context: {cluster: prod, user: legacy}
users:
- name: me
  user:
    token: s3cret
- name: legacy
  user:
    auth-provider: {name: gcp}
)";

absl::StatusOr<ClusterConfig> Load(const std::string& text,
                                   const std::string& context = "") {
  Kubeconfig config;
  if (absl::Status status = config.Add(text, "/k/config"); !status.ok()) {
    return status;
  }
  return config.Resolve(context);
}

std::string Edited(const std::string& from, const std::string& to) {
  return absl::StrReplaceAll(kConfig, {{from, to}});
}

TEST(KubeconfigTest, ResolvesTheCurrentContextDespiteAnUnusedFaultyUser) {
  const auto config = Load(kConfig);
  ASSERT_TRUE(config.ok()) << config.status();
  EXPECT_EQ(config->cluster.server, "https://api.test:6443");
  EXPECT_EQ(config->cluster.authority.path, "/k/pki/ca.crt");
  EXPECT_EQ(config->user.token.text, "s3cret");
  EXPECT_EQ(config->default_namespace, "shop");
  EXPECT_THAT(Load(kConfig, "old").status().ToString(),
              HasSubstr("/k/config:23: auth-provider is not supported"));
}

TEST(KubeconfigTest, AnUnusedEntryNeedsNoName) {
  for (const std::string list : {"clusters:\n", "contexts:\n", "users:\n"}) {
    const auto config = Load(Edited(list, list + "- {}\n"));
    ASSERT_TRUE(config.ok()) << config.status();
    EXPECT_EQ(config->user.token.text, "s3cret");
  }
}

TEST(KubeconfigTest, ReadsWindowsFilesJsonAndMergeKeys) {
  for (const std::string& text :
       {"\xEF\xBB\xBF" + Edited("\n", "\r\n"), Edited("\n", "\r"),
        "base: &base {token: s3cret}\n" + Edited("token: s3cret", "<<: *base"),
        std::string(R"({"current-context": "a",
          "contexts": [{"name": "a", "context": {"cluster": "c", "user": "u"}}],
          "clusters": [{"name": "c", "cluster": {"server": "api.test"}}],
          "users": [{"name": "u", "user": {"token": "s3cret"}}]})")}) {
    const auto config = Load(text);
    ASSERT_TRUE(config.ok()) << config.status();
    EXPECT_EQ(config->user.token.text, "s3cret");
  }
}

TEST(KubeconfigTest, DecodesInlineCertificates) {
  const auto config =
      Load(Edited("authority: pki/ca.crt",
                  "authority-data: " + absl::Base64Escape("-----BEGIN X")));
  ASSERT_TRUE(config.ok()) << config.status();
  EXPECT_EQ(config->cluster.authority.text, "-----BEGIN X");
}

TEST(KubeconfigTest, ErrorsNameTheLineAndNeverTheSecret) {
  const struct {
    std::string from, to, error;
  } cases[] = {
      {"token: s3cret", "token: \"s3cret\\q\"", ":20: not YAML"},
      {"token: s3cret", "token: [s3cret]", ":20: token must be a string"},
      {"token: s3cret", "token: s3cret\n    token: b",
       ":21: token is given twice"},
      {"token: s3cret", "client-key: k",
       ":20: a client certificate and its key"},
      {"token: s3cret", "as: admin", ":20: as is not supported"},
      {"    token: s3cret", "  token: s3cret", ":18: the settings of \"me\""},
      {"token: s3cret", "exec: {command: x}", ":20: apiVersion is missing"},
      {"https://", "https://me:s3cret@", ":7: server must have no user"},
      {"https://", "ftp://", ":7: server must start with https://"},
      {"    server: https://api.test:6443\n", "", ":7: server is missing"},
      {"authority: pki/ca.crt", "authority-data: '%'",
       ":8: certificate-authority-data is not base64"},
      {"pki/ca.crt", "ca\n    insecure-skip-tls-verify: true",
       ":9: give insecure"},
      {"pki/ca.crt", "ca\n    proxy-url: ftp://me:s3cret@proxy.test",
       ":9: proxy-url must start with"},
      {"pki/ca.crt",
       "ca\n    extensions: [{name: client.authentication.k8s.io/exec, "
       "extension: &loop [*loop, *loop]}]",
       ":9: the extension is too large"},
      {"user: me", "user: you",
       R"(:13: there is no user "you", only "legacy", "me")"},
      {"name: legacy", "name: me", ":21: a second user is named \"me\""},
      {"current-context: work", "", ": current-context is not set"},
      {"    server", "\tserver", ":7: not YAML: "},
      {"kind: Config", "kind: Pod", ":2: not a kubeconfig"},
  };
  for (const auto& [from, to, error] : cases) {
    const std::string message = Load(Edited(from, to)).status().ToString();
    EXPECT_THAT(message, HasSubstr("/k/config" + error));
    EXPECT_THAT(message, Not(HasSubstr("s3cret")));
  }
}

TEST(ConfigSourceTest, PrefersKubeconfigThenThePodThenHome) {
  const testing::TempDir dir;
  const ConfigSource source{.service_account_directory = dir.Path("pod")};
  setenv("HOME", dir.Path("home").c_str(), 1);
  unsetenv("KUBECONFIG");
  unsetenv("KUBERNETES_SERVICE_HOST");
  EXPECT_THAT(LoadClusterConfig(source).status().ToString(),
              HasSubstr("no cluster is configured"));

  dir.Write("home/.kube/config", kConfig);
  EXPECT_EQ(LoadClusterConfig(source)->default_namespace, "shop");

  setenv("KUBERNETES_SERVICE_HOST", "::1", 1);
  setenv("KUBERNETES_SERVICE_PORT", "8443", 1);
  EXPECT_THAT(LoadClusterConfig(source).status().ToString(),
              HasSubstr("automountServiceAccountToken"));
  dir.Write("pod/token", "t");
  dir.Write("pod/namespace", "pods\n");
  EXPECT_EQ(LoadClusterConfig(source)->cluster.server, "https://[::1]:8443");
  EXPECT_EQ(LoadClusterConfig(source)->default_namespace, "pods");

  // The first file to define a name wins, and a missing file is passed over.
  const std::string list = absl::StrCat(
      dir.Path("absent"),
      "::", dir.Write("a/config", "users: [{name: me, user: {tokenFile: t}}]"),
      ":", dir.Write("b/config", kConfig));
  setenv("KUBECONFIG", list.c_str(), 1);
  const auto merged = LoadClusterConfig(source);
  ASSERT_TRUE(merged.ok()) << merged.status();
  EXPECT_EQ(merged->user.token.text, "");
  EXPECT_EQ(merged->user.token.path, dir.Path("a/t"));
  EXPECT_EQ(merged->cluster.authority.path, dir.Path("b/pki/ca.crt"));
  unsetenv("KUBECONFIG");
  unsetenv("KUBERNETES_SERVICE_HOST");
}

class InPodTest : public ::testing::Test {
 protected:
  void SetUp() override {
    dir_.Write("pod/token", "t");
    dir_.Write("pod/namespace", "pods\n");
    setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1", 1);
  }
  void TearDown() override {
    for (const char* name :
         {"KUBERNETES_SERVICE_HOST", "KUBECONFIG", "POD_NAMESPACE"}) {
      unsetenv(name);
    }
  }

  testing::TempDir dir_;
  ConfigSource source_{.service_account_directory = dir_.Path("pod")};
};

TEST_F(InPodTest, TheServiceAccountStandsInForFilesThatChooseNoCluster) {
  for (const std::string& path :
       {dir_.Path("absent"), dir_.Write("empty", ""),
        dir_.Write("unset", Edited("current-context: work", ""))}) {
    setenv("KUBECONFIG", path.c_str(), 1);
    const auto config = LoadClusterConfig(source_);
    ASSERT_TRUE(config.ok()) << config.status();
    EXPECT_EQ(config->origin, "the pod's service account");
    EXPECT_THAT(config->passed_over, HasSubstr(path));
  }
}

TEST_F(InPodTest, TheServiceAccountHidesNoMistake) {
  setenv("KUBECONFIG", dir_.Write("typo", Edited("t: work", "t: x")).c_str(),
         1);
  EXPECT_THAT(LoadClusterConfig(source_).status().ToString(),
              HasSubstr("no context \"x\""));
  setenv("KUBECONFIG", dir_.Path("absent").c_str(), 1);
  source_.context = "work";
  EXPECT_THAT(LoadClusterConfig(source_).status().ToString(),
              HasSubstr("no file in KUBECONFIG"));
  source_.context = "";
  source_.kubeconfig = dir_.Path("absent");
  EXPECT_THAT(LoadClusterConfig(source_).status().ToString(),
              HasSubstr("no such kubeconfig"));
}

TEST_F(InPodTest, KnowsWhenClientGoWouldTakeAnotherNamespace) {
  EXPECT_EQ(LoadClusterConfig(source_)->client_go_namespace, "");
  source_.kubeconfig = dir_.Write("config", Edited("namespace: shop", ""));
  EXPECT_EQ(LoadClusterConfig(source_)->client_go_namespace, "pods");
  setenv("POD_NAMESPACE", "other", 1);
  EXPECT_EQ(LoadClusterConfig(source_)->client_go_namespace, "other");
  dir_.Write("config", Edited("namespace: shop", "namespace: default"));
  EXPECT_EQ(LoadClusterConfig(source_)->client_go_namespace, "");
}

TEST(ServerUrlTest, KeepsAPathPrefix) {
  EXPECT_EQ(ParseServerUrl({.server = "https://api.test/k8s/c-1/"})->base,
            "https://api.test/k8s/c-1");
}

// As kube-apiserver 1.34 sends it, with fields added that it might one day
// have.
constexpr char kLease[] = R"({"kind": "Lease",
  "apiVersion": "coordination.k8s.io/v1",
  "metadata": {"name": "lock", "namespace": "shop", "uid": "1fef23cc",
    "resourceVersion": "198", "labels": {"team": "a"},
    "managedFields": [{"manager": "kubectl"}]},
  "spec": {"holderIdentity": "pod_00000000000000ff", "leaseDurationSeconds": 15,
    "acquireTime": "2025-01-01T00:00:00.000000Z", "leaseTransitions": 3,
    "renewTime": "2025-01-01T00:00:02.000001Z", "strategy": "Oldest"},
  "status": {"new": [1]}})";

std::string LeaseWith(const std::string& from, const std::string& to) {
  return absl::StrReplaceAll(kLease, {{from, to}});
}

class LeaseCodecTest : public ::testing::Test {
 protected:
  LeaseCodec codec_{{"shop", "lock"}, "pod"};
};

TEST_F(LeaseCodecTest, DecodesItsOwnFieldsAndEchoesTheRest) {
  auto lease = codec_.Decode(kLease);
  ASSERT_TRUE(lease.ok()) << lease.status();
  EXPECT_EQ(lease->version, Version{198});
  EXPECT_EQ(lease->spec.holder, (Holder{codec_.identity(), Incarnation{255}}));
  EXPECT_EQ(lease->spec.renew_time - lease->spec.acquire_time,
            std::chrono::microseconds(2'000'001));
  lease->spec.holder = {};
  EXPECT_EQ(
      *codec_.Encode(*lease),
      R"({"apiVersion":"coordination.k8s.io/v1","kind":"Lease","metadata":{)"
      R"("labels":{"team":"a"},"name":"lock","namespace":"shop",)"
      R"("resourceVersion":"198","uid":"1fef23cc"},"spec":{)"
      R"("acquireTime":"2025-01-01T00:00:00.000000Z","holderIdentity":"",)"
      R"("leaseDurationSeconds":15,"leaseTransitions":3,)"
      R"("renewTime":"2025-01-01T00:00:02.000001Z","strategy":"Oldest"},)"
      R"("status":{"new":[1]}})");
}

TEST_F(LeaseCodecTest, OtherHoldersSurviveAndAreNotUs) {
  for (const char* text : {"pod", "pod_00000000000000FF", "pod_ff", "é ü",
                           "pod_0000000000000000", "_00000000000000ff"}) {
    const auto lease = codec_.Decode(LeaseWith("pod_00000000000000ff", text));
    ASSERT_TRUE(lease.ok()) << lease.status();
    EXPECT_EQ(lease->spec.holder.incarnation, Incarnation::kNone) << text;
    EXPECT_EQ(codec_.HolderText(lease->spec.holder), text);
  }
}

TEST_F(LeaseCodecTest, TakesALeaseWithNoSpec) {
  const auto lease = codec_.Decode(LeaseWith("\"spec\"", "\"other\""));
  ASSERT_TRUE(lease.ok()) << lease.status();
  EXPECT_EQ(lease->spec, LeaseSpec{});
}

TEST_F(LeaseCodecTest, RefusesWhatIsNotThisLease) {
  const std::string deep = std::string(100000, '[') + std::string(100000, ']');
  for (const std::string& text :
       {std::string("<html>"), std::string(kLease).substr(0, 200),
        LeaseWith("\"Lease\"", "\"Pod\""), LeaseWith("\"lock\"", "\"other\""),
        LeaseWith("\"198\"", "\"abc\""), LeaseWith(": 15", ": 4294967311"),
        LeaseWith(": 15", ": \"15\""), LeaseWith("[1]", deep),
        LeaseWith("2025-01-01T00:00:02.000001Z", "infinite-future")}) {
    EXPECT_FALSE(codec_.Decode(text).ok()) << text.substr(0, 500);
  }
}

TEST_F(LeaseCodecTest, AForgottenHandleFailsTheWriteUntilItIsReadAgain) {
  const Lease kept = *codec_.Decode(kLease);
  for (int i = 0; i < 100; ++i) {
    const std::string other = absl::StrCat(i);
    ASSERT_TRUE(codec_
                    .Decode(absl::StrReplaceAll(
                        kLease, {{"team", other}, {"pod", other}}))
                    .ok());
  }
  EXPECT_EQ(codec_.HolderText({codec_.identity()}), "pod");
  EXPECT_FALSE(codec_.Encode(kept).ok());
  ASSERT_TRUE(codec_.Decode(kLease).ok());
  EXPECT_THAT(*codec_.Encode(kept), HasSubstr("team"));
}

TEST(EscapeControlsTest, KeepsPrintableUtf8AndEscapesTheRest) {
  EXPECT_EQ(EscapeControls("a \"é\u00a0Û€😀\\"), "a \"é\u00a0Û€😀\\");
  EXPECT_EQ(EscapeControls("\n\x1b\x7f\u009b"), R"(\x0a\x1b\x7f\xc2\x9b)");
  // A bare C1 byte, an overlong ESC, a surrogate and a character cut short.
  EXPECT_EQ(EscapeControls("\x9b \xc0\x9b \xed\xa0\x9b \xe2\x9b"),
            R"(\x9b \xc0\x9b \xed\xa0\x9b \xe2\x9b)");
}

TEST(InternerTest, StaysBounded) {
  Interner<Uid> uids;
  for (int i = 0; i < 10000; ++i) {
    ASSERT_EQ(*uids.Find(uids.Intern(absl::StrCat(i))), absl::StrCat(i));
  }
  EXPECT_EQ(uids.size(), Interner<Uid>::kCapacity);
}

TEST(NamesTest, NothingThatCouldChangeAUrlOrARecordIsAccepted) {
  EXPECT_EQ(ParseLeaseName("a.b-c", "shop")->ToString(), "shop/a.b-c");
  EXPECT_EQ(ParseLeaseName("x/y", "shop")->ToString(), "x/y");
  for (const char* text :
       {"", "/a", "a/", "a/b/c", "a/..", "A", "a?b", "a%2f", "a.b/c", "a b"}) {
    EXPECT_FALSE(ParseLeaseName(text, "shop").ok()) << text;
  }
  EXPECT_TRUE(CheckIdentity("é \"x\\").ok());
  for (const char* text : {"", "a\nb", "\xff"}) {
    EXPECT_FALSE(CheckIdentity(text).ok());
  }
}

}  // namespace
}  // namespace tenure::kube
