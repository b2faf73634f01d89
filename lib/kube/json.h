// Reading JSON that came from outside, without exceptions.

#ifndef TENURE_LIB_KUBE_JSON_H_
#define TENURE_LIB_KUBE_JSON_H_

#include <optional>
#include <string>
#include <string_view>

#include "nlohmann/json.hpp"

namespace tenure::kube {

using Json = nlohmann::json;

// Nothing unless `text` is one object. The parser takes any depth, but copying
// and printing recurse, so depth is limited here.
std::optional<Json> ParseObject(std::string_view text);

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

// Invalid UTF-8 is replaced.
std::string Print(const Json& value);

}  // namespace tenure::kube

#endif  // TENURE_LIB_KUBE_JSON_H_
