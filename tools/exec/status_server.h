// Serves /healthz and /metrics for an elector.

#ifndef TENURE_TOOLS_EXEC_STATUS_SERVER_H_
#define TENURE_TOOLS_EXEC_STATUS_SERVER_H_

#include <memory>
#include <string>
#include <thread>

#include "absl/status/statusor.h"
#include "lib/elector/leader_elector.h"
#include "lib/kube/posix.h"

namespace tenure::exec {

// `address` is `IP:PORT`, `[IPv6]:PORT`, or `:PORT` for every interface.
absl::StatusOr<kube::Fd> Listen(const std::string& address);

// The Prometheus text format.
std::string MetricsPage(const LeaderElector& elector);

// It has a thread of its own, and no client can make another wait.
class StatusServer {
 public:
  // `elector` must outlive it.
  StatusServer(kube::Fd listener, const LeaderElector& elector);
  ~StatusServer();

 private:
  struct Client;

  void Serve();
  // Returns whether there is more to do for this client.
  bool Advance(Client& client) const;
  std::string Respond(const std::string& request) const;

  const kube::Fd listener_;
  const LeaderElector& elector_;
  kube::Bell stop_;
  std::thread thread_;
};

}  // namespace tenure::exec

#endif  // TENURE_TOOLS_EXEC_STATUS_SERVER_H_
