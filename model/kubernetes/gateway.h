// What the HTTP front ends of one run share: the cluster, and which of its
// objects is the lock.

#ifndef TENURE_MODEL_KUBERNETES_GATEWAY_H_
#define TENURE_MODEL_KUBERNETES_GATEWAY_H_

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "model/kubernetes/api_server.h"
#include "model/kubernetes/http.h"
#include "model/kubernetes/lease_api.h"
#include "model/kubernetes/object_api.h"
#include "model/kubernetes/shortfalls.h"
#include "model/kubernetes/tls.h"
#include "model/world/process.h"

namespace tenure::model {

class Gateway {
 public:
  // `date` is when the run starts. With no `namespaces`, every one exists.
  Gateway(ApiServer& server, const TlsIdentity& tls, WallTime date,
          std::set<std::string> namespaces = {})
      : server(server),
        tls(tls),
        api(server.store(), date, std::move(namespaces)) {}

  // `text` is the lock that the candidate's program names, or empty.
  absl::Status NameLock(const Candidate& candidate, const std::string& text);
  // Null until it is known.
  const ObjectId* LockOf(const Candidate& candidate) const;
  // Whether the request reads or writes the lock. The first Lease that is asked
  // for by name, or the first object to get a leader record, becomes the lock.
  bool Involves(const Process& process, const Target& target,
                const HttpRequest& request);

  // Answers a request that does not involve the lock, and is no watch of a
  // known resource.
  Response Serve(const Process& process, const Target& target,
                 const HttpRequest& request);
  // Also keeps its shortfall, if it has one.
  Response Record(const Process& process, const HttpRequest& request,
                  HttpResponse response);

  // Puts a line in the story.
  void Note(const Process& process, const std::string& text) const;

  ApiServer& server;
  const TlsIdentity& tls;
  Catalog catalog;
  ObjectStore store{server.store()};
  ObjectApi objects{catalog, store};
  LeaseApi api;
  Shortfalls shortfalls;
  // How many requests have changed an object, or may have.
  uint64_t writes = 0;
  // Once a fault has started, a program's failure may be its doing.
  bool faulted = false;
  // The first candidate that wrote each identity as its own.
  std::map<Identity, int> claims;
  // Text that events point to.
  const std::shared_ptr<std::deque<std::string>> notes =
      std::make_shared<std::deque<std::string>>();

 private:
  void SetLock(int lease, const ObjectId& lock);
  Response ServeUnknown(const Process& process, const Target& target,
                        const HttpRequest& request);

  // By the scenario's Lease.
  std::map<int, ObjectId> locks_;
  // The request that found each object missing.
  std::map<ObjectId, std::string> missing_;
  // Those that a program has had, and so does not lack if they are deleted.
  std::set<ObjectId> served_;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_KUBERNETES_GATEWAY_H_
