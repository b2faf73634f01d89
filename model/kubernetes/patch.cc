#include "model/kubernetes/patch.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include "absl/strings/strip.h"
#include "lib/kube/json.h"

namespace tenure::model {
namespace {

using kube::Json;
using kube::Member;

// The real server takes this from each type's schema. Null if a patch replaces
// the list, and "" if the list is a set of plain values.
const char* MergeKey(const std::string& list) {
  static const auto* const kKeys =
      new std::map<std::string, const char*>{{"conditions", "type"},
                                             {"containers", "name"},
                                             {"env", "name"},
                                             {"finalizers", ""},
                                             {"imagePullSecrets", "name"},
                                             {"initContainers", "name"},
                                             {"ownerReferences", "uid"},
                                             {"secrets", "name"},
                                             {"volumeMounts", "mountPath"},
                                             {"volumes", "name"}};
  const auto found = kKeys->find(list);
  return found == kKeys->end() ? nullptr : found->second;
}

void MergeStrategically(const Json& patch, Json& value);

void MergeList(const Json& patch, const char* key, Json& list) {
  if (!list.is_array()) list = Json::array();
  // New entries go first, as on the real server.
  Json::difference_type added = 0;
  for (const Json& entry : patch) {
    auto same = std::find_if(list.begin(), list.end(), [&](const Json& old) {
      return *key == '\0' ? old == entry
                          : Member(old, key) == Member(entry, key);
    });
    if (Member(entry, "$patch") == "delete") {
      if (same == list.end()) continue;
      if (same - list.begin() < added) --added;
      list.erase(same);
      continue;
    }
    if (same == list.end()) same = list.insert(list.begin() + added++, nullptr);
    MergeStrategically(entry, *same);
  }
}

void MergeStrategically(const Json& patch, Json& value) {
  if (!patch.is_object()) {
    value = patch;
    return;
  }
  if (!value.is_object() || Member(patch, "$patch") == "replace") {
    value = Json::object();
  }
  for (const auto& [name, change] : patch.items()) {
    if (absl::string_view rest = name;
        absl::ConsumePrefix(&rest, "$deleteFromPrimitiveList/")) {
      const auto list = value.find(std::string(rest));
      if (list == value.end() || !list->is_array()) continue;
      for (const Json& gone : change) {
        std::erase(list->get_ref<Json::array_t&>(), gone);
      }
    } else if (name.starts_with('$')) {
      continue;
    } else if (change.is_null() || Member(change, "$patch") == "delete") {
      value.erase(name);
    } else if (change.is_array() && MergeKey(name) != nullptr) {
      MergeList(change, MergeKey(name), value[name]);
    } else {
      MergeStrategically(change, value[name]);
    }
  }
}

Refusal ApplyStep(Json step, Json& object) {
  constexpr int kMaxPathDepth = 100;
  const std::string operation = step.at("op");
  const std::string path = step.at("path");
  // These could make an object of any size or depth.
  if (operation == "copy" || operation == "move" ||
      std::ranges::count(path, '/') > kMaxPathDepth) {
    return NotServed(http::kInvalid,
                     "it has no copy, move or very deep path in a JSON patch");
  }
  const Json::json_pointer place(path);
  if (!place.empty() && !object.at(place.parent_pointer()).is_structured()) {
    return Failure(http::kInvalid, "the patch does not apply");
  }
  // Kubernetes lets "replace" set a field that is absent.
  if (operation == "replace" && !object.contains(place)) step["op"] = "add";
  object.patch_inplace(Json::array({step}));
  return std::nullopt;
}

Refusal ApplyJsonPatch(const Json& patch, Json& object) {
  try {
    for (const Json& step : patch) {
      if (Refusal refusal = ApplyStep(step, object)) return refusal;
    }
    return std::nullopt;
  } catch (const Json::exception&) {
    return Failure(http::kInvalid, "the patch does not apply");
  }
}

}  // namespace

std::optional<PatchKind> KindOfPatch(const HttpRequest& request) {
  const std::string type = request.media_type();
  if (type == "application/json-patch+json") return PatchKind::kJson;
  if (type == "application/merge-patch+json") return PatchKind::kMerge;
  if (type == "application/strategic-merge-patch+json") {
    return PatchKind::kStrategic;
  }
  if (type == "application/apply-patch+yaml") return PatchKind::kApply;
  return std::nullopt;
}

Refusal ApplyPatch(PatchKind kind, const Json& patch, Json& object) {
  if (kind == PatchKind::kJson ? !patch.is_array() : !patch.is_object()) {
    return Failure(http::kBadRequest, "cannot read the patch");
  }
  if (kind == PatchKind::kJson) return ApplyJsonPatch(patch, object);
  if (kind == PatchKind::kMerge) {
    object.merge_patch(patch);
  } else {
    MergeStrategically(patch, object);
  }
  return std::nullopt;
}

}  // namespace tenure::model
