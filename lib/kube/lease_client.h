// Carries the core's requests to an API server, and brings back the answers.

#ifndef TENURE_LIB_KUBE_LEASE_CLIENT_H_
#define TENURE_LIB_KUBE_LEASE_CLIENT_H_

#include <poll.h>

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "lib/kube/cluster_config.h"
#include "lib/kube/credentials.h"
#include "lib/kube/http_connection.h"
#include "lib/kube/lease_codec.h"
#include "lib/kube/server_url.h"
#include "lib/protocol.h"

namespace tenure::kube {

// The core counts up from 1, so these never name a request or connection of
// its.
inline constexpr RequestId kDryRunId = RequestId::kNone;
inline constexpr ConnectionId kDryRunConnection = ConnectionId::kNone;

// The end of a request.
struct Outcome {
  Reply reply;
  Verb verb = Verb::kGet;
  // What went wrong and what to fix. OK for what is ordinary in an election: a
  // conflict, a Lease that does not exist, a watch that expired.
  absl::Status problem;
};

// The credentials could not be refreshed.
struct CredentialFailure {
  absl::Status problem;
};

using Arrival = std::variant<Outcome, WatchEvent, CredentialFailure>;

// It decides nothing: no timeout, no retry, no reconnection. It serves kGet,
// kWatch, kCreate and kUpdate, which are all that the core sends. For use by
// one thread, in a loop of PrepareToPoll, poll, Advance and Next.
class LeaseClient {
 public:
  // Reads the credential files. A plugin runs later, in the background.
  static absl::StatusOr<std::unique_ptr<LeaseClient>> Create(
      const ClusterConfig& config, const LeaseName& lease,
      const std::string& identity);

  const LeaseCodec& codec() const { return codec_; }
  // Until then, requests wait: none is sent anonymously.
  bool has_credentials() const { return credentials_.loaded(); }

  // As in Sink.
  void Send(const Request& request);
  void Cancel(RequestId id);
  void Close(ConnectionId connection);
  // Sends an update that the server checks and does not store, as kDryRunId on
  // kDryRunConnection.
  void SendDryRun(Request update);

  // Appends what to poll for, and returns when to stop waiting.
  MonoTime PrepareToPoll(std::vector<pollfd>& fds) const;
  void Advance(const std::vector<pollfd>& fds);
  // One at a time, because handling one may cancel those behind it.
  std::optional<Arrival> Next();

 private:
  LeaseClient(const ClusterConfig& config, ServerUrl url, LeaseCodec codec);

  void Transmit(const Request& request);
  absl::StatusOr<HttpRequest> ToHttp(const Request& request) const;
  std::optional<Arrival> FromWatchLine(const HttpEvent& event);
  Outcome FromResponse(Verb verb, const HttpEvent& event);
  Outcome Refused(RequestId id, Verb verb, const ApiStatus& status) const;
  Outcome Failed(RequestId id, Verb verb, const absl::Status& cause) const;

  const Cluster cluster_;
  const ServerUrl url_;
  const std::string origin_;
  LeaseCodec codec_;
  CredentialCache credentials_;
  absl::Status credential_failure_;
  std::map<ConnectionId, HttpConnection> connections_;
  std::map<RequestId, Request> awaited_;
  // Those that wait for credentials to be read again.
  std::vector<RequestId> held_;
  std::deque<HttpEvent> arrived_;
};

}  // namespace tenure::kube

#endif  // TENURE_LIB_KUBE_LEASE_CLIENT_H_
