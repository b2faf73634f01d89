// YAML as JSON, for what Kubernetes accepts in either form.

#ifndef TENURE_LIB_KUBE_YAML_H_
#define TENURE_LIB_KUBE_YAML_H_

#include <optional>

#include "lib/kube/json.h"
#include "yaml-cpp/node/node.h"

namespace tenure::kube {

// Nothing if it is too deep or too large, as anchors can make a short text.
std::optional<Json> YamlToJson(const YAML::Node& node);

}  // namespace tenure::kube

#endif  // TENURE_LIB_KUBE_YAML_H_
