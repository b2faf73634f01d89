// Reads and merges kubeconfig files. It opens no file itself.

#ifndef TENURE_LIB_KUBE_KUBECONFIG_H_
#define TENURE_LIB_KUBE_KUBECONFIG_H_

#include <map>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "lib/kube/cluster_config.h"

namespace tenure::kube {

// Errors name the file and line, and never quote a secret.
class Kubeconfig {
 public:
  // The first file to define a name, or the current context, wins. Relative
  // paths in `text` start from the directory of `path`.
  absl::Status Add(const std::string& text, const std::string& path);

  // An empty `context` means the current one.
  absl::StatusOr<ClusterConfig> Resolve(const std::string& context) const;

  bool has_current_context() const { return !current_.name.empty(); }

  // A use of a name, and the file and line where it stands.
  struct Reference {
    std::string name;
    std::string place;
  };
  struct Context {
    Reference cluster;
    Reference user;
    std::string default_namespace;
  };
  // A faulty entry is an error only for the contexts that use it.
  template <typename Entry>
  using Table = std::map<std::string, absl::StatusOr<Entry>>;

 private:
  std::string paths_;
  Reference current_;
  Table<Cluster> clusters_;
  Table<User> users_;
  Table<Context> contexts_;
};

}  // namespace tenure::kube

#endif  // TENURE_LIB_KUBE_KUBECONFIG_H_
