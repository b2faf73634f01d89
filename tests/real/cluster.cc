#include "tests/real/cluster.h"

#include <poll.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <iostream>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "lib/kube/json.h"

namespace tenure::testing {
namespace {

constexpr char kRbac[] =
    "/apis/rbac.authorization.k8s.io/v1/namespaces/default";
constexpr char kCore[] = "/api/v1/namespaces/default";

[[noreturn]] void Fail(const std::string& why) {
  std::cerr << why << "\n";
  std::abort();
}

std::string AuditPolicy() {
  std::string policy = "apiVersion: audit.k8s.io/v1\nkind: Policy\nrules:\n";
  for (const auto& [level, lease] :
       {std::pair("Metadata", kLeaseAuditedBriefly),
        {"RequestResponse", kLeaseAuditedInFull}}) {
    absl::StrAppend(&policy, "- level: ", level,
                    "\n  resources: [{group: coordination.k8s.io, resources: "
                    "[leases], resourceNames: [",
                    lease, "]}]\n");
  }
  // A create does not name its object in the request's path.
  return policy +
         "- level: Metadata\n  verbs: [create]\n"
         "  resources: [{group: coordination.k8s.io, resources: [leases]}]\n";
}

}  // namespace

std::string KubernetesProgram(const std::string& name) {
  const std::string directory = os::Environment("TENURE_KUBERNETES_BIN");
  if (directory.empty()) {
    Fail(
        "TENURE_KUBERNETES_BIN is not set: use tools/bazel test --config=real");
  }
  return directory + "/" + name;
}

Cluster& Cluster::Shared() {
  static Cluster cluster;
  return cluster;
}

Cluster::Cluster() {
  std::string peer_url;
  {
    // Held together, so that they differ.
    const Listener api = ListenOnLoopback();
    const Listener etcd = ListenOnLoopback();
    const Listener peer = ListenOnLoopback();
    port_ = api.port;
    etcd_url_ = absl::StrCat("http://127.0.0.1:", etcd.port);
    peer_url = absl::StrCat("http://127.0.0.1:", peer.port);
  }
  endpoint_.server = absl::StrCat("https://127.0.0.1:", port_);
  url_ = kube::ParseServerUrl(endpoint_).value();
  dir_.Write("cert", certificate_.pem);
  dir_.Write("key", certificate_.key);
  etcd_ = std::make_unique<Child>(
      std::vector<std::string>{KubernetesProgram("etcd"),
                               "--data-dir=" + dir_.Path("etcd"),
                               "--listen-client-urls=" + etcd_url_,
                               "--advertise-client-urls=" + etcd_url_,
                               "--listen-peer-urls=" + peer_url,
                               "--initial-advertise-peer-urls=" + peer_url,
                               "--initial-cluster=default=" + peer_url},
      dir_.Path("log"));
  StartApiServer();
}

Cluster::~Cluster() = default;

void Cluster::StartApiServer() {
  api_server_ = std::make_unique<Child>(
      std::vector<std::string>{
          KubernetesProgram("kube-apiserver"), "--etcd-servers=" + etcd_url_,
          "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1",
          absl::StrCat("--secure-port=", port_),
          "--endpoint-reconciler-type=none",
          "--service-cluster-ip-range=10.0.0.0/24", "--authorization-mode=RBAC",
          "--tls-cert-file=" + dir_.Path("cert"),
          "--tls-private-key-file=" + dir_.Path("key"),
          "--client-ca-file=" + dir_.Path("cert"),
          "--service-account-key-file=" + dir_.Path("key"),
          "--service-account-signing-key-file=" + dir_.Path("key"),
          "--audit-policy-file=" + dir_.Write("audit.yaml", AuditPolicy()),
          "--audit-log-path=" + audit_log(),
          "--service-account-issuer=" + endpoint_.server},
      dir_.Path("log"));
  Eventually(
      [this] {
        return !api_server_->Running() || !etcd_->Running() ||
               (Call("GET", "/readyz").status == http::kOk &&
                Call("GET", kCore).status == http::kOk);
      },
      std::chrono::minutes(2));
  if (Call("GET", kCore).status != http::kOk) {
    Fail(dir_.Read("log") + "\nthe API server did not start from " +
         KubernetesProgram(""));
  }
}

void Cluster::RestartApiServer() {
  KillApiServer();
  StartApiServer();
}

Answer Cluster::Call(const kube::HttpRequest& request) {
  return CallWith({.certificate = certificate_.pem,
                   .key = certificate_.key,
                   .authority = certificate_.pem},
                  request);
}

Answer Cluster::CallWith(const kube::Credentials& credentials,
                         const kube::HttpRequest& request) {
  const std::lock_guard lock(mutex_);
  if (!connection_) {
    connection_ = std::make_unique<kube::HttpConnection>(endpoint_, url_);
  }
  connection_->Send(RequestId{1}, request, credentials);
  const MonoTime limit = os::MonoNow() + std::chrono::seconds(30);
  while (os::MonoNow() < limit) {
    std::vector<pollfd> fds;
    const MonoTime until = std::min(limit, connection_->PrepareToPoll(fds));
    poll(fds.data(), fds.size(), os::PollTimeout(until));
    const std::vector<kube::HttpEvent> events = connection_->Advance(fds);
    if (!events.empty()) return {events[0].status, events[0].body};
  }
  connection_.reset();
  return {};
}

std::string Cluster::NewToken(const std::string& lease,
                              const std::string& secret) {
  const auto create = [this](const std::string& path, const std::string& body) {
    const Answer answer = Call("POST", path, body);
    if (answer.status != http::kCreated && answer.status != http::kConflict) {
      Fail(absl::StrCat("cannot create in ", path, ": ", answer.body));
    }
    return answer.body;
  };
  const std::string named = R"({"metadata": {"name": "$0"}})";
  create(absl::StrCat(kCore, "/serviceaccounts"),
         absl::Substitute(named, lease));
  create(absl::StrCat(kCore, "/secrets"), absl::Substitute(named, secret));
  create(absl::StrCat(kRbac, "/roles"),
         absl::Substitute(R"({"metadata": {"name": "$0"}, "rules": [
           {"apiGroups": ["coordination.k8s.io"], "resources": ["leases"],
            "verbs": ["create"]},
           {"apiGroups": ["coordination.k8s.io"], "resources": ["leases"],
            "resourceNames": ["$0"], "verbs": ["get", "watch", "update"]},
           {"apiGroups": [""], "resources": ["events"], "verbs": ["create"]},
           {"apiGroups": [""], "resources": ["pods"], "verbs": ["list", "patch"]}]})",
                          lease));
  create(absl::StrCat(kRbac, "/rolebindings"),
         absl::Substitute(R"({"metadata": {"name": "$0"},
           "roleRef": {"kind": "Role", "name": "$0"},
           "subjects": [{"kind": "ServiceAccount", "name": "$0"}]})",
                          lease));
  const std::string issued =
      create(absl::StrCat(kCore, "/serviceaccounts/", lease, "/token"),
             absl::Substitute(
                 R"({"spec": {"expirationSeconds": 86400, "boundObjectRef":
        {"apiVersion": "v1", "kind": "Secret", "name": "$0"}}})",
                 secret));
  return kube::Json::parse(issued)["status"]["token"];
}

bool Cluster::Accepts(const std::string& token) {
  return CallWith({.token = token, .authority = certificate_.pem},
                  {.path = "/apis"})
             .status != http::kUnauthorized;
}

std::string Cluster::Kubeconfig(int port, const std::string& user) const {
  return absl::Substitute(
      "apiVersion: v1\nkind: Config\ncurrent-context: real\n"
      "contexts: [{name: real, context: {cluster: c, user: u}}]\n"
      "users: [{name: u, user: {$0}}]\n"
      "clusters: [{name: c, cluster: {server: 'https://127.0.0.1:$1', "
      "certificate-authority: '$2'}}]\n",
      user.empty()
          ? absl::Substitute("client-certificate: '$0', client-key: '$1'",
                             dir_.Path("cert"), dir_.Path("key"))
          : user,
      port, dir_.Path("cert"));
}

}  // namespace tenure::testing
