// An HTTPS server that keeps one Lease, and misbehaves on demand. It speaks
// HTTP/1.1; tests/real covers HTTP/2 and the true server.

#ifndef TENURE_TESTS_LIB_KUBE_MOCK_SERVER_H_
#define TENURE_TESTS_LIB_KUBE_MOCK_SERVER_H_

#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "tests/lib/kube/sandbox.h"

struct ssl_st;

namespace tenure::testing {

struct MockRequest {
  std::string method;
  std::string path;
  std::string token;
  std::string body;
  // Counts connections from 1.
  int connection = 0;

  bool is_watch() const { return path.find("watch=") != std::string::npos; }
  bool is_dry_run() const { return path.ends_with("?dryRun=All"); }
};

// The bytes of a whole response. `headers` each end in CRLF.
std::string Response(int status, const std::string& body,
                     const std::string& headers = "");
// A response with a Status object.
std::string Refusal(int status, const std::string& message,
                    const std::string& subject = "leases");

// For MockServer::Kubeconfig: a user whose credentials come from ./plugin.
inline constexpr char kPluginUser[] =
    "exec: {apiVersion: client.authentication.k8s.io/v1, command: ./plugin}";
// A shell command that prints the token "issued", as a plugin does.
inline constexpr char kIssueToken[] =
    R"(echo '{"kind": "ExecCredential", "status": {"token": "issued"},)"
    R"("apiVersion": "client.authentication.k8s.io/v1"}')";

class MockServer {
 public:
  // Returns the bytes to send before hanging up, "" to stay silent, or nothing
  // to let the server answer properly.
  using Script = std::function<std::optional<std::string>(const MockRequest&)>;

  MockServer();
  ~MockServer();

  int port() const { return listener_.port; }
  const Certificate& certificate() const { return certificate_; }
  // A kubeconfig for this server. `user` and `cluster` are YAML, in flow style.
  std::string Kubeconfig(const std::string& user = "token: secret-token",
                         const std::string& cluster = "") const;

  void SetScript(Script script);
  std::vector<MockRequest> requests() const;
  int open_connections() const;
  // The stored holderIdentity.
  std::string holder() const;
  // Writes the Lease as an outsider would.
  void SetHolder(const std::string& holder);

 private:
  void Accept();
  void Serve(int socket, int number);
  // Returns whether the connection can take another request.
  bool Answer(ssl_st* tls, const MockRequest& request);
  void Watch(ssl_st* tls);
  std::string Apply(const MockRequest& request);

  const Certificate certificate_ = NewCertificate();
  const Listener listener_ = ListenOnLoopback();
  ssl_ctx_st* context_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  Script script_;
  std::vector<MockRequest> requests_;
  std::string lease_;
  int version_ = 0;
  int open_connections_ = 0;
  bool stopping_ = false;

  std::list<os::Fd> sockets_;
  std::list<std::thread> threads_;
  std::thread acceptor_;
};

}  // namespace tenure::testing

#endif  // TENURE_TESTS_LIB_KUBE_MOCK_SERVER_H_
