// The fake API server as HTTP sees it: paths, media types and Status objects.
// The rules themselves are LeaseStore's. docs/models.md lists what is left out.

#ifndef TENURE_MODEL_KUBERNETES_LEASE_API_H_
#define TENURE_MODEL_KUBERNETES_LEASE_API_H_

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <variant>

#include "lib/protocol.h"
#include "model/kubernetes/lease_codec.h"
#include "model/kubernetes/lease_store.h"
#include "sim/time.h"

namespace tenure::model {

struct HttpRequest {
  std::string method;
  // The path and the query.
  std::string target;
  std::string content_type;
  std::string accept;
  std::string body;
};

struct HttpResponse {
  int status = http::kOk;
  // JSON; for a watch, one event a line.
  std::string body;
};

// A Status object. The reason defaults to the usual one for `status`.
HttpResponse Failure(int status, const std::string& message,
                     const char* reason = nullptr);

class LeaseApi {
 public:
  // A request that is fit for the store.
  struct Call {
    LeaseKey key{};
    Request request;
    std::string space;
    std::string name;
    bool list = false;
    bool dry_run = false;
    bool unreadable_version = false;
    // The store deletes the Lease, but the client sent an update.
    bool removes_last_finalizer = false;
    // Where a watch resumes.
    Version after = Version::kNone;
  };

  // With no `namespaces`, every namespace exists.
  explicit LeaseApi(const LeaseStore& store,
                    std::set<std::string> namespaces = {})
      : store_(store), namespaces_(std::move(namespaces)) {}

  // Whether the request is about one named Lease.
  static bool Handles(const HttpRequest& request);

  // The call, or its refusal. `key` stands for whichever Lease it names.
  std::variant<Call, HttpResponse> Decode(const HttpRequest& request,
                                          LeaseKey key);
  HttpResponse DryRun(const Call& call, sim::Time now) const;
  HttpResponse Encode(const Call& call, const Reply& reply) const;
  // `type` is ADDED, MODIFIED or DELETED.
  std::string EncodeEvent(const Call& call, const char* type,
                          const Lease& lease) const;
  static std::string EncodeErrorEvent(int status);

  LeaseCodec& codec() { return codec_; }

 private:
  using Query = std::map<std::string, std::string>;

  std::optional<HttpResponse> DecodeRead(const Query& query, Call& call) const;
  std::optional<HttpResponse> DecodeObject(const HttpRequest& request,
                                           Call& call);
  std::optional<HttpResponse> DecodePatch(const HttpRequest& request,
                                          Call& call);
  std::optional<HttpResponse> DecodeDelete(const HttpRequest& request,
                                           Call& call);
  HttpResponse RefuseUnreadableVersion(const Call& call) const;
  void ApplyFinalizers(Call& call);

  const LeaseStore& store_;
  const std::set<std::string> namespaces_;
  LeaseCodec codec_;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_KUBERNETES_LEASE_API_H_
