// A small HTTP server for probes, metrics and sidecars.

#ifndef TENURE_LIB_EXEC_STATUS_SERVER_H_
#define TENURE_LIB_EXEC_STATUS_SERVER_H_

#include <functional>
#include <memory>
#include <string>
#include <thread>

#include "absl/status/status.h"
#include "lib/protocol.h"

namespace tenure::exec {

struct PageRequest {
  std::string method;
  std::string path;
  bool from_loopback = false;
};

struct Page {
  int status = http::kOk;
  std::string body;
  std::string content_type = "text/plain; charset=utf-8";
  // With a 405: the methods that the page takes.
  std::string allow;
};

// No client can make another wait.
class StatusServer {
 public:
  using Pages = std::function<Page(const PageRequest&)>;

  StatusServer();
  ~StatusServer();

  // `address` is `IP:PORT`, `[IPv6]:PORT`, or `:PORT` for every interface.
  absl::Status Listen(const std::string& address);
  // Answers on a thread of its own until Stop.
  void Start(Pages pages);
  void Stop();

 private:
  struct Listener;

  Pages pages_;
  const std::unique_ptr<Listener> listener_;
  std::thread thread_;
};

}  // namespace tenure::exec

#endif  // TENURE_LIB_EXEC_STATUS_SERVER_H_
