// Occasional requests for objects other than the Lease.

#ifndef TENURE_LIB_KUBE_API_CLIENT_H_
#define TENURE_LIB_KUBE_API_CLIENT_H_

#include <poll.h>

#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "lib/kube/cluster_config.h"
#include "lib/kube/credentials.h"
#include "lib/kube/http_connection.h"
#include "lib/kube/server_url.h"
#include "lib/os/posix.h"
#include "lib/protocol.h"

namespace tenure::kube {

// It shares nothing with the LeaseClient, so it cannot delay a renewal. Each
// call has a new connection, so none meets a dead one.
class ApiClient {
 public:
  // The credentials are read at the first call, which a follower may never
  // make.
  static absl::StatusOr<std::unique_ptr<ApiClient>> Create(
      const ClusterConfig& config, Duration timeout);

  // Blocks, and returns the body of a 2xx. A 403 is PermissionDenied, a 404
  // NotFound, a 409 Aborted, a 400 or 422 InvalidArgument, and anything that
  // may pass by itself Unavailable. For use by one thread.
  absl::StatusOr<std::string> Call(const HttpRequest& request);
  // From any thread: this call and all later ones fail at once.
  void Abort() const { aborted_.Notify(); }

 private:
  ApiClient(const ClusterConfig& config, ServerUrl url, Duration timeout);

  absl::Status RefreshCredentials(MonoTime deadline);
  // Polls `fds` until `wake_at`. Fails at `deadline`, or when aborted.
  absl::Status Poll(std::vector<pollfd>& fds, MonoTime wake_at,
                    MonoTime deadline) const;
  absl::StatusOr<std::string> Interpret(HttpEvent response);

  const Cluster cluster_;
  const ServerUrl url_;
  const Duration timeout_;
  const os::Notifier aborted_;
  CredentialCache credentials_;
  bool credentials_refused_ = false;
};

}  // namespace tenure::kube

#endif  // TENURE_LIB_KUBE_API_CLIENT_H_
