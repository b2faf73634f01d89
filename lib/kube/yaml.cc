#include "lib/kube/yaml.h"

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>

#include "yaml-cpp/yaml.h"

namespace tenure::kube {
namespace {

constexpr int kMaxDepth = 32;
// Of the result, with a byte for each node.
constexpr size_t kMaxBytes = size_t{1} << 20;

Json FromScalar(const YAML::Node& node) {
  // yaml-cpp gives this tag to what has neither quotes nor a tag of its own.
  if (node.Tag() != "?") return node.Scalar();
  if (bool flag = false; YAML::convert<bool>::decode(node, flag)) return flag;
  if (int64_t whole = 0; YAML::convert<int64_t>::decode(node, whole)) {
    return whole;
  }
  if (double real = 0;
      YAML::convert<double>::decode(node, real) && std::isfinite(real)) {
    return real;
  }
  return node.Scalar();
}

class Converter {
 public:
  bool exceeded() const { return bytes_ > kMaxBytes || too_deep_; }

  Json Convert(const YAML::Node& node, int depth) {
    bytes_ += 1 + node.Scalar().size();
    too_deep_ |= depth > kMaxDepth;
    if (exceeded() || node.IsNull()) return nullptr;
    if (node.IsScalar()) return FromScalar(node);
    if (node.IsMap()) return FromMap(node, depth);
    Json list = Json::array();
    for (const YAML::Node& item : node) {
      list.push_back(Convert(item, depth + 1));
    }
    return list;
  }

 private:
  Json FromMap(const YAML::Node& node, int depth) {
    Json object = Json::object();
    for (const auto& pair : node) {
      const std::string& key = pair.first.Scalar();
      bytes_ += key.size();
      const Json value = Convert(pair.second, depth + 1);
      if (key != "<<") {
        object[key] = value;
        continue;
      }
      // A merge key names one map or a list of them, and replaces nothing.
      for (const Json& base : value.is_array() ? value : Json::array({value})) {
        if (base.is_object()) object.insert(base.begin(), base.end());
      }
    }
    return object;
  }

  size_t bytes_ = 0;
  bool too_deep_ = false;
};

}  // namespace

std::optional<Json> YamlToJson(const YAML::Node& node) {
  Converter converter;
  Json json = converter.Convert(node, 0);
  if (converter.exceeded()) return std::nullopt;
  return json;
}

}  // namespace tenure::kube
