#include "model/kubernetes/lease_api.h"

#include <algorithm>
#include <chrono>
#include <optional>

#include "absl/strings/str_cat.h"
#include "lib/kube/json.h"
#include "model/kubernetes/body.h"
#include "model/kubernetes/patch.h"

namespace tenure::model {
namespace {

using nlohmann::json;

HttpResponse Undecodable(const absl::Status& status, int usual) {
  return Failure(absl::IsInternal(status) ? http::kInternalError : usual,
                 std::string(status.message()));
}

// Which fields a merge patch sets, given the Lease before and after it.
uint8_t PatchedFields(const json& patch, const Lease& before,
                      const Lease& after) {
  uint8_t fields = after.foreign != before.foreign ? kPatchForeign : 0;
  // Any patch drops a time that is shown as null.
  if (after.spec.acquire_time != before.spec.acquire_time) {
    fields |= kPatchAcquireTime;
  }
  if (after.spec.renew_time != before.spec.renew_time) {
    fields |= kPatchRenewTime;
  }
  for (const auto& [field, bit] : {std::pair("holderIdentity", kPatchHolder),
                                   {"leaseDurationSeconds", kPatchDuration},
                                   {"acquireTime", kPatchAcquireTime},
                                   {"renewTime", kPatchRenewTime},
                                   {"leaseTransitions", kPatchTransitions}}) {
    if (patch.contains("spec") &&
        (patch["spec"].is_null() || patch["spec"].contains(field))) {
      fields |= bit;
    }
  }
  return fields;
}

}  // namespace

absl::StatusOr<Lease> LeaseApi::FromObject(const ObjectId& lock,
                                           const json& object) {
  return codec_.Decode(
      CanHoldLeaderRecord(*lock.resource) ? records_.ToLease(object) : object);
}

json LeaseApi::ToObject(const Call& call, const Lease& lease) {
  json object = codec_.Encode(lease, call.lock.space, call.lock.name);
  object["metadata"]["creationTimestamp"] =
      TimeText(AbslTime(CreationTime(call.key, lease.uid)));
  return CanHoldLeaderRecord(*call.lock.resource)
             ? records_.FromLease(std::move(object))
             : object;
}

WallTime LeaseApi::CreationTime(LeaseKey key, Uid uid) {
  const std::span<const Revision> revisions = store_.revisions(key);
  if (created_.contains(uid)) return created_[uid];
  const auto first = std::ranges::find(
      revisions, uid, [](const Revision& each) { return each.lease.uid; });
  // Only a dry run shows a Lease that was never stored.
  if (first == revisions.end()) return date_;
  return created_[uid] = date_ + std::chrono::floor<std::chrono::microseconds>(
                                     first->at.time_since_epoch());
}

HttpResponse LeaseApi::DryRun(const Call& call, sim::Time now) {
  // Only the storage that a dry run skips refuses a version on a create.
  Request trial = call.request;
  if (trial.verb == Verb::kCreate) trial.lease.version = Version::kNone;
  Reply reply;
  reply.status =
      LeaseStore(store_).Apply(call.key, trial, now, reply.lease).status;
  const Revision& latest = store_.Latest(call.key);
  reply.lease.version =
      latest.deleted ? call.request.lease.version : latest.lease.version;
  return Encode(call, reply);
}

Refusal LeaseApi::Decode(const HttpRequest& request, Call& call) {
  const std::string& method = request.method;
  Refusal refusal;
  if (method == "GET") {
    call.request.verb = call.target.watch ? Verb::kWatch : Verb::kGet;
  } else if (method == (call.target.is_collection ? "POST" : "PUT")) {
    refusal = DecodeObject(request, call);
    if (!refusal && call.unreadable_version) {
      refusal = RefuseUnreadableVersion(call);
    }
  } else if (method == "PATCH") {
    refusal = DecodePatch(request, call);
  } else if (method == "DELETE") {
    refusal = DecodeDelete(request, call);
  } else {
    refusal = Failure(http::kMethodNotAllowed,
                      "the server does not allow this method here");
  }
  if (!refusal) ApplyFinalizers(call);
  return refusal;
}

// The server checks the uid before it parses the version.
HttpResponse LeaseApi::RefuseUnreadableVersion(const Call& call) {
  const Revision& current = store_.Latest(call.key);
  const Uid uid = call.request.lease.uid;
  if (uid != Uid::kNone && (current.deleted || uid != current.lease.uid)) {
    return Encode(call, {.status = http::kConflict});
  }
  return Failure(http::kInternalError, "the resourceVersion is not a number");
}

Refusal LeaseApi::DecodeObject(const HttpRequest& request, Call& call) {
  const ObjectId& lock = call.lock;
  json object;
  if (Refusal refusal = ReadObject(request, object, &call.lost_fields)) {
    return refusal;
  }
  const bool creates = request.method == "POST";
  absl::StatusOr<Lease> lease = FromObject(lock, object);
  if (!creates && absl::IsInternal(lease.status())) {
    call.unreadable_version = true;
    object["metadata"].erase("resourceVersion");
    lease = FromObject(lock, object);
  }
  if (!lease.ok()) return Undecodable(lease.status(), http::kBadRequest);
  if (Refusal refusal = CheckAddress(object, lock.space, lock.name)) {
    return refusal;
  }
  if (!namespaces_.empty() && !namespaces_.contains(lock.space)) {
    return Failure(http::kNotFound,
                   absl::StrCat("namespaces \"", lock.space, "\" not found"));
  }
  call.request = {.verb = creates ? Verb::kCreate : Verb::kUpdate,
                  .lease = *lease};
  // Unlike a Lease, these may be replaced with no resourceVersion, and an
  // update does not create a ConfigMap. The store treats a patch so.
  if (!creates && CanHoldLeaderRecord(*lock.resource) &&
      (lease->version == Version::kNone ||
       (lock.resource->Is("configmaps") && lease->uid == Uid::kNone))) {
    call.request.verb = Verb::kPatch;
    call.request.patched = kPatchSpec | kPatchForeign;
  }
  return std::nullopt;
}

// The patch is tried on the present object to learn which fields it sets; the
// store then sets those on whatever the object is when the request arrives.
Refusal LeaseApi::DecodePatch(const HttpRequest& request, Call& call) {
  const std::optional<PatchKind> kind = KindOfPatch(request);
  if (!kind) return Failure(kUnsupportedMediaType, "unsupported kind of patch");
  if (kind == PatchKind::kApply) {
    return NotServed(kUnsupportedMediaType,
                     "it has no server-side apply for the lock");
  }
  call.request.verb = Verb::kPatch;
  const Revision& current = store_.Latest(call.key);
  if (current.deleted) return Encode(call, {.status = http::kNotFound});
  const json patch = ParseJson(request.body);
  json object = ToObject(call, current.lease);
  if (Refusal refusal = ApplyPatch(*kind, patch, object)) return refusal;
  const absl::StatusOr<Lease> lease = FromObject(call.lock, object);
  if (!lease.ok()) return Undecodable(lease.status(), http::kInvalid);
  if (MetadataText(object, "name") != call.lock.name) {
    return Failure(http::kBadRequest, "a patch cannot rename the object");
  }
  if (lease->uid != Uid::kNone && lease->uid != current.lease.uid &&
      lease->version == current.lease.version) {
    return Failure(http::kInvalid, "metadata.uid cannot change");
  }
  call.request.lease = *lease;
  if (kind == PatchKind::kJson || lease->version == Version::kNone) {
    call.request.verb = Verb::kUpdate;
    return std::nullopt;
  }
  if (MetadataText(patch, "resourceVersion").empty()) {
    call.request.lease.version = Version::kNone;
  }
  call.request.lease.uid = Uid::kNone;
  call.request.patched = PatchedFields(patch, current.lease, *lease);
  if (CanHoldLeaderRecord(*call.lock.resource) &&
      lease->spec != current.lease.spec) {
    call.request.patched |= kPatchSpec;
  }
  return std::nullopt;
}

Refusal LeaseApi::DecodeDelete(const HttpRequest& request, Call& call) {
  json options = json::object();
  if (!request.body.empty()) {
    if (Refusal refusal = ReadObject(request, options)) return refusal;
  }
  call.target.dry_run |= !kube::Member(options, "dryRun").empty();
  const absl::StatusOr<Lease> preconditions =
      codec_.Decode({{"metadata", options.value("preconditions", json())}});
  if (!preconditions.ok()) {
    return Undecodable(preconditions.status(), http::kBadRequest);
  }
  call.request = {.verb = Verb::kDelete, .lease = *preconditions};
  return std::nullopt;
}

// While a Lease has finalizers, deleting only marks it; it goes with the last.
void LeaseApi::ApplyFinalizers(Call& call) {
  const Revision& current = store_.Latest(call.key);
  Request& request = call.request;
  if (current.deleted || !IsWrite(request.verb) ||
      request.verb == Verb::kCreate) {
    return;
  }
  json object = codec_.Encode(current.lease, call.lock.space, call.lock.name);
  if (request.verb == Verb::kDelete &&
      object["metadata"].contains("finalizers")) {
    object["metadata"]["deletionTimestamp"] = "2026-01-01T00:00:00Z";
    request.verb = Verb::kPatch;
    request.patched = kPatchForeign;
    request.lease.foreign = codec_.Decode(object)->foreign;
  } else if (request.verb != Verb::kDelete &&
             object["metadata"].contains("deletionTimestamp") &&
             !codec_
                  .Encode(request.lease, call.lock.space,
                          call.lock.name)["metadata"]
                  .contains("finalizers")) {
    request.verb = Verb::kDelete;
    call.removes_last_finalizer = true;
  }
}

HttpResponse LeaseApi::Encode(const Call& call, const Reply& reply) {
  if (reply.ok() && call.request.verb == Verb::kDelete &&
      !call.removes_last_finalizer) {
    return Success();
  }
  if (reply.ok()) {
    return {reply.status, ShowObject(call.target, ToObject(call, reply.lease))};
  }
  const std::string subject = absl::StrCat(call.lock.resource->FullName(),
                                           " \"", call.lock.name, "\" ");
  switch (reply.status) {
    case http::kNotFound:
      return Failure(reply.status, subject + "not found");
    case http::kConflict:
      if (call.request.verb == Verb::kCreate) {
        return Failure(reply.status, subject + "already exists",
                       "AlreadyExists");
      }
      if (UidDiffers(call.request.lease, store_.Latest(call.key))) {
        return Failure(reply.status, subject + "has been deleted");
      }
      return Failure(reply.status,
                     subject + "has been modified since it was read");
    // Programs log the message and not the status, so it must tell them apart.
    case http::kUnauthorized:
      return Failure(reply.status, "Unauthorized");
    case http::kForbidden:
      return Failure(reply.status, subject + "is forbidden");
    case http::kTooManyRequests:
      return Failure(reply.status, "Too many requests");
    case http::kInvalid:
      return Failure(reply.status, subject + "is invalid");
    default:
      return Failure(reply.status, subject + "could not be served");
  }
}

}  // namespace tenure::model
