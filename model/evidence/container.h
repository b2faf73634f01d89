// What one container is told: its flags, variables and configuration.

#ifndef TENURE_MODEL_EVIDENCE_CONTAINER_H_
#define TENURE_MODEL_EVIDENCE_CONTAINER_H_

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/evidence/inventory.h"

namespace tenure::evidence {

// Something that the manifests set.
struct Given {
  // Absent if it comes from where Tenure does not look, such as a Secret.
  std::optional<std::string> text;
};

class Container {
 public:
  // All three must outlive it.
  Container(const Inventory& inventory, const Object& workload,
            const kube::Json& spec);

  const std::string& name() const { return name_; }
  // Without its tag and its digest.
  const std::string& image() const { return image_; }
  const std::string& tag() const { return tag_; }
  // Whether its command line has this word, or a path that ends in it.
  bool Runs(const std::string& word) const;

  // The last one counts. A boolean's value cannot be the next word.
  std::optional<Given> Flag(const std::string& name, bool is_boolean) const;
  std::optional<Given> Variable(const std::string& name) const;
  std::optional<Given> FeatureGate(const std::string& name) const;
  // From a ConfigMap that it mounts, or else from a file of that `kind`. `path`
  // is where the container is told to find it.
  std::optional<Given> ConfigValue(const std::string& key,
                                   const std::string& kind,
                                   const std::string& path) const;
  // The text of a file that it mounts, and that has the name in `path`.
  std::optional<std::string> MountedFile(const std::string& path) const;
  // Whether the manifests have such a file.
  bool HasConfiguration(const std::string& kind, const std::string& path) const;
  // Whether a ConfigMap that it mounts has one.
  bool MountsConfiguration(const std::string& kind,
                           const std::string& path) const;
  // A script, or a variable that is not in the manifests, may add flags.
  bool has_hidden_flags() const { return has_hidden_flags_; }
  bool has_hidden_variables() const { return has_hidden_variables_; }
  // It mounts or takes variables from a ConfigMap that the manifests lack.
  bool lacks_config_map() const { return lacks_config_map_; }

 private:
  void ReadVariables(const kube::Json& spec);
  void ReadCommandLine(const kube::Json& spec);
  void AddWords(const std::string& text, bool expand);
  void AddWord(const std::string& word, bool expand);
  // Whether it names a script, given the words so far.
  bool IsScript(const std::string& word) const;
  // What a variable stands for, if the manifests show it.
  std::optional<std::string> Expansion(const std::string& word) const;
  std::vector<Given> FlagValues(const std::string& name, bool is_boolean) const;
  void ReadMounts(const kube::Json& spec);
  // Its `data`. Null if `reference` names none that is there.
  const kube::Json& ConfigMapData(const kube::Json& reference);
  std::vector<kube::Json> MountedFiles(const std::string& kind,
                                       const std::string& word,
                                       const std::string& path) const;
  std::vector<kube::Json> Files(const std::string& kind,
                                const std::string& word,
                                const std::string& path) const;

  const Inventory& inventory_;
  const Object& workload_;
  std::string name_;
  std::string image_;
  std::string tag_;
  std::map<std::string, Given> variables_;
  // Those that hold a field of the pod, such as its name, and so no flags.
  std::set<std::string> field_variables_;
  std::vector<std::string> words_;
  std::vector<const kube::Json*> mounted_;
  bool lacks_config_map_ = false;
  bool has_hidden_flags_ = false;
  bool has_hidden_variables_ = false;
};

}  // namespace tenure::evidence

#endif  // TENURE_MODEL_EVIDENCE_CONTAINER_H_
