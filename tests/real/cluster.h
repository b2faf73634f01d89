// A real kube-apiserver and etcd, on loopback.

#ifndef TENURE_TESTS_REAL_CLUSTER_H_
#define TENURE_TESTS_REAL_CLUSTER_H_

#include <memory>
#include <mutex>
#include <string>

#include "lib/kube/http_connection.h"
#include "tests/lib/kube/sandbox.h"

namespace tenure::testing {

inline constexpr char kLeases[] =
    "/apis/coordination.k8s.io/v1/namespaces/default/leases";

// The audit log has only these Leases: at Metadata, and at RequestResponse.
inline constexpr char kLeaseAuditedBriefly[] = "audited-briefly";
inline constexpr char kLeaseAuditedInFull[] = "audited-in-full";

struct Answer {
  int status = 0;
  std::string body;
};

// The path of a program of the Kubernetes release under test.
std::string KubernetesProgram(const std::string& name);

class Cluster {
 public:
  // The one that all tests share. Ends the test program if it cannot start.
  static Cluster& Shared();
  ~Cluster();

  int port() const { return port_; }
  // The certificate is the server's, its authority's and the administrator's.
  std::string certificate_file() const { return dir_.Path("cert"); }
  std::string key_file() const { return dir_.Path("key"); }
  std::string audit_log() const { return dir_.Path("audit.log"); }

  // As the administrator.
  Answer Call(const kube::HttpRequest& request);
  Answer Call(const std::string& method, const std::string& path,
              const std::string& body = "") {
    return Call({method, path, body});
  }
  // A token that has only the permissions that docs/shipping.md asks for, on
  // the Lease `lease`, until the Secret `secret` is deleted.
  std::string NewToken(const std::string& lease, const std::string& secret);
  bool Accepts(const std::string& token);

  // `user` is YAML in flow style. Empty: the administrator's certificate.
  std::string Kubeconfig(int port, const std::string& user = "") const;

  // Kills the API server, and returns when a new one is ready.
  void RestartApiServer();
  void KillApiServer() { api_server_.reset(); }

 private:
  Cluster();
  void StartApiServer();
  Answer CallWith(const kube::Credentials& credentials,
                  const kube::HttpRequest& request);

  TempDir dir_;
  const Certificate certificate_ = NewCertificate();
  int port_ = 0;
  std::string etcd_url_;
  std::unique_ptr<Child> etcd_;
  std::unique_ptr<Child> api_server_;

  std::mutex mutex_;
  kube::Cluster endpoint_;
  kube::ServerUrl url_;
  std::unique_ptr<kube::HttpConnection> connection_;
};

}  // namespace tenure::testing

#endif  // TENURE_TESTS_REAL_CLUSTER_H_
