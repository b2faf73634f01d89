// Where the API server is, and how each side proves itself to the other.

#ifndef TENURE_LIB_KUBE_CLUSTER_CONFIG_H_
#define TENURE_LIB_KUBE_CLUSTER_CONFIG_H_

#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace tenure::kube {

// Given in place, or in a file that is read again from time to time.
struct Material {
  std::string text;
  std::string path;

  bool empty() const { return text.empty() && path.empty(); }
};

// A program that prints an ExecCredential.
struct ExecPlugin {
  std::string api_version;
  std::string command;
  std::vector<std::string> arguments;
  std::vector<std::pair<std::string, std::string>> environment;
  std::string install_hint;
  bool provide_cluster_info = false;
};

struct Cluster {
  std::string server;
  Material authority;  // Empty: the system's roots.
  std::string tls_server_name;
  std::string proxy_url;
  bool insecure = false;
  // The extension that is meant for a plugin, as JSON. Empty if there is none.
  std::string plugin_config;
};

struct User {
  Material token;
  Material certificate;
  Material key;
  std::optional<ExecPlugin> plugin;
};

struct ClusterConfig {
  Cluster cluster;
  User user;
  std::string default_namespace = "default";
  // Whether a kubeconfig context gave `default_namespace`.
  bool context_has_namespace = false;
  // The default that client-go would take, if it is another.
  std::string client_go_namespace;
  // Why a kubeconfig that was named is not in use, if it is not.
  std::string passed_over;
  // For messages: the kubeconfig context, or the service account.
  std::string origin;
};

}  // namespace tenure::kube

#endif  // TENURE_LIB_KUBE_CLUSTER_CONFIG_H_
