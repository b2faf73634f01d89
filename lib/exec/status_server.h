// Serves /healthz and /metrics for an elector.

#ifndef TENURE_LIB_EXEC_STATUS_SERVER_H_
#define TENURE_LIB_EXEC_STATUS_SERVER_H_

#include <future>
#include <memory>
#include <string>

#include "absl/status/status.h"
#include "lib/elector/leader_elector.h"

namespace httplib {
class Server;
}  // namespace httplib

namespace tenure::exec {

class StatusServer {
 public:
  StatusServer();
  ~StatusServer();

  // `address` is `IP:PORT`, `[IPv6]:PORT`, or `:PORT` for every interface.
  absl::Status Listen(const std::string& address);
  // Answers on threads of its own until Stop, which `elector` must outlive.
  void Start(const LeaderElector& elector);
  void Stop();

 private:
  const std::unique_ptr<httplib::Server> server_;
  std::future<bool> serving_;
};

}  // namespace tenure::exec

#endif  // TENURE_LIB_EXEC_STATUS_SERVER_H_
