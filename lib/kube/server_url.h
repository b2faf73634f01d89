// Checks the API server's address, and puts it in the form libcurl needs.

#ifndef TENURE_LIB_KUBE_SERVER_URL_H_
#define TENURE_LIB_KUBE_SERVER_URL_H_

#include <string>

#include "absl/status/statusor.h"
#include "lib/kube/cluster_config.h"

namespace tenure::kube {

struct Proxy {
  // Empty: connect directly.
  std::string url;
  bool tls = false;
  // In PEM, for a proxy that speaks TLS.
  std::string system_authorities;
};

struct ServerUrl {
  // No trailing slash. Its host is the name the certificate must bear.
  std::string base;
  // With tls-server-name: the real host and port, as `host:port`.
  std::string address;
  // Where the server really is. In lower case, and without brackets.
  std::string host;
  std::string port;
  bool tls = true;
  // Left for ChooseProxy to fill in.
  Proxy proxy;
};

absl::StatusOr<ServerUrl> ParseServerUrl(const Cluster& cluster);

}  // namespace tenure::kube

#endif  // TENURE_LIB_KUBE_SERVER_URL_H_
