// Keeps tokens and certificates fresh, without making a request wait for them.

#ifndef TENURE_LIB_KUBE_CREDENTIALS_H_
#define TENURE_LIB_KUBE_CREDENTIALS_H_

#include <future>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "lib/kube/cluster_config.h"
#include "lib/kube/posix.h"
#include "lib/protocol.h"

namespace tenure::kube {

// A bearer token and PEM texts. Any may be empty.
struct Credentials {
  std::string token;
  std::string certificate;
  std::string key;
  std::string authority;
  MonoTime refresh_at = kNever;
};

// Reads the files and runs the plugin. Blocks.
absl::StatusOr<Credentials> FetchCredentials(const ClusterConfig& config,
                                             const Bell& cancel);

// A plugin can take seconds and a file system can hang, so every fetch after
// the first has a thread of its own. For use by one thread.
class CredentialCache {
 public:
  explicit CredentialCache(ClusterConfig config);
  ~CredentialCache();

  // The first fetch. Blocks.
  absl::Status Load();

  const Credentials& current() const { return current_; }

  // Starts a fetch, unless one is under way.
  void Refresh();
  bool refreshing() const { return fetch_.valid(); }
  // Readable when Finish has a result to take.
  int fd() const { return done_.fd(); }
  // If the fetch failed, the old credentials stay: they may well still work.
  absl::Status Finish();

 private:
  const ClusterConfig config_;
  Credentials current_;
  Bell cancel_;
  Bell done_;
  std::future<absl::StatusOr<Credentials>> fetch_;
};

}  // namespace tenure::kube

#endif  // TENURE_LIB_KUBE_CREDENTIALS_H_
