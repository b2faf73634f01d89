// Checks the API server's address, and puts it in the form libcurl needs.

#ifndef TENURE_LIB_KUBE_SERVER_URL_H_
#define TENURE_LIB_KUBE_SERVER_URL_H_

#include <string>

#include "absl/status/statusor.h"
#include "lib/kube/cluster_config.h"

namespace tenure::kube {

struct ServerUrl {
  // No trailing slash. Its host is the name the certificate must bear.
  std::string base;
  // With tls-server-name: the real host and port, as `host:port`.
  std::string address;
  bool tls = true;
  bool loopback = false;
};

absl::StatusOr<ServerUrl> ParseServerUrl(const Cluster& cluster);

}  // namespace tenure::kube

#endif  // TENURE_LIB_KUBE_SERVER_URL_H_
