#include "model/kubernetes/lease_codec.h"

#include <chrono>
#include <cstddef>
#include <limits>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/time.h"
#include "lib/kube/json.h"
#include "lib/os/status_macros.h"
#include "model/kubernetes/body.h"

namespace tenure::model {
namespace {

using kube::Member;
using nlohmann::json;

constexpr char kApiVersion[] = "coordination.k8s.io/v1";
constexpr char kUidPrefix[] = "7e9a7e00-0000-4000-8000-";
constexpr Uid kForeignUid =
    static_cast<Uid>(std::numeric_limits<uint32_t>::max());
// Go's zero time, which Kubernetes stores but shows as null.
constexpr WallTime kYearOne{std::chrono::seconds(-62'135'596'800)};

absl::Status Malformed(const std::string& field, const char* expected) {
  return absl::InvalidArgumentError(
      absl::StrCat("cannot read ", field, ": it must be ", expected));
}

absl::StatusOr<std::string> String(const json& object, const char* key) {
  const json& value = Member(object, key);
  if (value.is_null()) return "";
  if (!value.is_string()) return Malformed(key, "a string");
  return value.get<std::string>();
}

absl::StatusOr<int32_t> Integer(const json& object, const char* key) {
  const json& value = Member(object, key);
  if (value.is_null()) return 0;
  if (!value.is_number_integer() ||
      value.get<double>() > std::numeric_limits<int32_t>::max() ||
      value.get<double>() < std::numeric_limits<int32_t>::min()) {
    return Malformed(key, "a 32-bit integer");
  }
  return value.get<int32_t>();
}

absl::StatusOr<WallTime> MicroTime(const json& object, const char* key) {
  constexpr size_t kDot = 19;
  if (Member(object, key).is_null()) return kNoWallTime;
  TENURE_ASSIGN_OR_RETURN(const std::string text, String(object, key));
  absl::Time time;
  if (text.find('.') != kDot ||
      text.find_first_not_of("0123456789", kDot + 1) != kDot + 7 ||
      !absl::ParseTime(absl::RFC3339_full, text, &time, nullptr)) {
    return Malformed(key, "a time with six fractional digits and a zone");
  }
  return WallTime{std::chrono::microseconds(absl::ToUnixMicros(time))};
}

absl::StatusOr<json> ForeignPart(const json& metadata, const json& spec) {
  json foreign = json::object();
  for (const char* key : {"labels", "annotations"}) {
    const json& map = Member(metadata, key);
    if (!map.is_null() && !map.is_object()) {
      return Malformed(key, "a map of strings");
    }
    for (const json& value : map) {
      if (!value.is_string()) return Malformed(key, "a map of strings");
    }
  }
  for (const char* key : {"labels", "annotations", "ownerReferences",
                          "finalizers", "deletionTimestamp"}) {
    if (!Member(metadata, key).empty()) {
      foreign["metadata"][key] = metadata[key];
    }
  }
  for (const char* key : {"holderIdentity", "leaseTransitions"}) {
    if (Member(spec, key).is_null()) foreign["absent"][key] = true;
  }
  return foreign;
}

// A simulated bystander's label has a handle that the codec did not give out.
json BystanderPart(uint32_t handle) {
  return {{"metadata", {{"labels", {{"bystander", absl::StrCat(~handle)}}}}}};
}

// A client that sends the label back has changed nothing.
std::optional<uint32_t> BystanderHandle(const json& foreign) {
  const json& label =
      Member(Member(Member(foreign, "metadata"), "labels"), "bystander");
  int32_t number = 0;
  if (!label.is_string() ||
      !absl::SimpleAtoi(label.get<std::string>(), &number) || number < 0 ||
      foreign != BystanderPart(~number)) {
    return std::nullopt;
  }
  return ~number;
}

}  // namespace

uint32_t Interner::Add(const std::string& text) {
  if (text.empty()) return 0;
  const auto [entry, is_new] = numbers_.try_emplace(text, texts_.size() + 1);
  if (is_new) texts_.push_back(text);
  return entry->second;
}

std::string Interner::Text(uint32_t number) const {
  return number == 0 || number > texts_.size() ? "" : texts_[number - 1];
}

absl::StatusOr<Lease> LeaseCodec::Decode(const json& object) {
  const json& metadata = Member(object, "metadata");
  const json& spec = Member(object, "spec");
  if (!object.is_object() || !(metadata.is_object() || metadata.is_null()) ||
      !(spec.is_object() || spec.is_null())) {
    return Malformed("the Lease",
                     "a JSON object, as must its metadata and spec");
  }
  TENURE_ASSIGN_OR_RETURN(const std::string kind, String(object, "kind"));
  TENURE_ASSIGN_OR_RETURN(const std::string api_version,
                          String(object, "apiVersion"));
  if (!kind.empty() && kind != "Lease") return Malformed("kind", "Lease");
  if (!api_version.empty() && api_version != kApiVersion) {
    return Malformed("apiVersion", kApiVersion);
  }
  TENURE_RETURN_IF_ERROR(String(metadata, "name").status());
  TENURE_RETURN_IF_ERROR(String(metadata, "namespace").status());

  Lease lease;
  TENURE_ASSIGN_OR_RETURN(const std::string holder,
                          String(spec, "holderIdentity"));
  lease.spec.holder.identity = static_cast<Identity>(identities_.Add(holder));
  TENURE_ASSIGN_OR_RETURN(lease.spec.duration_seconds,
                          Integer(spec, "leaseDurationSeconds"));
  if (Member(spec, "leaseDurationSeconds") == 0) {
    lease.spec.duration_seconds = kZeroDuration;
  }
  TENURE_ASSIGN_OR_RETURN(lease.spec.transitions,
                          Integer(spec, "leaseTransitions"));
  TENURE_ASSIGN_OR_RETURN(lease.spec.acquire_time,
                          MicroTime(spec, "acquireTime"));
  TENURE_ASSIGN_OR_RETURN(lease.spec.renew_time, MicroTime(spec, "renewTime"));
  TENURE_ASSIGN_OR_RETURN(const json foreign, ForeignPart(metadata, spec));
  if (const std::optional<uint32_t> handle = BystanderHandle(foreign)) {
    lease.foreign = static_cast<ForeignFields>(*handle);
  } else if (!foreign.empty()) {
    lease.foreign =
        static_cast<ForeignFields>(foreign_.Add(kube::Print(foreign)));
  }

  TENURE_ASSIGN_OR_RETURN(const std::string uid, String(metadata, "uid"));
  uint32_t uid_number = 0;
  const bool ours =
      absl::StartsWith(uid, kUidPrefix) &&
      absl::SimpleAtoi(uid.substr(sizeof(kUidPrefix) - 1), &uid_number);
  if (!uid.empty()) {
    lease.uid =
        ours && uid_number != 0 ? static_cast<Uid>(uid_number) : kForeignUid;
  }
  TENURE_ASSIGN_OR_RETURN(const std::string version,
                          String(metadata, "resourceVersion"));
  uint64_t version_number = 0;
  if (!version.empty() && !absl::SimpleAtoi(version, &version_number)) {
    return absl::InternalError("the resourceVersion is not a number");
  }
  lease.version = static_cast<Version>(version_number);
  return lease;
}

json LeaseCodec::Encode(const Lease& lease, const std::string& space,
                        const std::string& name) const {
  const auto handle = static_cast<uint32_t>(lease.foreign);
  json foreign = json::parse(foreign_.Text(handle), nullptr, false);
  if (foreign.is_discarded() && handle != 0) foreign = BystanderPart(handle);
  json metadata = Member(foreign, "metadata");
  metadata["name"] = name;
  metadata["namespace"] = space;
  metadata["uid"] =
      absl::StrFormat("%s%012d", kUidPrefix, static_cast<uint32_t>(lease.uid));
  if (lease.version != Version::kNone) {
    metadata["resourceVersion"] =
        absl::StrCat(static_cast<uint64_t>(lease.version));
  }

  json spec = json::object();
  const json& absent = Member(foreign, "absent");
  if (!lease.spec.holder.empty() || !absent.contains("holderIdentity")) {
    spec["holderIdentity"] =
        identities_.Text(static_cast<uint32_t>(lease.spec.holder.identity));
  }
  if (lease.spec.duration_seconds != 0) {
    spec["leaseDurationSeconds"] = lease.spec.duration_seconds;
  }
  if (lease.spec.transitions != 0 || !absent.contains("leaseTransitions")) {
    spec["leaseTransitions"] = lease.spec.transitions;
  }
  for (const auto& [key, time] :
       {std::pair("acquireTime", lease.spec.acquire_time),
        {"renewTime", lease.spec.renew_time}}) {
    if (time == kYearOne) {
      spec[key] = nullptr;
    } else if (time != kNoWallTime) {
      spec[key] = MicroTimeText(AbslTime(time));
    }
  }
  return {{"kind", "Lease"},
          {"apiVersion", kApiVersion},
          {"metadata", metadata},
          {"spec", spec}};
}

}  // namespace tenure::model
