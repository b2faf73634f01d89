// Reading JSON that came from outside, without exceptions.

#ifndef TENURE_LIB_KUBE_JSON_H_
#define TENURE_LIB_KUBE_JSON_H_

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "nlohmann/json.hpp"

namespace tenure::kube {

using Json = nlohmann::json;

// Nothing unless `text` is one object. The parser takes any depth, but copying
// and printing recurse, so depth is limited here.
inline std::optional<Json> ParseObject(std::string_view text) {
  constexpr int kMaxDepth = 64;
  Json root = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!root.is_object()) return std::nullopt;
  std::vector<std::pair<const Json*, int>> pending = {{&root, 1}};
  while (!pending.empty()) {
    const auto [value, depth] = pending.back();
    pending.pop_back();
    if (depth > kMaxDepth) return std::nullopt;
    for (const Json& child : *value) {
      if (child.is_structured()) pending.emplace_back(&child, depth + 1);
    }
  }
  return root;
}

// Null if `object` has no such member, or is not an object.
inline const Json& Member(const Json& object, const char* key) {
  static const Json* const null = new Json();
  const auto it = object.find(key);
  return it == object.end() ? *null : *it;
}

// Empty if the member is not a string.
inline std::string TextMember(const Json& object, const char* key) {
  const Json& value = Member(object, key);
  return value.is_string() ? value.get<std::string>() : "";
}

inline std::string Print(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace tenure::kube

#endif  // TENURE_LIB_KUBE_JSON_H_
