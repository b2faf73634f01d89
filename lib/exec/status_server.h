// Serves /healthz and /metrics for an elector.

#ifndef TENURE_LIB_EXEC_STATUS_SERVER_H_
#define TENURE_LIB_EXEC_STATUS_SERVER_H_

#include <memory>
#include <string>
#include <thread>

#include "absl/status/status.h"
#include "lib/elector/leader_elector.h"

namespace tenure::exec {

// No client can make another wait.
class StatusServer {
 public:
  StatusServer();
  ~StatusServer();

  // `address` is `IP:PORT`, `[IPv6]:PORT`, or `:PORT` for every interface.
  absl::Status Listen(const std::string& address);
  // Answers on a thread of its own until Stop, which `elector` must outlive.
  void Start(const LeaderElector& elector);
  void Stop();

 private:
  struct Listener;

  const std::unique_ptr<Listener> listener_;
  std::thread thread_;
};

}  // namespace tenure::exec

#endif  // TENURE_LIB_EXEC_STATUS_SERVER_H_
