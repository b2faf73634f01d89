#include "model/kubernetes/object_api.h"

#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "lib/kube/json.h"
#include "lib/os/status_macros.h"
#include "model/kubernetes/body.h"
#include "model/kubernetes/lease_codec.h"
#include "model/kubernetes/patch.h"

namespace tenure::model {
namespace {

using kube::Json;
using kube::Member;
using kube::TextMember;

// That of a real cluster's store.
constexpr size_t kMaxObjectBytes = size_t{1536} << 10;

HttpResponse About(const ObjectId& id, int status, const char* text,
                   const char* reason = nullptr) {
  return Failure(
      status,
      absl::StrCat(id.resource->FullName(), " \"", id.name, "\" ", text),
      reason);
}

HttpResponse NotFound(const ObjectId& id) {
  return About(id, http::kNotFound, "not found");
}

// Whether `wanted` has a uid or a resourceVersion that `object` has not.
bool Conflicts(const Json& wanted, const Json& object) {
  const auto differs = [&](const char* key) {
    const std::string value = TextMember(wanted, key);
    return !value.empty() && value != MetadataText(object, key);
  };
  return differs("uid") || differs("resourceVersion");
}

void CopyMember(const Json& from, const char* key, Json& to) {
  if (from.contains(key)) {
    to[key] = from[key];
  } else {
    to.erase(key);
  }
}

// What counts as a new generation when it changes.
Json Intent(const Resource& resource, Json object) {
  object.erase("metadata");
  if (resource.has_status) object.erase("status");
  return object;
}

Refusal Check(const ObjectId& id, const Json& object) {
  const std::string kind = TextMember(object, "kind");
  if (!kind.empty() && kind != id.resource->kind) {
    return Failure(http::kBadRequest, "the kind must be " + id.resource->kind);
  }
  if (id.resource->Is(kLeaseResource)) {
    const absl::StatusOr<Lease> lease = LeaseCodec().Decode(object);
    if (!lease.ok()) {
      return Failure(http::kBadRequest, std::string(lease.status().message()));
    }
    if (!IsValid(lease->spec)) return About(id, http::kInvalid, "is invalid");
  }
  if (Refusal refusal = CheckAddress(object, id.space, id.name)) return refusal;
  // Roles and their bindings may have any name, and so may Events about them.
  if ((id.resource->group == "rbac.authorization.k8s.io" ||
       id.resource->Is("events")) &&
      !id.name.empty()) {
    return std::nullopt;
  }
  return CheckDnsName(id.name);
}

// Makes equal objects equal as JSON.
void Normalise(const ObjectId& id, Json& object) {
  object.erase("kind");
  object.erase("apiVersion");
  Json& metadata = object["metadata"];
  if (id.resource->namespaced) {
    metadata["namespace"] = id.space;
  } else {
    metadata.erase("namespace");
  }
  const auto drop_if_empty = [](Json& parent, const char* key) {
    if (Member(parent, key).empty()) parent.erase(key);
  };
  for (const char* key :
       {"labels", "annotations", "finalizers", "ownerReferences"}) {
    drop_if_empty(metadata, key);
  }
  if (id.resource->Is("secrets") && Member(object, "stringData").is_object()) {
    if (!Member(object, "data").is_object()) object["data"] = Json::object();
    const Json plain = object["stringData"];
    for (const auto& [key, value] : plain.items()) {
      object["data"][key] = absl::Base64Escape(TextMember(plain, key.c_str()));
    }
    object.erase("stringData");
  }
  if (!id.resource->custom) drop_if_empty(object, "data");
}

// The server checks no credentials, so everyone may do everything.
HttpResponse Review(const Target& target, Json review) {
  const Json user = {{"username", "tenure"}};
  const Json all = Json::array({"*"});
  const Json rule = {{"verbs", all}, {"apiGroups", all}, {"resources", all}};
  review["status"] = {{"allowed", true},
                      {"resourceRules", Json::array({rule})},
                      {"nonResourceRules", Json::array()},
                      {"incomplete", false},
                      {"authenticated", true},
                      {"user", user},
                      {"userInfo", user}};
  return {http::kCreated, ShowObject(target, review)};
}

}  // namespace

absl::Status ObjectApi::Seed(Json object, WallTime now) {
  now_ = now;
  const std::string api_version = TextMember(object, "apiVersion");
  const std::string kind = TextMember(object, "kind");
  if (api_version.empty() || kind.empty()) {
    return absl::InvalidArgumentError("an object needs apiVersion and kind");
  }
  const size_t slash = api_version.find('/');
  ObjectId id{
      catalog_.FindKind(
          slash == std::string::npos ? "" : api_version.substr(0, slash), kind),
      MetadataText(object, "namespace"), MetadataText(object, "name")};
  if (id.resource == nullptr) {
    return absl::InvalidArgumentError(
        absl::StrCat("the cluster has no ", kind, " in ", api_version,
                     "; add its CustomResourceDefinition to the manifests"));
  }
  if (id.space.empty()) id.space = "default";
  if (!id.resource->namespaced) id.space.clear();
  if (const Refusal refusal = Check(id, object)) {
    return absl::InvalidArgumentError(
        TextMember(ParseJson(refusal->body), "message"));
  }
  if (id.resource->Is(kCrdResource)) {
    TENURE_RETURN_IF_ERROR(catalog_.Define(object));
  }
  Normalise(id, object);
  Initialise(id, object);
  store_.Seed(id, std::move(object));
  if (!store_.full()) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("the objects take more than the limit of ",
                   kMaxStoredBytes >> 20, " MiB"));
}

HttpResponse ObjectApi::Serve(const Target& target, const HttpRequest& request,
                              WallTime now) {
  now_ = now;
  if (!target.subresource.empty() &&
      !(target.subresource == "status" && target.id.resource->has_status)) {
    return NotServed(http::kNotFound, "it has no such subresource");
  }
  bool lost_fields = false;
  HttpResponse response = Dispatch(target, request, lost_fields);
  if (lost_fields && !target.id.resource->is_review) {
    response.shortfall = kOnlyMetadataKept;
  }
  return response;
}

HttpResponse ObjectApi::Dispatch(const Target& target,
                                 const HttpRequest& request,
                                 bool& lost_fields) {
  const std::string& method = request.method;
  const bool one = !target.is_collection;
  if (method == "GET" && one) {
    const Object object = store_.Find(target.id);
    if (object == nullptr) return NotFound(target.id);
    return {.body = ShowObject(target, *object)};
  }
  if (method == "GET") {
    return {.body = ShowList(target, store_.List(target), store_.Checkpoint())};
  }
  if (method == "PATCH" && one) return Patch(target, request);
  const bool has_place =
      !target.id.space.empty() || !target.id.resource->namespaced;
  if (!has_place || (method != "DELETE" && method != (one ? "PUT" : "POST"))) {
    return Failure(http::kMethodNotAllowed,
                   "the server does not allow this method here");
  }
  Json body = Json::object();
  if (method != "DELETE" || !request.body.empty()) {
    if (Refusal refusal = ReadObject(request, body, &lost_fields)) {
      return *refusal;
    }
  }
  if (method == "POST") return Create(target, std::move(body));
  if (method == "PUT") return Update(target, std::move(body));
  Target deleted = target;
  deleted.dry_run |= !Member(body, "dryRun").empty();
  return one ? Delete(deleted, body) : DeleteCollection(deleted);
}

void ObjectApi::Initialise(const ObjectId& id, Json& object) {
  const Resource& resource = *id.resource;
  Json& metadata = object["metadata"];
  metadata["uid"] =
      absl::StrFormat("7e9a7e01-0000-4000-8000-%012d", ++created_);
  metadata["creationTimestamp"] = TimeText(AbslTime(now_));
  metadata.erase("deletionTimestamp");
  if (resource.custom || (resource.has_status && !resource.group.empty())) {
    metadata["generation"] = 1;
  }
  if (resource.Is("namespaces")) object["status"] = {{"phase", "Active"}};
  if (resource.Is(kCrdResource)) {
    object["status"] = {
        {"acceptedNames", Member(Member(object, "spec"), "names")},
        {"conditions", Json::parse(R"([{"type":"NamesAccepted","status":"True"},
                                       {"type":"Established","status":"True"}])")}};
  }
}

HttpResponse ObjectApi::Create(const Target& collection, Json object) {
  if (collection.id.resource->is_review) return Review(collection, object);
  Target target = collection;
  ObjectId& id = target.id;
  const std::string prefix = MetadataText(object, "generateName");
  if (MetadataText(object, "name").empty() && !prefix.empty()) {
    object["metadata"]["name"] = absl::StrFormat("%s%05d", prefix, ++created_);
  }
  id.name = MetadataText(object, "name");
  if (Refusal refusal = Check(id, object)) return *refusal;
  if (!MetadataText(object, "resourceVersion").empty() && !target.dry_run) {
    return Failure(http::kInternalError,
                   "a new object must have no resourceVersion");
  }
  if (store_.Find(id) != nullptr) {
    return About(id, http::kConflict, "already exists", "AlreadyExists");
  }
  if (id.resource->has_status) object.erase("status");
  Normalise(id, object);
  Initialise(id, object);
  return Commit(target, http::kCreated, std::move(object));
}

HttpResponse ObjectApi::Update(const Target& target, Json object) {
  const ObjectId& id = target.id;
  const Resource& resource = *id.resource;
  if (Refusal refusal = Check(id, object)) return *refusal;
  const Object old = store_.Find(id);
  if (old == nullptr) {
    if (!resource.Is(kLeaseResource) && !resource.Is("endpoints")) {
      return NotFound(id);
    }
    if (!MetadataText(object, "uid").empty()) {
      return About(id, http::kConflict, "has been deleted");
    }
    object["metadata"].erase("resourceVersion");
    return Create(target, std::move(object));
  }
  if (Conflicts(object["metadata"], *old)) {
    return About(id, http::kConflict, "has been modified since it was read");
  }
  if (MetadataText(object, "resourceVersion").empty() &&
      (resource.custom || resource.Is(kLeaseResource))) {
    return About(id, http::kInvalid, "needs its resourceVersion for an update");
  }
  if (target.subresource == "status") {
    const Json sent = std::exchange(object, *old);
    CopyMember(sent, "status", object);
  } else if (resource.has_status) {
    CopyMember(*old, "status", object);
  }
  Normalise(id, object);
  Json& metadata = object["metadata"];
  for (const char* key : {"uid", "resourceVersion", "creationTimestamp",
                          "deletionTimestamp", "generation"}) {
    CopyMember((*old)["metadata"], key, metadata);
  }
  if (Member(metadata, "generation").is_number_integer() &&
      Intent(resource, object) != Intent(resource, *old)) {
    metadata["generation"] = metadata["generation"].get<int64_t>() + 1;
  }
  if (object == *old) return {.body = ShowObject(target, object)};
  if (metadata.contains("deletionTimestamp") &&
      !metadata.contains("finalizers")) {
    if (!target.dry_run) store_.Erase(id);
    return {.body = ShowObject(target, object)};
  }
  return Commit(target, http::kOk, std::move(object));
}

HttpResponse ObjectApi::Patch(const Target& target,
                              const HttpRequest& request) {
  const std::optional<PatchKind> kind = KindOfPatch(request);
  if (!kind || (kind == PatchKind::kStrategic && target.id.resource->custom)) {
    return Failure(kUnsupportedMediaType, "unsupported kind of patch");
  }
  const bool applies = kind == PatchKind::kApply;
  const Json patch = ParseJson(request.body);
  if (applies && !patch.is_object()) {
    return NotServed(kUnsupportedMediaType, "it applies JSON, but not YAML");
  }
  const Object old = store_.Find(target.id);
  HttpResponse response;
  if (old != nullptr) {
    Json object = *old;
    if (Refusal refusal = ApplyPatch(*kind, patch, object)) return *refusal;
    if (MetadataText(object, "name") == target.id.name &&
        MetadataText(object, "uid") != MetadataText(*old, "uid") &&
        MetadataText(object, "resourceVersion") ==
            MetadataText(*old, "resourceVersion")) {
      return Failure(http::kInvalid, "metadata.uid cannot change");
    }
    response = Update(target, std::move(object));
  } else if (applies && target.subresource.empty()) {
    response = Check(target.id, patch).value_or(HttpResponse{});
    if (response.status == http::kOk) response = Create(target, patch);
  } else {
    return NotFound(target.id);
  }
  if (applies) {
    response.shortfall =
        "it merges a server-side apply, and tracks no field managers";
  }
  return response;
}

// While an object has finalizers, deleting only marks it.
HttpResponse ObjectApi::Delete(const Target& target, const Json& options) {
  const Object old = store_.Find(target.id);
  if (old == nullptr) return NotFound(target.id);
  if (Conflicts(Member(options, "preconditions"), *old)) {
    return About(target.id, http::kConflict, "does not meet the preconditions");
  }
  Json object = *old;
  Json& metadata = object["metadata"];
  if (!metadata.contains("finalizers")) {
    if (!target.dry_run) store_.Erase(target.id);
    return Success();
  }
  if (metadata.contains("deletionTimestamp")) {
    return {.body = ShowObject(target, object)};
  }
  metadata["deletionTimestamp"] = TimeText(AbslTime(now_));
  if (Member(metadata, "generation").is_number_integer()) {
    metadata["generation"] = metadata["generation"].get<int64_t>() + 1;
  }
  return Commit(target, http::kOk, std::move(object));
}

HttpResponse ObjectApi::DeleteCollection(const Target& target) {
  const Json items = store_.List(target);
  Target each = target;
  for (const Json& item : items) {
    each.id.name = MetadataText(item, "name");
    Delete(each, Json::object());
  }
  return {.body = ShowList(target, items, store_.Checkpoint())};
}

HttpResponse ObjectApi::Commit(const Target& target, int status, Json object) {
  // Patches can grow an object past what one body may hold.
  const std::string text = kube::Print(object);
  if (text.size() > kMaxObjectBytes || ParseJson(text).is_discarded()) {
    return Failure(kTooLarge, "the object is too large, or too deep");
  }
  if (target.dry_run) return {status, ShowObject(target, object)};
  if (store_.full()) {
    return NotServed(kInsufficientStorage,
                     absl::StrCat("it stores at most ", kMaxStoredBytes >> 20,
                                  " MiB of objects"));
  }
  if (target.id.resource->Is(kCrdResource)) {
    if (const absl::Status defined = catalog_.Define(object); !defined.ok()) {
      return Failure(http::kInvalid, std::string(defined.message()));
    }
  }
  return {status,
          ShowObject(target, *store_.Put(target.id, std::move(object)))};
}

}  // namespace tenure::model
