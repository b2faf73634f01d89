#include "model/kubernetes/manifests.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "lib/kube/json.h"
#include "lib/kube/yaml.h"
#include "lib/os/posix.h"
#include "lib/os/status_macros.h"
#include "model/kubernetes/body.h"
#include "model/kubernetes/yaml_documents.h"
#include "yaml-cpp/yaml.h"

namespace tenure::model {
namespace {

namespace fs = std::filesystem;
using kube::Json;

constexpr char kCrdKind[] = "CustomResourceDefinition";

struct Manifest {
  std::string file;
  int line = 0;
  Json object;
};

// As `kubectl apply -f` takes a folder, but for kustomize's own file.
std::vector<std::string> FilesAt(const fs::path& path) {
  std::error_code error;
  if (!fs::is_directory(path, error)) return {path};
  const std::set<fs::path> extensions = {".yaml", ".yml", ".json"};
  std::vector<std::string> files;
  for (const auto& entry : fs::directory_iterator(path, error)) {
    const fs::path& file = entry.path();
    if (extensions.contains(file.extension()) &&
        file.stem() != "kustomization") {
      files.push_back(file);
    }
  }
  std::ranges::sort(files);
  return files;
}

bool HasKind(const YAML::Node& node, const char* kind) {
  return node.IsMap() && node["kind"].as<std::string>("") == kind;
}

absl::Status AddDocument(const std::string& file, YAML::Node node,
                         std::vector<Manifest>& manifests) {
  // Schemas are most of a definition, and nothing here reads them.
  if (HasKind(node, kCrdKind) && node["spec"].IsMap()) {
    for (YAML::Node version : node["spec"]["versions"])
      version.remove("schema");
  }
  const int line = node.Mark().line + 1;
  std::optional<Json> object = kube::YamlToJson(node);
  if (!object) {
    return ErrorAt(file, line,
                   "the object is larger than 1 MiB, or deeper than 32 levels");
  }
  if (!HasKind(node, "List")) {
    manifests.push_back({file, line, *std::move(object)});
    return absl::OkStatus();
  }
  for (const Json& item : kube::Member(*object, "items")) {
    manifests.push_back({file, line, item});
  }
  return absl::OkStatus();
}

absl::Status Parse(const std::string& file, const std::string& text,
                   std::vector<Manifest>& manifests) {
  try {
    for (const YAML::Node& document : LoadYamlDocuments(text)) {
      if (document.IsNull()) continue;
      TENURE_RETURN_IF_ERROR(AddDocument(file, document, manifests));
    }
    return absl::OkStatus();
  } catch (const YAML::Exception& error) {
    return ErrorAt(file, std::max(error.mark.line + 1, 1),
                   "cannot read it as YAML or JSON: " + error.msg);
  }
}

absl::StatusOr<std::vector<Manifest>> ReadManifests(const std::string& path,
                                                    const Scenario& scenario) {
  std::vector<Manifest> manifests;
  for (const auto& [name, line] : scenario.manifests) {
    const size_t before = manifests.size();
    const fs::path place = fs::path(path).parent_path() / name;
    for (const std::string& file : FilesAt(place)) {
      const absl::StatusOr<std::string> text = os::ReadFile(file);
      if (!text.ok()) {
        return ErrorAt(path, line,
                       absl::StrCat("manifests: ", text.status().message()));
      }
      TENURE_RETURN_IF_ERROR(Parse(file, *text, manifests));
    }
    if (manifests.size() == before) {
      return ErrorAt(path, line,
                     "manifests: there is no object in " + place.string() +
                         " (subfolders are not read)");
    }
  }
  return manifests;
}

}  // namespace

absl::Status SeedCluster(const std::string& path, const Scenario& scenario,
                         ObjectApi& objects) {
  std::vector<Manifest> manifests;
  const auto add_namespace = [&](const std::string& name, int line) {
    manifests.push_back({path,
                         line,
                         {{"apiVersion", "v1"},
                          {"kind", "Namespace"},
                          {"metadata", {{"name", name}}}}});
  };
  for (const char* name :
       {"default", "kube-node-lease", "kube-public", "kube-system"}) {
    add_namespace(name, 1);
  }
  for (const Candidate& candidate : scenario.candidates) {
    if (candidate.program.space.empty()) continue;
    if (CheckDnsName(candidate.program.space)) {
      return ErrorAt(path, candidate.line,
                     "namespace: write a name as Kubernetes does, in lowercase "
                     "letters, digits and dashes");
    }
    add_namespace(candidate.program.space, candidate.line);
  }
  TENURE_ASSIGN_OR_RETURN(const std::vector<Manifest> written,
                          ReadManifests(path, scenario));
  manifests.insert(manifests.end(), written.begin(), written.end());
  std::ranges::stable_partition(manifests, [](const Manifest& manifest) {
    return kube::TextMember(manifest.object, "kind") == kCrdKind;
  });
  for (Manifest& manifest : manifests) {
    const absl::Status status =
        objects.Seed(std::move(manifest.object), scenario.date);
    if (status.ok()) continue;
    return ErrorAt(manifest.file, manifest.line, std::string(status.message()));
  }
  return absl::OkStatus();
}

}  // namespace tenure::model
