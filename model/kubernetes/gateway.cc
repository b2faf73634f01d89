#include "model/kubernetes/gateway.h"

#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "lib/kube/json.h"
#include "lib/os/printable.h"
#include "model/kubernetes/body.h"

namespace tenure::model {
namespace {

std::string MethodAndPath(const HttpRequest& request) {
  return request.method + " " +
         request.target.substr(0, request.target.find('?'));
}

// With no name, if the request is not about one object.
ObjectId Addressee(const Target& target, const HttpRequest& request) {
  ObjectId id = target.id;
  if (!target.is_collection) return id;
  if (request.method == "GET") id.name = target.selector.Name();
  if (kube::Json object;
      request.method == "POST" && !ReadObject(request, object)) {
    id.name = MetadataText(object, "name");
  }
  return id;
}

bool CanBeLock(const Resource& resource) {
  return resource.Is(kLeaseResource) || CanHoldLeaderRecord(resource);
}

// The annotation's name is there as it is in JSON and in protobuf, but for the
// slash, which a JSON patch escapes.
bool WritesLeaderRecord(const HttpRequest& request) {
  const std::string name = kLeaderAnnotation;
  return absl::StrContains(request.body, name.substr(0, name.find('/')));
}

bool LooksLikeLock(const ObjectId& id, const HttpRequest& request) {
  return !id.space.empty() && !CheckDnsName(id.name) &&
         (id.resource->Is(kLeaseResource) ||
          (CanHoldLeaderRecord(*id.resource) && WritesLeaderRecord(request)));
}

}  // namespace

absl::Status Gateway::NameLock(const Candidate& candidate,
                               const std::string& text) {
  if (text.empty()) return absl::OkStatus();
  const std::vector<std::string> parts = absl::StrSplit(text, '/');
  const Resource* resource =
      catalog.Find(parts[0] == "leases" ? "coordination.k8s.io" : "", parts[0]);
  if (parts.size() != 3 || resource == nullptr || !CanBeLock(*resource) ||
      CheckDnsName(parts[1]) || CheckDnsName(parts[2])) {
    return absl::InvalidArgumentError(
        "lock: write leases/NAMESPACE/NAME, or the same with configmaps or "
        "endpoints");
  }
  const ObjectId named{resource, parts[1], parts[2]};
  if (LockOf(candidate) == nullptr) SetLock(candidate.lease, named);
  if (*LockOf(candidate) == named) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("lock: another candidate names ", LockOf(candidate)->Text(),
                   "; if they differ, give each a lease_name of its own"));
}

const ObjectId* Gateway::LockOf(const Candidate& candidate) const {
  const auto found = locks_.find(candidate.lease);
  return found == locks_.end() ? nullptr : &found->second;
}

void Gateway::SetLock(int lease, const ObjectId& lock) {
  locks_[lease] = lock;
  shortfalls.Withdraw(missing_[lock]);
  const Object existing = store.Take(lock);
  if (existing == nullptr) return;
  if (absl::StatusOr<Lease> typed = api.FromObject(lock, *existing);
      typed.ok()) {
    typed->version = Version::kNone;
    server.WriteAsOutsider(static_cast<LeaseKey>(lease),
                           {.verb = Verb::kCreate, .lease = *typed});
  }
}

bool Gateway::Involves(const Process& process, const Target& target,
                       const HttpRequest& request) {
  if (target.id.resource == nullptr || !CanBeLock(*target.id.resource) ||
      !target.subresource.empty()) {
    return false;
  }
  const Candidate& candidate = process.candidate();
  const ObjectId id = Addressee(target, request);
  if (LockOf(candidate) == nullptr && LooksLikeLock(id, request)) {
    SetLock(candidate.lease, id);
  }
  const ObjectId* lock = LockOf(candidate);
  if (lock == nullptr) return false;
  return target.is_collection && request.method == "GET" ? target.MayHold(*lock)
                                                         : id == *lock;
}

Response Gateway::Serve(const Process& process, const Target& target,
                        const HttpRequest& request) {
  if (target.id.resource == nullptr) {
    return ServeUnknown(process, target, request);
  }
  const RunContext& context = process.context();
  const uint64_t changes = store.changes();
  HttpResponse response =
      objects.Serve(target, request, context.scenario.WallAt(context.now()));
  const bool ok = response.status <= http::kCreated;
  // What the store could not read may be just what the request changes.
  if (store.changes() > changes ||
      (ok && !target.dry_run && response.shortfall == kOnlyMetadataKept)) {
    ++writes;
  }
  const ObjectId id = Addressee(target, request);
  const ObjectId* lock = LockOf(process.candidate());
  const bool is_list = target.is_collection && request.method != "POST";
  if (ok && !target.dry_run && !is_list) {
    served_.insert(id);
    shortfalls.Withdraw(missing_[id]);
  }
  if (request.method == "GET" && response.status == http::kNotFound &&
      response.shortfall.empty() && !served_.contains(id)) {
    response.shortfall =
        "it has no such object; cluster { manifests } adds one";
    missing_[id] = MethodAndPath(request);
  } else if (request.method == "DELETE" && target.is_collection &&
             lock != nullptr && target.MayHold(*lock)) {
    response.shortfall = "it deletes the lock only by name";
  } else if (response.status == http::kCreated && !target.dry_run &&
             lock != nullptr && LooksLikeLock(id, request)) {
    Note(process, absl::StrCat("creates ", id.Text(),
                               ", which faults on requests do not reach: the "
                               "lock is ",
                               lock->Text()));
  }
  return Record(process, request, std::move(response));
}

Response Gateway::ServeUnknown(const Process& process, const Target& target,
                               const HttpRequest& request) {
  const std::string& path = target.path;
  const bool reads = request.method == "GET";
  if (path == "/healthz" || path == "/livez" || path == "/readyz") {
    return {.body = "ok", .content_type = "text/plain"};
  }
  if (std::optional<std::string> document = catalog.Discover(path);
      document && reads) {
    return {.body = *std::move(document)};
  }
  HttpResponse refusal = NotServed(
      http::kNotFound,
      path.starts_with("/apis/")
          ? "it has no such API; cluster { manifests } adds one from its CRD"
          : "it has no such path");
  if (!reads || !target.is_collection) {
    return Record(process, request, std::move(refusal));
  }
  // A client that waits for its caches before it stands for election gets that
  // far if the collection is empty. Refused a watch-list, it lists instead.
  Record(process, request, refusal);
  if (target.watch_list) {
    return {
        http::kInvalid,
        Failure(http::kInvalid, "sendInitialEvents is not served here").body};
  }
  if (target.watch) return {.streams = true};
  return {.body = R"({"metadata":{"resourceVersion":"1"},"items":[]})"};
}

Response Gateway::Record(const Process& process, const HttpRequest& request,
                         HttpResponse response) {
  if (!response.shortfall.empty()) {
    shortfalls.Add(process.index(), MethodAndPath(request), response.shortfall);
  }
  return {.status = response.status, .body = std::move(response.body)};
}

void Gateway::Note(const Process& process, const std::string& text) const {
  constexpr size_t kMaxNotes = 100'000;
  if (notes->size() == kMaxNotes) return;
  process.context().Emit(
      {.candidate = process.index(),
       .text = notes->emplace_back(os::Printable(text)).c_str()});
}

}  // namespace tenure::model
