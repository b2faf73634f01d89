#include "model/kubernetes/target.h"

#include <curl/curl.h>

#include <algorithm>
#include <chrono>
#include <memory>
#include <span>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "lib/kube/json.h"
#include "sim/time.h"

namespace tenure::model {
namespace {

using kube::Json;
using kube::Member;
using kube::TextMember;
using Query = std::map<std::string, std::string>;

constexpr char kMetaVersion[] = "meta.k8s.io/v1";

std::string Unescape(const std::string& text) {
  const std::unique_ptr<char, decltype(&curl_free)> plain(
      curl_easy_unescape(nullptr, text.c_str(), 0, nullptr), curl_free);
  return plain.get();
}

Query ParseQuery(std::string text) {
  std::ranges::replace(text, '+', ' ');
  Query query;
  for (const absl::string_view pair :
       absl::StrSplit(text, '&', absl::SkipEmpty())) {
    const auto [key, value] = std::pair<std::string, std::string>(
        absl::StrSplit(pair, absl::MaxSplits('=', 1)));
    query[key] = Unescape(value);
  }
  return query;
}

bool IsOn(const Query& query, const char* key) {
  const auto found = query.find(key);
  return found != query.end() && found->second != "0" &&
         !absl::EqualsIgnoreCase(found->second, "false");
}

// /api/VERSION or /apis/GROUP/VERSION, and then
// [/watch][/namespaces/NAMESPACE]/RESOURCE[/NAME[/SUBRESOURCE]].
void ParsePath(const Catalog& catalog, Target& target) {
  const std::vector<std::string> all =
      absl::StrSplit(target.path, '/', absl::SkipEmpty());
  if (all.empty() || (all[0] != "api" && all[0] != "apis")) return;
  const size_t prefix = all[0] == "api" ? 2 : 3;
  if (all.size() <= prefix) return;
  const std::string group = all[0] == "api" ? "" : all[1];
  target.version = all[prefix - 1];
  std::span<const std::string> parts = std::span(all).subspan(prefix);
  target.watch = parts.size() > 1 && parts[0] == "watch";
  if (target.watch) parts = parts.subspan(1);
  if (parts.size() > 2 && parts[0] == "namespaces" && parts[2] != "status" &&
      parts[2] != "finalize") {
    target.id.space = parts[1];
    parts = parts.subspan(2);
  }
  target.is_collection = parts.size() == 1;
  if (parts.size() > 1) target.id.name = Unescape(parts[1]);
  if (parts.size() > 2) target.subresource = parts[2];
  const Resource* resource = catalog.Find(group, parts[0]);
  if (resource == nullptr) return;
  // Older and newer clients ask for built-in versions that 1.34 does not have.
  const bool has_version =
      !resource->custom ||
      std::ranges::count(resource->versions, target.version) > 0;
  const bool in_scope = target.id.space.empty()
                            ? !resource->namespaced || target.is_collection
                            : resource->namespaced;
  if (has_version && in_scope) target.id.resource = resource;
}

Refusal ParseReadOptions(Query& query, Target& target) {
  uint64_t version = 0;
  if (!query["resourceVersion"].empty() &&
      !absl::SimpleAtoi(query["resourceVersion"], &version)) {
    return Failure(http::kInternalError, "the resourceVersion is not a number");
  }
  target.watch = target.is_collection && (target.watch || IsOn(query, "watch"));
  target.watch_list = target.watch && IsOn(query, "sendInitialEvents");
  if (target.watch_list && query["resourceVersionMatch"] != "NotOlderThan") {
    return Failure(http::kInvalid,
                   "sendInitialEvents needs resourceVersionMatch=NotOlderThan");
  }
  if (!target.watch_list) target.after = static_cast<Version>(version);
  int32_t seconds = 0;
  if (!query["timeoutSeconds"].empty() &&
      !absl::SimpleAtoi(query["timeoutSeconds"], &seconds)) {
    return Failure(http::kBadRequest, "timeoutSeconds is not a number");
  }
  if (seconds > 0) target.watch_timeout = std::chrono::seconds(seconds);
  return std::nullopt;
}

Json Convert(const Target& target, Json object) {
  if (target.form != Target::Form::kObject) {
    return {{"kind", "PartialObjectMetadata"},
            {"apiVersion", kMetaVersion},
            {"metadata", object["metadata"]}};
  }
  object["kind"] = target.id.resource->kind;
  object["apiVersion"] = target.id.resource->ApiVersion(target.version);
  return object;
}

// What kubectl prints of Leases.
Json Table(const Target& target, const Json& leases, const Json& version) {
  Json table = {{"kind", "Table"},
                {"apiVersion", kMetaVersion},
                {"metadata", {{"resourceVersion", version}}},
                {"rows", Json::array()}};
  for (const char* name : {"Name", "Holder", "Renewed"}) {
    table["columnDefinitions"].push_back({{"name", name}, {"type", "string"}});
  }
  table["columnDefinitions"][0]["format"] = "name";
  for (const Json& lease : leases) {
    const Json& spec = Member(lease, "spec");
    table["rows"].push_back(
        {{"cells",
          {TextMember(Member(lease, "metadata"), "name"),
           TextMember(spec, "holderIdentity"), TextMember(spec, "renewTime")}},
         {"object", Convert(target, lease)}});
  }
  return table;
}

}  // namespace

bool Target::MayHold(const ObjectId& other) const {
  const std::string name = selector.Name();
  return id.resource == other.resource &&
         (id.space.empty() || id.space == other.space) &&
         (name.empty() || name == other.name);
}

bool Target::Holds(const Json& object) const {
  return (id.space.empty() ||
          id.space == TextMember(Member(object, "metadata"), "namespace")) &&
         selector.Matches(object);
}

Refusal ParseTarget(const Catalog& catalog, const HttpRequest& request,
                    Target& target) {
  const auto [path, text] = std::pair<std::string, std::string>(
      absl::StrSplit(request.target, absl::MaxSplits('?', 1)));
  target.path = std::string(absl::StripSuffix(path, "/"));
  ParsePath(catalog, target);
  Query query = ParseQuery(text);
  if (query.contains("timeout") && !sim::ParseDuration(query["timeout"]).ok()) {
    return Failure(http::kBadRequest, "the timeout is not a duration");
  }
  target.dry_run = query.contains("dryRun");
  // The old form of a watch may name one object.
  if (target.watch && !target.id.name.empty()) {
    query["fieldSelector"] =
        "metadata.name=" + std::exchange(target.id.name, "");
    target.is_collection = true;
  }
  if (query["labelSelector"].find_first_of("<>") != std::string::npos) {
    return NotServed(http::kBadRequest, "it has no < or > in a label selector");
  }
  if (target.is_collection) {
    absl::StatusOr<Selector> selector =
        Selector::Parse(query["labelSelector"], query["fieldSelector"]);
    if (!selector.ok()) {
      return Failure(http::kBadRequest,
                     std::string(selector.status().message()));
    }
    target.selector = *std::move(selector);
  }
  const auto accepts = [&](const char* type) {
    return absl::StrContains(request.accept, type);
  };
  if (target.id.resource != nullptr) {
    if (!request.accept.empty() && !accepts("json") && !accepts("*/*") &&
        !accepts("protobuf")) {
      return NotServed(kNotAcceptable, "it answers only in JSON");
    }
    if (accepts("as=PartialObjectMetadata")) {
      target.form = Target::Form::kMetadata;
    } else if (accepts("as=Table") && target.id.resource->Is(kLeaseResource)) {
      target.form = Target::Form::kTable;
    }
  }
  if (request.method == "GET") return ParseReadOptions(query, target);
  target.watch = false;
  return std::nullopt;
}

std::string ShowObject(const Target& target, const Json& object) {
  if (target.form != Target::Form::kTable) {
    return kube::Print(Convert(target, object));
  }
  return kube::Print(
      Table(target, Json::array({object}),
            Member(Member(object, "metadata"), "resourceVersion")));
}

std::string ShowList(const Target& target, Json items, Version version) {
  std::ranges::sort(items.get_ref<Json::array_t&>(), {}, [](const Json& item) {
    const Json& metadata = Member(item, "metadata");
    return TextMember(metadata, "namespace") + "/" +
           TextMember(metadata, "name");
  });
  if (target.form == Target::Form::kTable) {
    return kube::Print(Table(target, items, VersionText(version)));
  }
  for (Json& item : items) item = Convert(target, std::move(item));
  Json list = Convert(
      target, {{"metadata", {{"resourceVersion", VersionText(version)}}}});
  list["kind"] = TextMember(list, "kind") + "List";
  list["items"] = std::move(items);
  return kube::Print(list);
}

std::string ShowEvent(const Target& target, const char* type,
                      const Json& object) {
  return absl::StrCat(R"({"object":)", ShowObject(target, object),
                      R"(,"type":")", type, "\"}\n");
}

std::string VersionText(Version version) {
  return absl::StrCat(static_cast<uint64_t>(version));
}

}  // namespace tenure::model
