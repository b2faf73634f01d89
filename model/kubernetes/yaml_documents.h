#ifndef TENURE_MODEL_KUBERNETES_YAML_DOCUMENTS_H_
#define TENURE_MODEL_KUBERNETES_YAML_DOCUMENTS_H_

#include <string>
#include <vector>

#include "yaml-cpp/node/node.h"

namespace tenure::model {

// YAML::LoadAll, which also throws where that would never end: on a stray
// comma, yaml-cpp 0.7 finds the same empty document for ever.
std::vector<YAML::Node> LoadYamlDocuments(const std::string& text);

}  // namespace tenure::model

#endif  // TENURE_MODEL_KUBERNETES_YAML_DOCUMENTS_H_
