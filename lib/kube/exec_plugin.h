// Runs a kubeconfig's credential plugin.

#ifndef TENURE_LIB_KUBE_EXEC_PLUGIN_H_
#define TENURE_LIB_KUBE_EXEC_PLUGIN_H_

#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "lib/kube/cluster_config.h"
#include "lib/os/posix.h"
#include "lib/protocol.h"

namespace tenure::kube {

struct PluginCredential {
  std::string token;
  std::string certificate;
  std::string key;
  // How much longer it is good for, if the plugin says.
  std::optional<Duration> lifetime;
};

// Not OK if there is no such program, which trying again would not mend.
absl::Status CheckInstalled(const ExecPlugin& plugin);

// Blocks until the plugin ends, a minute passes or `cancel` is notified. The
// plugin gets no shell and no terminal, and errors never quote what it printed.
absl::StatusOr<PluginCredential> RunPlugin(const ExecPlugin& plugin,
                                           const Cluster& cluster,
                                           const std::string& authority_pem,
                                           const os::Notifier& cancel);

}  // namespace tenure::kube

#endif  // TENURE_LIB_KUBE_EXEC_PLUGIN_H_
