// Talks to the fake API server as a real program does, but in virtual time.

#ifndef TENURE_TESTS_SUPPORT_HTTP_CLIENT_H_
#define TENURE_TESTS_SUPPORT_HTTP_CLIENT_H_

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/kubernetes/http_frontend.h"
#include "model/runner/simulation.h"

namespace tenure::model {

// Sends HTTP/1.1 bytes through the front end, the network and the server. Each
// Lease gets a candidate of its own, since a candidate may name only one.
class HttpClient {
 public:
  // With no `namespaces`, every namespace exists.
  explicit HttpClient(std::set<std::string> namespaces = {});

  // A watch gets the events that are there already.
  HttpResponse Call(const std::string& lease, const HttpRequest& request);

 private:
  class Program;

  const Scenario scenario_;
  const TlsIdentity tls_;
  Simulation simulation_;
  Gateway gateway_;
  std::vector<HttpFrontend*> frontends_;
  std::map<std::string, size_t> candidates_;
};

}  // namespace tenure::model

#endif  // TENURE_TESTS_SUPPORT_HTTP_CLIENT_H_
