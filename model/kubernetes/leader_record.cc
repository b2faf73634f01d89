#include "model/kubernetes/leader_record.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "absl/time/time.h"
#include "lib/kube/json.h"
#include "model/kubernetes/body.h"

namespace tenure::model {
namespace {

using kube::Json;
using kube::Member;
using kube::TextMember;

// Carries all of the object but its metadata. No real annotation has this name.
constexpr char kContent[] = " content";

// Go writes 15, Python "15", and fabric8 15.0 or "PT15S".
int Seconds(const Json& value) {
  const std::string text = absl::AsciiStrToLower(
      value.is_string() ? value.get<std::string>() : kube::Print(value));
  absl::Duration duration;
  if (!absl::ParseDuration(std::string(absl::StripPrefix(text, "pt")),
                           &duration) &&
      !absl::ParseDuration(text + "s", &duration)) {
    return 0;
  }
  return static_cast<int>(
      std::clamp<int64_t>(absl::ToInt64Seconds(duration), 0, INT32_MAX));
}

// Nothing unless it is a record.
std::optional<Json> SpecOf(const std::string& text) {
  const Json record = ParseJson(text);
  if (!record.is_object()) return std::nullopt;
  const Json& transitions = Member(record, "leaderTransitions");
  Json spec = {{"holderIdentity", TextMember(record, "holderIdentity")},
               {"leaseTransitions",
                transitions.is_number_unsigned() ? transitions : Json(0)}};
  for (const char* key : {"leaseDurationSeconds", "leaseDuration"}) {
    if (const int seconds = Seconds(Member(record, key)); seconds > 0) {
      spec["leaseDurationSeconds"] = seconds;
    }
  }
  for (const char* key : {"acquireTime", "renewTime"}) {
    const std::string written = TextMember(record, key);
    if (written.empty()) continue;
    absl::Time time;
    if (!absl::ParseTime(absl::RFC3339_full, written, &time, nullptr) &&
        !absl::ParseTime("%Y-%m-%d %H:%M:%E*S", written, &time, nullptr)) {
      return std::nullopt;
    }
    spec[key] = MicroTimeText(time);
  }
  return spec;
}

}  // namespace

Json LeaderRecords::ToLease(Json object) {
  if (!Member(object, "metadata").is_object()) return object;
  Json lease = {{"metadata", object["metadata"]}, {"spec", Json::object()}};
  Json& annotations = lease["metadata"]["annotations"];
  if (!annotations.is_null() && !annotations.is_object()) return lease;
  const std::string text = TextMember(annotations, kLeaderAnnotation);
  if (const std::optional<Json> spec = SpecOf(text)) {
    texts_[kube::Print(*spec)] = text;
    lease["spec"] = *spec;
    annotations.erase(kLeaderAnnotation);
  }
  Json content = Json::object();
  for (const char* key : {"data", "binaryData", "immutable", "subsets"}) {
    if (!Member(object, key).empty()) content[key] = std::move(object[key]);
  }
  if (!content.empty()) annotations[kContent] = kube::Print(content);
  return lease;
}

Json LeaderRecords::FromLease(Json lease) const {
  Json& metadata = lease["metadata"];
  Json annotations = metadata.value("annotations", Json::object());
  Json object = ParseJson(TextMember(annotations, kContent));
  if (!object.is_object()) object = Json::object();
  annotations.erase(kContent);
  Json& spec = lease["spec"];
  if (const auto text = texts_.find(kube::Print(spec)); text != texts_.end()) {
    annotations[kLeaderAnnotation] = text->second;
  } else if (!spec.empty()) {
    // The scenario or a fault wrote it, so it gets client-go's spelling.
    spec["leaderTransitions"] = spec.value("leaseTransitions", 0);
    spec.erase("leaseTransitions");
    annotations[kLeaderAnnotation] = kube::Print(spec);
  }
  metadata.erase("annotations");
  if (!annotations.empty()) metadata["annotations"] = std::move(annotations);
  object["metadata"] = std::move(metadata);
  return object;
}

}  // namespace tenure::model
