// Chooses the proxy as kubectl does. libcurl's own rules differ in many ways.

#ifndef TENURE_LIB_KUBE_PROXY_H_
#define TENURE_LIB_KUBE_PROXY_H_

#include <string>

#include "absl/status/statusor.h"
#include "lib/kube/cluster_config.h"
#include "lib/kube/server_url.h"

namespace tenure::kube {

// Takes a URL or `host[:port]`. Errors do not quote it: it may hold a password.
absl::StatusOr<Proxy> ParseProxy(const std::string& text);

// Whether `no_proxy`, a value of NO_PROXY, names the server.
bool IsExemptFromProxy(const ServerUrl& server, const std::string& no_proxy);

// The cluster's `proxy-url`, or else what the environment says for `server`.
absl::StatusOr<Proxy> ChooseProxy(const Cluster& cluster,
                                  const ServerUrl& server);

// The server's address, with its proxy.
absl::StatusOr<ServerUrl> RouteToServer(const ClusterConfig& config);

}  // namespace tenure::kube

#endif  // TENURE_LIB_KUBE_PROXY_H_
