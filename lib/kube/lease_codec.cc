#include "lib/kube/lease_codec.h"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <limits>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/time/civil_time.h"
#include "absl/time/time.h"
#include "lib/kube/json.h"

namespace tenure::kube {
namespace {

constexpr size_t kIncarnationDigits = 16;
constexpr size_t kMaxNameLength = 253;
constexpr size_t kMaxNamespaceLength = 63;

// A label as RFC 1123 has it, but for its length.
bool IsLabel(absl::string_view text) {
  return !text.empty() && text.front() != '-' && text.back() != '-' &&
         text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") ==
             absl::string_view::npos;
}

absl::Status Malformed(const char* what) {
  return absl::DataLossError(absl::StrCat("the reply is not a Lease: ", what));
}

// The Read functions leave `out` alone if the value is null.
bool ReadInt(const Json& value, int32_t& out) {
  if (value.is_null()) return true;
  if (!value.is_number_integer()) return false;
  const auto number = value.get<double>();
  if (number < std::numeric_limits<int32_t>::min() ||
      number > std::numeric_limits<int32_t>::max()) {
    return false;
  }
  out = value.get<int32_t>();
  return true;
}

bool ReadTime(const Json& value, WallTime& out) {
  if (value.is_null()) return true;
  absl::Time time;
  if (!value.is_string() ||
      !absl::ParseTime(absl::RFC3339_full, value.get<std::string>(), &time,
                       nullptr)) {
    return false;
  }
  const auto year = absl::ToCivilYear(time, absl::UTCTimeZone()).year();
  if (year < 0 || year > 9999) return false;
  out = WallTime(std::chrono::microseconds(absl::ToUnixMicros(time)));
  return true;
}

// The server accepts exactly six decimals.
std::string TimeText(WallTime time) {
  return absl::FormatTime("%E4Y-%m-%dT%H:%M:%E6SZ",
                          absl::FromUnixMicros(time.time_since_epoch().count()),
                          absl::UTCTimeZone());
}

std::optional<ApiStatus> ReadStatus(const Json& object) {
  if (TextMember(object, "kind") != "Status") return std::nullopt;
  const Json& details = Member(object, "details");
  ApiStatus status{.message = TextMember(object, "message"),
                   .subject = TextMember(details, "kind")};
  int32_t seconds = 0;
  ReadInt(Member(object, "code"), status.code);
  ReadInt(Member(details, "retryAfterSeconds"), seconds);
  status.retry_after = std::chrono::seconds(std::max(seconds, 0));
  return status;
}

}  // namespace

struct LeaseCodec::Document {
  Json json;
};

bool IsObjectName(const std::string& text) {
  for (const absl::string_view label : absl::StrSplit(text, '.')) {
    if (!IsLabel(label)) return false;
  }
  return text.size() <= kMaxNameLength;
}

absl::StatusOr<LeaseName> ParseLeaseName(const std::string& text,
                                         const std::string& default_namespace) {
  return ParseObjectName("Lease", text, default_namespace);
}

absl::StatusOr<LeaseName> ParseObjectName(
    const char* kind, const std::string& text,
    const std::string& default_namespace) {
  const size_t slash = text.find('/');
  LeaseName result =
      slash == std::string::npos
          ? LeaseName{default_namespace, text}
          : LeaseName{text.substr(0, slash), text.substr(slash + 1)};
  if (!IsLabel(result.space) || result.space.size() > kMaxNamespaceLength) {
    return absl::InvalidArgumentError(absl::StrCat(
        "\"", absl::Utf8SafeCHexEscape(result.space),
        "\" cannot name a namespace: use 1 to 63 lower-case letters, digits "
        "and inner hyphens"));
  }
  if (!IsObjectName(result.name)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "\"", absl::Utf8SafeCHexEscape(result.name), "\" cannot name a ", kind,
        ": use 1 to 253 lower-case letters, digits, and "
        "inner hyphens and dots"));
  }
  return result;
}

absl::Status CheckIdentity(const std::string& identity) {
  if (identity.empty() || identity.size() > kMaxNameLength ||
      std::ranges::any_of(identity, absl::ascii_iscntrl) ||
      Json::parse(Print(identity)) != identity) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the identity \"", absl::CHexEscape(identity),
        "\" must be 1 to 253 bytes of UTF-8 with no control characters"));
  }
  return absl::OkStatus();
}

std::optional<ApiStatus> DecodeStatus(std::string_view json) {
  const std::optional<Json> object = ParseObject(json);
  return object ? ReadStatus(*object) : std::nullopt;
}

LeaseCodec::LeaseCodec(LeaseName name, std::string identity)
    : name_(std::move(name)),
      own_identity_(std::move(identity)),
      own_handle_(identities_.Intern(own_identity_)) {}

absl::StatusOr<Lease> LeaseCodec::Decode(std::string_view json) {
  std::optional<Json> object = ParseObject(json);
  if (!object) return Malformed("it is not a whole JSON object");
  return DecodeObject({*std::move(object)});
}

absl::StatusOr<WatchLine> LeaseCodec::DecodeWatchLine(std::string_view json) {
  std::optional<Json> event = ParseObject(json);
  if (!event) return Malformed("it is not a whole JSON object");
  const std::string type = TextMember(*event, "type");
  if (type == "BOOKMARK") return WatchLine{};
  if (type == "ERROR") {
    return WatchLine{
        .type = WatchLine::Type::kError,
        .error = ReadStatus(Member(*event, "object")).value_or(ApiStatus{})};
  }
  if (type != "ADDED" && type != "MODIFIED" && type != "DELETED") {
    return Malformed("unknown type of watch event");
  }
  const absl::StatusOr<Lease> lease =
      DecodeObject({std::move((*event)["object"])});
  if (!lease.ok()) return lease.status();
  return WatchLine{.type = type == "DELETED" ? WatchLine::Type::kDeleted
                                             : WatchLine::Type::kChanged,
                   .lease = *lease};
}

absl::StatusOr<Lease> LeaseCodec::DecodeObject(Document document) {
  Json& object = document.json;
  if (TextMember(object, "kind") != "Lease") return Malformed("wrong kind");
  Json& metadata = object["metadata"];
  if (TextMember(metadata, "name") != name_.name) {
    return Malformed("wrong name");
  }
  uint64_t version = 0;
  if (!absl::SimpleAtoi(TextMember(metadata, "resourceVersion"), &version) ||
      version == 0) {
    return Malformed("its resourceVersion is not a positive number");
  }
  Json& spec = object["spec"];
  if (spec.is_null()) spec = Json::object();
  const Json& holder = Member(spec, "holderIdentity");
  Lease lease{.version = Version{version}};
  if (!spec.is_object() || !(holder.is_null() || holder.is_string()) ||
      !ReadTime(Member(spec, "renewTime"), lease.spec.renew_time) ||
      !ReadTime(Member(spec, "acquireTime"), lease.spec.acquire_time) ||
      !ReadInt(Member(spec, "leaseDurationSeconds"),
               lease.spec.duration_seconds) ||
      !ReadInt(Member(spec, "leaseTransitions"), lease.spec.transitions)) {
    return Malformed("a field of its spec has the wrong type");
  }
  lease.spec.holder = InternHolder(TextMember(spec, "holderIdentity"));
  lease.uid = uids_.Intern(TextMember(metadata, "uid"));

  for (const char* key : {"holderIdentity", "renewTime", "acquireTime",
                          "leaseDurationSeconds", "leaseTransitions"}) {
    spec.erase(key);
  }
  // The server keeps managedFields when a write leaves them out.
  for (const char* key : {"resourceVersion", "uid", "managedFields"}) {
    metadata.erase(key);
  }
  lease.foreign = foreign_.Intern(Print(object));
  return lease;
}

Holder LeaseCodec::InternHolder(std::string text) {
  uint64_t incarnation = 0;
  if (text.size() > kIncarnationDigits + 1) {
    const size_t mark = text.size() - kIncarnationDigits - 1;
    if (text[mark] == '_' &&
        text.find_first_not_of("0123456789abcdef", mark + 1) ==
            std::string::npos &&
        absl::SimpleHexAtoi(text.substr(mark + 1), &incarnation) &&
        incarnation != 0) {
      text.resize(mark);
    }
  }
  // Keeps our own among the most recent.
  identities_.Intern(own_identity_);
  return {identities_.Intern(text), Incarnation{incarnation}};
}

std::optional<std::string> LeaseCodec::HolderText(Holder holder) const {
  const std::string* identity = identities_.Find(holder.identity);
  if (identity == nullptr) return std::nullopt;
  if (holder.incarnation == Incarnation::kNone) return *identity;
  return absl::StrCat(
      *identity, "_",
      absl::Hex(static_cast<uint64_t>(holder.incarnation), absl::kZeroPad16));
}

absl::StatusOr<std::string> LeaseCodec::Encode(const Lease& lease) const {
  const std::string* foreign = foreign_.Find(lease.foreign);
  const std::string* uid = uids_.Find(lease.uid);
  const std::optional<std::string> holder = HolderText(lease.spec.holder);
  if (foreign == nullptr || uid == nullptr || !holder) {
    return absl::AbortedError("the Lease to be written must be read again");
  }
  Json object = ParseObject(*foreign).value_or(Json::object());
  object["apiVersion"] = "coordination.k8s.io/v1";
  object["kind"] = "Lease";

  Json& metadata = object["metadata"];
  metadata["name"] = name_.name;
  metadata["namespace"] = name_.space;
  // Without the uid, an update would create a Lease that had been deleted.
  if (!uid->empty()) metadata["uid"] = *uid;
  if (lease.version != Version::kNone) {
    metadata["resourceVersion"] =
        absl::StrCat(static_cast<uint64_t>(lease.version));
  }

  Json& spec = object["spec"];
  spec["holderIdentity"] = *holder;
  spec["leaseTransitions"] = lease.spec.transitions;
  if (lease.spec.duration_seconds != 0) {
    spec["leaseDurationSeconds"] = lease.spec.duration_seconds;
  }
  if (lease.spec.acquire_time != kNoWallTime) {
    spec["acquireTime"] = TimeText(lease.spec.acquire_time);
  }
  if (lease.spec.renew_time != kNoWallTime) {
    spec["renewTime"] = TimeText(lease.spec.renew_time);
  }
  return Print(object);
}

}  // namespace tenure::kube
