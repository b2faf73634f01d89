// Reads a request's body, which is JSON or Kubernetes' protobuf, as JSON.

#ifndef TENURE_MODEL_KUBERNETES_BODY_H_
#define TENURE_MODEL_KUBERNETES_BODY_H_

#include <string>

#include "absl/time/time.h"
#include "model/kubernetes/http_message.h"
#include "nlohmann/json_fwd.hpp"

namespace tenure::model {

// Discarded if malformed, or nested deeply enough to overflow the stack later.
nlohmann::json ParseJson(const std::string& text);

inline constexpr char kOnlyMetadataKept[] =
    "it keeps only the metadata of this kind when the body is protobuf";

// `lost_fields` is set if the body is protobuf that could be read only in part.
Refusal ReadObject(const HttpRequest& request, nlohmann::json& object,
                   bool* lost_fields = nullptr);

// Empty if that is not text.
std::string MetadataText(const nlohmann::json& object, const char* key);
// Whether the object may be written at a URL with this namespace and name.
Refusal CheckAddress(const nlohmann::json& object, const std::string& space,
                     const std::string& name);
Refusal CheckDnsName(const std::string& name);

// As Kubernetes writes a Time, and a MicroTime.
std::string TimeText(absl::Time time);
std::string MicroTimeText(absl::Time time);
inline absl::Time AbslTime(WallTime time) {
  return absl::FromUnixMicros(time.time_since_epoch().count());
}

}  // namespace tenure::model

#endif  // TENURE_MODEL_KUBERNETES_BODY_H_
