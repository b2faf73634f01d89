// One connection to the API server, on libcurl. Nothing here blocks.

#ifndef TENURE_LIB_KUBE_HTTP_CONNECTION_H_
#define TENURE_LIB_KUBE_HTTP_CONNECTION_H_

#include <poll.h>

#include <cstddef>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "lib/kube/cluster_config.h"
#include "lib/kube/credentials.h"
#include "lib/kube/server_url.h"
#include "lib/protocol.h"

namespace tenure::kube {

// The server accepts no object larger than 3 MiB.
inline constexpr size_t kMaxBodyBytes = size_t{4} << 20;

struct HttpRequest {
  std::string method = "GET";
  std::string path;
  std::string body;
  std::string content_type = "application/json";
  // Hand over the body of a 200 line by line, as it arrives.
  bool stream = false;
};

struct HttpEvent {
  RequestId id = RequestId::kNone;
  // False for a line of a stream, which is in `body`.
  bool last = true;
  // Not OK if no whole response came.
  absl::Status error;
  int status = 0;
  Duration retry_after{0};
  std::string body;
};

// It has a libcurl connection pool to itself, so its requests share one HTTP/2
// connection that nothing else uses, and destroying it closes that. A server
// that speaks only HTTP/1.1 needs a further socket while a stream is open.
//
// It sets no timeout: the core decides when to give up.
class HttpConnection {
 public:
  // `cluster` and `url` must outlive it.
  HttpConnection(const Cluster& cluster, const ServerUrl& url);
  HttpConnection(const HttpConnection&) = delete;
  HttpConnection& operator=(const HttpConnection&) = delete;
  ~HttpConnection();

  void Send(RequestId id, const HttpRequest& request,
            const Credentials& credentials);
  void Cancel(RequestId id);

  // Appends what to poll for, and returns when to stop waiting.
  MonoTime PrepareToPoll(std::vector<pollfd>& fds) const;
  // Makes progress after a poll, and returns what arrived.
  std::vector<HttpEvent> Advance(const std::vector<pollfd>& fds);

 private:
  class Transfer;

  static int OnSocket(void* easy, int socket, int what, void* self, void* data);
  static int OnTimer(void* multi, long milliseconds, void* self);

  const Cluster& cluster_;
  const ServerUrl& url_;
  void* multi_;
  std::map<RequestId, std::unique_ptr<Transfer>> transfers_;
  std::map<int, short> sockets_;
  MonoTime timer_ = kNever;
  std::vector<HttpEvent> events_;
};

}  // namespace tenure::kube

#endif  // TENURE_LIB_KUBE_HTTP_CONNECTION_H_
