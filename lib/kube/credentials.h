// Keeps tokens and certificates fresh, without making a request wait for them.

#ifndef TENURE_LIB_KUBE_CREDENTIALS_H_
#define TENURE_LIB_KUBE_CREDENTIALS_H_

#include <future>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "lib/kube/cluster_config.h"
#include "lib/os/posix.h"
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

// A plugin can take seconds and a file system can hang, so fetches have a
// thread of their own. For use by one thread.
class CredentialCache {
 public:
  explicit CredentialCache(ClusterConfig config);
  ~CredentialCache();

  // Reads the files, and checks that the plugin exists. It does not run the
  // plugin, but leaves a refresh due at once.
  absl::Status Load();
  // False until a plugin's first success.
  bool loaded() const { return loaded_; }

  const Credentials& current() const { return current_; }

  // The server's words as one short line, without the token.
  std::string FitForLog(const std::string& text) const;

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
  bool loaded_ = false;
  Duration retry_delay_{0};
  os::Notifier cancel_;
  os::Notifier done_;
  std::future<absl::StatusOr<Credentials>> fetch_;
};

}  // namespace tenure::kube

#endif  // TENURE_LIB_KUBE_CREDENTIALS_H_
