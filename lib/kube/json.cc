#include "lib/kube/json.h"

#include <utility>
#include <vector>

namespace tenure::kube {

std::optional<Json> ParseObject(std::string_view text) {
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

std::string Print(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace tenure::kube
