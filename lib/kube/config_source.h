// Finds the cluster's configuration.

#ifndef TENURE_LIB_KUBE_CONFIG_SOURCE_H_
#define TENURE_LIB_KUBE_CONFIG_SOURCE_H_

#include <string>

#include "absl/status/statusor.h"
#include "cluster_config.h"

namespace tenure::kube {

// The first of these that applies is used: `kubeconfig`, the files listed in
// $KUBECONFIG, the pod's service account, ~/.kube/config. The service account
// also stands in for files that choose no cluster.
struct ConfigSource {
  std::string kubeconfig;
  // Default: the kubeconfig's current-context. Rules out the service account.
  std::string context;
  std::string service_account_directory =
      "/var/run/secrets/kubernetes.io/serviceaccount";
};

absl::StatusOr<ClusterConfig> LoadClusterConfig(const ConfigSource& source);

}  // namespace tenure::kube

#endif  // TENURE_LIB_KUBE_CONFIG_SOURCE_H_
