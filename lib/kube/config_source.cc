#include "lib/kube/config_source.h"

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "lib/kube/kubeconfig.h"
#include "lib/kube/posix.h"

namespace tenure::kube {
namespace {

absl::StatusOr<ClusterConfig> FromServiceAccount(const std::string& directory,
                                                 std::string host) {
  const std::string token = directory + "/token";
  if (const auto text = ReadFile(token); !text.ok()) {
    return absl::FailedPreconditionError(absl::StrCat(
        text.status().message(),
        "; set automountServiceAccountToken: true on the pod, or name a "
        "kubeconfig"));
  }
  if (absl::StrContains(host, ':')) host = absl::StrCat("[", host, "]");
  const std::string port = Environment("KUBERNETES_SERVICE_PORT");
  ClusterConfig config{
      .cluster = {.server = absl::StrCat("https://", host, ":",
                                         port.empty() ? "443" : port),
                  .authority = {.path = directory + "/ca.crt"}},
      .user = {.token = {.path = token}},
      .origin = "the pod's service account"};
  if (const auto name = ReadFile(directory + "/namespace"); name.ok()) {
    config.default_namespace = std::string(absl::StripAsciiWhitespace(*name));
  }
  return config;
}

// As in kubectl, files that do not exist are passed over.
absl::StatusOr<ClusterConfig> FromFiles(const std::vector<std::string>& paths,
                                        const std::string& context,
                                        const std::string& if_none_exists) {
  Kubeconfig merged;
  bool found = false;
  for (const std::string& path : paths) {
    const absl::StatusOr<std::string> text = ReadFile(path);
    if (absl::IsNotFound(text.status())) continue;
    if (!text.ok()) return text.status();
    if (absl::Status status = merged.Add(*text, path); !status.ok()) {
      return status;
    }
    found = true;
  }
  if (!found) return absl::NotFoundError(if_none_exists);
  return merged.Resolve(context);
}

}  // namespace

absl::StatusOr<ClusterConfig> LoadClusterConfig(const ConfigSource& source) {
  if (!source.kubeconfig.empty()) {
    return FromFiles({source.kubeconfig}, source.context,
                     source.kubeconfig + ": no such kubeconfig");
  }
  if (const std::string list = Environment("KUBECONFIG"); !list.empty()) {
    return FromFiles(absl::StrSplit(list, ':', absl::SkipEmpty()),
                     source.context,
                     "no file in KUBECONFIG=" + list + " exists");
  }
  const std::string host = Environment("KUBERNETES_SERVICE_HOST");
  if (!host.empty() && source.context.empty()) {
    return FromServiceAccount(source.service_account_directory, host);
  }
  const std::string path = Environment("HOME") + "/.kube/config";
  return FromFiles({path}, source.context,
                   "no cluster is configured: run in a pod, name a kubeconfig, "
                   "set KUBECONFIG, or create " +
                       path);
}

}  // namespace tenure::kube
