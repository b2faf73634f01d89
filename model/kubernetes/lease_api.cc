#include "model/kubernetes/lease_api.h"

#include <curl/curl.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "nlohmann/json.hpp"

namespace tenure::model {
namespace {

using nlohmann::json;

constexpr char kPrefix[] = "/apis/coordination.k8s.io/v1/namespaces/";
constexpr int kNotAcceptable = 406;
constexpr int kUnsupportedMediaType = 415;
constexpr int kTimeout = 504;

std::string Dump(const json& value) {
  return value.dump(-1, ' ', false, json::error_handler_t::replace);
}

// Discarded if malformed, or nested deeply enough to overflow the stack later.
json Parse(const std::string& body) {
  constexpr int kMaxDepth = 100;
  bool too_deep = false;
  const json parsed = json::parse(
      body,
      [&](int depth, json::parse_event_t, json&) {
        return !(too_deep |= depth > kMaxDepth);
      },
      false);
  return too_deep ? json(json::value_t::discarded) : parsed;
}

struct Target {
  std::string space;
  std::string name;
  bool collection = false;
  std::map<std::string, std::string> query;
};

std::string Unescape(const std::string& text) {
  const std::unique_ptr<char, decltype(&curl_free)> plain(
      curl_easy_unescape(nullptr, text.c_str(), 0, nullptr), curl_free);
  return plain.get();
}

std::optional<Target> ParseTarget(const HttpRequest& request) {
  auto [path, query] = std::pair<absl::string_view, absl::string_view>(
      absl::StrSplit(request.target, absl::MaxSplits('?', 1)));
  if (!absl::ConsumePrefix(&path, kPrefix)) return std::nullopt;
  const std::vector<std::string> parts = absl::StrSplit(path, '/');
  if (parts.size() < 2 || parts.size() > 3 || parts[1] != "leases") {
    return std::nullopt;
  }
  Target target{.space = parts[0],
                .name = parts.size() == 3 ? parts[2] : "",
                .collection = parts.size() == 2};
  for (const absl::string_view pair :
       absl::StrSplit(query, '&', absl::SkipEmpty())) {
    const auto [key, value] = std::pair<std::string, std::string>(
        absl::StrSplit(pair, absl::MaxSplits('=', 1)));
    target.query[key] = Unescape(value);
  }
  if (!target.collection || request.method == "POST") return target;
  absl::string_view selector = target.query["fieldSelector"];
  if (request.method != "GET" ||
      !absl::ConsumePrefix(&selector, "metadata.name=")) {
    return std::nullopt;
  }
  target.name = std::string(selector);
  return target;
}

bool IsDnsSubdomain(const std::string& name) {
  const auto edge = [](char c) {
    return absl::ascii_islower(c) || absl::ascii_isdigit(c);
  };
  for (const absl::string_view label : absl::StrSplit(name, '.')) {
    if (label.empty() || !edge(label.front()) || !edge(label.back()) ||
        !std::all_of(label.begin(), label.end(),
                     [&](char c) { return edge(c) || c == '-'; })) {
      return false;
    }
  }
  return name.size() <= 253;
}

std::string MediaType(const HttpRequest& request) {
  return request.content_type.substr(0, request.content_type.find(';'));
}

std::string Metadata(const json& object, const char* key) {
  const json::json_pointer at(absl::StrCat("/metadata/", key));
  return object.contains(at) && object[at].is_string()
             ? object[at].get<std::string>()
             : "";
}

HttpResponse Undecodable(const absl::Status& status, int usual) {
  return Failure(absl::IsInternal(status) ? http::kInternalError : usual,
                 std::string(status.message()));
}

// Kubernetes lets "replace" set a field that is absent.
std::optional<json> ApplyJsonPatch(const json& object, json patch) {
  try {
    for (json& step : patch) {
      if (step.at("op") == "replace") step["op"] = "add";
    }
    return object.patch(patch);
  } catch (const json::exception&) {
    return std::nullopt;
  }
}

const char* UsualReason(int status) {
  static const auto* const kReasons =
      new std::map<int, const char*>{{400, "BadRequest"},
                                     {401, "Unauthorized"},
                                     {403, "Forbidden"},
                                     {404, "NotFound"},
                                     {405, "MethodNotAllowed"},
                                     {406, "NotAcceptable"},
                                     {409, "Conflict"},
                                     {410, "Expired"},
                                     {415, "UnsupportedMediaType"},
                                     {422, "Invalid"},
                                     {429, "TooManyRequests"},
                                     {503, "ServiceUnavailable"},
                                     {504, "Timeout"}};
  const auto found = kReasons->find(status);
  return found == kReasons->end() ? nullptr : found->second;
}

}  // namespace

HttpResponse Failure(int status, const std::string& message,
                     const char* reason) {
  json body = {{"kind", "Status"},           {"apiVersion", "v1"},
               {"metadata", json::object()}, {"status", "Failure"},
               {"message", message},         {"code", status}};
  if (reason == nullptr) reason = UsualReason(status);
  if (reason != nullptr) body["reason"] = reason;
  return {status, Dump(body)};
}

bool LeaseApi::Handles(const HttpRequest& request) {
  return ParseTarget(request).has_value();
}

HttpResponse LeaseApi::DryRun(const Call& call, sim::Time now) const {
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

std::variant<LeaseApi::Call, HttpResponse> LeaseApi::Decode(
    const HttpRequest& request, LeaseKey key) {
  std::optional<Target> target = ParseTarget(request);
  if (!target) {
    return Failure(http::kNotFound,
                   "the server could not find the requested resource");
  }
  if (target->query.contains("timeout") &&
      !sim::ParseDuration(target->query["timeout"]).ok()) {
    return Failure(http::kBadRequest, "the timeout is not a duration");
  }
  const auto accepts = [&](const char* type) {
    return absl::StrContains(request.accept, type);
  };
  if (!request.accept.empty() && !accepts("json") && !accepts("*/*") &&
      !accepts("protobuf")) {
    return Failure(kNotAcceptable, "only application/json is served");
  }
  Call call{.key = key,
            .space = target->space,
            .name = target->name,
            .list = target->collection,
            .dry_run = target->query.contains("dryRun")};
  if (request.method == "PUT" ||
      (request.method == "POST" && target->collection)) {
    call.list = false;
    if (auto refusal = DecodeObject(request, call)) return *refusal;
  }
  std::optional<HttpResponse> refusal;
  if (request.method == "GET") {
    refusal = DecodeRead(target->query, call);
  } else if (request.method == "PATCH") {
    refusal = DecodePatch(request, call);
  } else if (request.method == "DELETE") {
    refusal = DecodeDelete(request, call);
  } else if (call.unreadable_version) {
    refusal = RefuseUnreadableVersion(call);
  } else if (!IsWrite(call.request.verb)) {
    refusal = Failure(http::kMethodNotAllowed,
                      "the server does not allow this method here");
  }
  if (refusal) return *refusal;
  ApplyFinalizers(call);
  return call;
}

// The server checks the uid before it parses the version.
HttpResponse LeaseApi::RefuseUnreadableVersion(const Call& call) const {
  const Revision& current = store_.Latest(call.key);
  const Uid uid = call.request.lease.uid;
  if (uid != Uid::kNone && (current.deleted || uid != current.lease.uid)) {
    return Encode(call, {.status = http::kConflict});
  }
  return Failure(http::kInternalError, "the resourceVersion is not a number");
}

std::optional<HttpResponse> LeaseApi::DecodeRead(const Query& query,
                                                 Call& call) const {
  const auto value = [&](const char* key) {
    return query.contains(key) ? query.at(key) : "";
  };
  uint64_t version = 0;
  if (!value("resourceVersion").empty() &&
      !absl::SimpleAtoi(value("resourceVersion"), &version)) {
    return Failure(http::kInternalError, "the resourceVersion is not a number");
  }
  call.after = static_cast<Version>(version);
  if (call.list && (value("watch") == "true" || value("watch") == "1")) {
    call.request.verb = Verb::kWatch;
  } else if (call.after > store_.version()) {
    return Failure(kTimeout, "Too large resource version");
  }
  return std::nullopt;
}

std::optional<HttpResponse> LeaseApi::DecodeObject(const HttpRequest& request,
                                                   Call& call) {
  const std::string type = MediaType(request);
  absl::StatusOr<json> object;
  if (type == "application/vnd.kubernetes.protobuf") {
    object = LeaseCodec::FromProtobuf(request.body);
  } else if (type.empty() || type == "application/json") {
    object = Parse(request.body);
  } else {
    return Failure(kUnsupportedMediaType,
                   "the body must be JSON or Kubernetes protobuf");
  }
  const bool creates = request.method == "POST";
  absl::StatusOr<Lease> lease =
      object.ok() ? codec_.Decode(*object) : object.status();
  if (!creates && absl::IsInternal(lease.status())) {
    call.unreadable_version = true;
    (*object)["metadata"].erase("resourceVersion");
    lease = codec_.Decode(*object);
  }
  if (!lease.ok()) return Undecodable(lease.status(), http::kBadRequest);
  const std::string space = Metadata(*object, "namespace");
  if (creates) call.name = Metadata(*object, "name");
  if ((!space.empty() && space != call.space) ||
      Metadata(*object, "name") != call.name) {
    return Failure(
        http::kBadRequest,
        "the object's name or namespace differs from the one in the URL");
  }
  if (!namespaces_.empty() && !namespaces_.contains(call.space)) {
    return Failure(http::kNotFound,
                   absl::StrCat("namespaces \"", call.space, "\" not found"));
  }
  if (!IsDnsSubdomain(call.name)) {
    return Failure(http::kInvalid,
                   "metadata.name must be a lowercase RFC 1123 subdomain");
  }
  call.request = {.verb = creates ? Verb::kCreate : Verb::kUpdate,
                  .lease = *lease};
  return std::nullopt;
}

// The patch is tried on the present object to learn which fields it sets; the
// store then sets those on whatever the object is when the request arrives.
std::optional<HttpResponse> LeaseApi::DecodePatch(const HttpRequest& request,
                                                  Call& call) {
  const std::string type = MediaType(request);
  const bool merges = type == "application/merge-patch+json" ||
                      type == "application/strategic-merge-patch+json";
  if (!merges && type != "application/json-patch+json") {
    return Failure(kUnsupportedMediaType, "unsupported kind of patch");
  }
  call.request.verb = Verb::kPatch;
  const Revision& current = store_.Latest(call.key);
  if (current.deleted) return Encode(call, {.status = http::kNotFound});
  const json patch = Parse(request.body);
  if (merges ? !patch.is_object() : !patch.is_array()) {
    return Failure(http::kBadRequest, "cannot read the patch");
  }

  const json before = codec_.Encode(current.lease, call.space, call.name);
  std::optional<json> after = merges ? before : ApplyJsonPatch(before, patch);
  if (!after) return Failure(http::kInvalid, "the patch does not apply");
  if (merges) after->merge_patch(patch);
  const absl::StatusOr<Lease> lease = codec_.Decode(*after);
  if (!lease.ok()) return Undecodable(lease.status(), http::kInvalid);
  if (Metadata(*after, "name") != call.name) {
    return Failure(http::kBadRequest, "a patch cannot rename the object");
  }
  if (lease->uid != Uid::kNone && lease->uid != current.lease.uid &&
      lease->version == current.lease.version) {
    return Failure(http::kInvalid, "metadata.uid cannot change");
  }
  call.request.lease = *lease;
  if (!merges || lease->version == Version::kNone) {
    call.request.verb = Verb::kUpdate;
    return std::nullopt;
  }
  if (Metadata(patch, "resourceVersion").empty()) {
    call.request.lease.version = Version::kNone;
  }
  call.request.lease.uid = Uid::kNone;
  if (lease->foreign != current.lease.foreign) {
    call.request.patched |= kPatchForeign;
  }
  // Any patch drops a time that is shown as null.
  if (lease->spec.acquire_time != current.lease.spec.acquire_time) {
    call.request.patched |= kPatchAcquireTime;
  }
  if (lease->spec.renew_time != current.lease.spec.renew_time) {
    call.request.patched |= kPatchRenewTime;
  }
  for (const auto& [field, bit] : {std::pair("holderIdentity", kPatchHolder),
                                   {"leaseDurationSeconds", kPatchDuration},
                                   {"acquireTime", kPatchAcquireTime},
                                   {"renewTime", kPatchRenewTime},
                                   {"leaseTransitions", kPatchTransitions}}) {
    if (patch.contains("spec") &&
        (patch["spec"].is_null() || patch["spec"].contains(field))) {
      call.request.patched |= bit;
    }
  }
  return std::nullopt;
}

std::optional<HttpResponse> LeaseApi::DecodeDelete(const HttpRequest& request,
                                                   Call& call) {
  const json options =
      request.body.empty() ? json::object() : Parse(request.body);
  if (!options.is_object()) {
    return Failure(http::kBadRequest, "cannot read the delete options");
  }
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
  json object = codec_.Encode(current.lease, call.space, call.name);
  if (request.verb == Verb::kDelete &&
      object["metadata"].contains("finalizers")) {
    object["metadata"]["deletionTimestamp"] = "2026-01-01T00:00:00Z";
    request.verb = Verb::kPatch;
    request.patched = kPatchForeign;
    request.lease.foreign = codec_.Decode(object)->foreign;
  } else if (request.verb != Verb::kDelete &&
             object["metadata"].contains("deletionTimestamp") &&
             !codec_.Encode(request.lease, call.space, call.name)["metadata"]
                  .contains("finalizers")) {
    request.verb = Verb::kDelete;
    call.removes_last_finalizer = true;
  }
}

HttpResponse LeaseApi::Encode(const Call& call, const Reply& reply) const {
  if (call.list && (reply.ok() || reply.status == http::kNotFound)) {
    json items = json::array();
    if (reply.ok()) {
      items.push_back(codec_.Encode(reply.lease, call.space, call.name));
    }
    return {http::kOk,
            Dump({{"kind", "LeaseList"},
                  {"apiVersion", "coordination.k8s.io/v1"},
                  {"metadata",
                   {{"resourceVersion",
                     absl::StrCat(static_cast<uint64_t>(store_.version()))}}},
                  {"items", items}})};
  }
  if (reply.ok() && call.request.verb == Verb::kDelete &&
      !call.removes_last_finalizer) {
    return {http::kOk, Dump({{"kind", "Status"},
                             {"apiVersion", "v1"},
                             {"metadata", json::object()},
                             {"status", "Success"}})};
  }
  if (reply.ok()) {
    return {reply.status,
            Dump(codec_.Encode(reply.lease, call.space, call.name))};
  }
  const std::string subject =
      absl::StrCat("leases.coordination.k8s.io \"", call.name, "\" ");
  switch (reply.status) {
    case http::kNotFound:
      return Failure(reply.status, subject + "not found");
    case http::kConflict:
      if (call.request.verb == Verb::kCreate) {
        return Failure(reply.status, subject + "already exists",
                       "AlreadyExists");
      }
      return Failure(reply.status,
                     subject + "has been modified since it was read");
    case http::kInvalid:
      return Failure(reply.status, subject + "is invalid");
    default:
      return Failure(reply.status, subject + "could not be served");
  }
}

std::string LeaseApi::EncodeEvent(const Call& call, const char* type,
                                  const Lease& lease) const {
  return Dump({{"type", type},
               {"object", codec_.Encode(lease, call.space, call.name)}}) +
         "\n";
}

std::string LeaseApi::EncodeErrorEvent(int status) {
  return absl::StrCat(R"({"type":"ERROR","object":)",
                      Failure(status, "the watch cannot go on").body, "}\n");
}

}  // namespace tenure::model
