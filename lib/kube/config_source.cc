#include "lib/kube/config_source.h"

#include <vector>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "lib/kube/kubeconfig.h"
#include "lib/os/posix.h"

namespace tenure::kube {
namespace {

bool InPod() { return !os::Environment("KUBERNETES_SERVICE_HOST").empty(); }

bool HasServiceAccount(const ConfigSource& source) {
  return InPod() &&
         os::ReadFile(source.service_account_directory + "/token").ok();
}

std::string PodNamespace(const std::string& directory) {
  std::string name = os::ReadFile(directory + "/namespace").value_or("");
  absl::StripAsciiWhitespace(&name);
  return name.empty() ? "default" : name;
}

absl::StatusOr<ClusterConfig> FromServiceAccount(const std::string& directory) {
  const std::string token = directory + "/token";
  if (const auto text = os::ReadFile(token); !text.ok()) {
    return absl::FailedPreconditionError(absl::StrCat(
        text.status().message(),
        "; set automountServiceAccountToken: true on the pod, or name a "
        "kubeconfig"));
  }
  std::string host = os::Environment("KUBERNETES_SERVICE_HOST");
  if (absl::StrContains(host, ':')) host = absl::StrCat("[", host, "]");
  const std::string port = os::Environment("KUBERNETES_SERVICE_PORT");
  ClusterConfig config{
      .cluster = {.server = absl::StrCat("https://", host, ":",
                                         port.empty() ? "443" : port),
                  .authority = {.path = directory + "/ca.crt"}},
      .user = {.token = {.path = token}},
      .origin = "the pod's service account"};
  config.default_namespace = PodNamespace(directory);
  return config;
}

// As in kubectl, files that do not exist are passed over, and so are files that
// choose no cluster if the pod's service account can stand in.
absl::StatusOr<ClusterConfig> FromFiles(const std::vector<std::string>& paths,
                                        const ConfigSource& source,
                                        const std::string& if_none_exists) {
  Kubeconfig merged;
  bool found = false;
  for (const std::string& path : paths) {
    const absl::StatusOr<std::string> text = os::ReadFile(path);
    if (absl::IsNotFound(text.status())) continue;
    if (!text.ok()) return text.status();
    if (absl::Status status = merged.Add(*text, path); !status.ok()) {
      return status;
    }
    found = true;
  }
  absl::StatusOr<ClusterConfig> config = absl::NotFoundError(if_none_exists);
  if (found) config = merged.Resolve(source.context);
  const bool file_is_required = !found && !source.kubeconfig.empty();
  if (file_is_required || merged.has_current_context() ||
      !source.context.empty() || !HasServiceAccount(source)) {
    return config;
  }
  auto pod = FromServiceAccount(source.service_account_directory);
  if (pod.ok()) pod->passed_over = std::string(config.status().message());
  return pod;
}

absl::StatusOr<ClusterConfig> FromFirstSource(const ConfigSource& source) {
  if (!source.kubeconfig.empty()) {
    return FromFiles({source.kubeconfig}, source,
                     source.kubeconfig + ": no such kubeconfig");
  }
  if (const std::string list = os::Environment("KUBECONFIG"); !list.empty()) {
    return FromFiles(absl::StrSplit(list, ':', absl::SkipEmpty()), source,
                     "no file in KUBECONFIG=" + list + " exists");
  }
  if (InPod() && source.context.empty()) {
    return FromServiceAccount(source.service_account_directory);
  }
  const std::string path = os::Environment("HOME") + "/.kube/config";
  return FromFiles({path}, source,
                   "no cluster is configured: run in a pod, name a kubeconfig, "
                   "set KUBECONFIG, or create " +
                       path);
}

}  // namespace

absl::StatusOr<ClusterConfig> LoadClusterConfig(const ConfigSource& source) {
  absl::StatusOr<ClusterConfig> config = FromFirstSource(source);
  if (config.ok() && !config->context_has_namespace &&
      HasServiceAccount(source)) {
    std::string theirs = os::Environment("POD_NAMESPACE");
    if (theirs.empty()) theirs = PodNamespace(source.service_account_directory);
    if (theirs != config->default_namespace) {
      config->client_go_namespace = theirs;
    }
  }
  return config;
}

}  // namespace tenure::kube
