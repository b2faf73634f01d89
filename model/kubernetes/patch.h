// The kinds of patch that Kubernetes takes.

#ifndef TENURE_MODEL_KUBERNETES_PATCH_H_
#define TENURE_MODEL_KUBERNETES_PATCH_H_

#include <cstdint>
#include <optional>

#include "model/kubernetes/http_message.h"
#include "nlohmann/json_fwd.hpp"

namespace tenure::model {

enum class PatchKind : uint8_t { kJson, kMerge, kStrategic, kApply };

std::optional<PatchKind> KindOfPatch(const HttpRequest& request);

// Apply is taken for a strategic merge: no field has an owner, and none is
// removed.
Refusal ApplyPatch(PatchKind kind, const nlohmann::json& patch,
                   nlohmann::json& object);

}  // namespace tenure::model

#endif  // TENURE_MODEL_KUBERNETES_PATCH_H_
