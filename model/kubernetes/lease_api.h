// The lock as HTTP sees it. The rules themselves are LeaseStore's. Every kind
// of lock is stored as a Lease.

#ifndef TENURE_MODEL_KUBERNETES_LEASE_API_H_
#define TENURE_MODEL_KUBERNETES_LEASE_API_H_

#include <map>
#include <set>
#include <string>
#include <utility>

#include "lib/protocol.h"
#include "model/kubernetes/http_message.h"
#include "model/kubernetes/leader_record.h"
#include "model/kubernetes/lease_codec.h"
#include "model/kubernetes/lease_store.h"
#include "model/kubernetes/target.h"
#include "sim/time.h"

namespace tenure::model {

class LeaseApi {
 public:
  // A request that is fit for the store.
  struct Call {
    LeaseKey key{};
    ObjectId lock;
    Target target;
    Request request;
    bool unreadable_version = false;
    bool lost_fields = false;
    // The store deletes the Lease, but the client sent an update.
    bool removes_last_finalizer = false;
  };

  // `date` is when the run starts. With no `namespaces`, every one exists.
  LeaseApi(const LeaseStore& store, WallTime date,
           std::set<std::string> namespaces)
      : store_(store), date_(date), namespaces_(std::move(namespaces)) {}

  // Completes a call that has its key, its lock and its target.
  Refusal Decode(const HttpRequest& request, Call& call);
  HttpResponse DryRun(const Call& call, sim::Time now);
  // For all but a list that succeeds.
  HttpResponse Encode(const Call& call, const Reply& reply);

  // Between the typed form and the lock's own kind of object.
  absl::StatusOr<Lease> FromObject(const ObjectId& lock,
                                   const nlohmann::json& object);
  nlohmann::json ToObject(const Call& call, const Lease& lease);

  LeaseCodec& codec() { return codec_; }

 private:
  Refusal DecodeObject(const HttpRequest& request, Call& call);
  Refusal DecodePatch(const HttpRequest& request, Call& call);
  Refusal DecodeDelete(const HttpRequest& request, Call& call);
  HttpResponse RefuseUnreadableVersion(const Call& call);
  void ApplyFinalizers(Call& call);
  WallTime CreationTime(LeaseKey key, Uid uid);

  const LeaseStore& store_;
  const WallTime date_;
  const std::set<std::string> namespaces_;
  LeaseCodec codec_;
  LeaderRecords records_;
  // The store forgets old revisions.
  std::map<Uid, WallTime> created_;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_KUBERNETES_LEASE_API_H_
