#ifndef TENURE_MODEL_HOSTS_API_PORT_H_
#define TENURE_MODEL_HOSTS_API_PORT_H_

#include <poll.h>

#include <cstddef>
#include <map>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "lib/os/posix.h"
#include "model/hosts/credential_files.h"
#include "model/kubernetes/http_frontend.h"

namespace tenure::model {

// The sockets on which one life of a real program reaches the fake API server.
class ApiPort {
 public:
  ApiPort(Process& process, CredentialFiles& credentials, os::Fd listener,
          HttpFrontend frontend)
      : process_(process),
        credentials_(credentials),
        listener_(std::move(listener)),
        frontend_(std::move(frontend)) {}

  absl::Status IssueToken();
  // Tells the world what the program has sent.
  absl::Status Read();
  // Sends the program what the faults let through.
  absl::Status Write();
  void AddToPoll(std::vector<pollfd>& fds) const;

  HttpFrontend& frontend() { return frontend_; }
  const HttpFrontend& frontend() const { return frontend_; }

 private:
  struct Socket {
    os::Fd fd;
    bool full = false;
    // Served, but not yet taken from the socket. Closing a socket with bytes in
    // it is the one way to reset both a TCP and a Unix connection.
    size_t peeked = 0;
  };

  absl::Status Accept();

  Process& process_;
  CredentialFiles& credentials_;
  os::Fd listener_;
  HttpFrontend frontend_;
  std::map<ConnectionId, Socket> sockets_;
  bool token_expired_ = false;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_HOSTS_API_PORT_H_
