#include "model/evidence/inventory.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "lib/kube/yaml.h"
#include "lib/os/status_macros.h"
#include "model/evidence/presets.h"
#include "model/kubernetes/yaml_documents.h"
#include "model/scenario/scenario.h"
#include "re2/re2.h"
#include "yaml-cpp/yaml.h"

namespace tenure::evidence {
namespace {

using kube::Json;
using kube::Member;
using model::ErrorAt;

bool RunsPods(const std::string& kind) {
  return kind == "Deployment" || kind == "StatefulSet" || kind == "DaemonSet" ||
         kind == "ReplicaSet" || kind == "Pod";
}

bool IsConfiguration(const std::string& kind) {
  return std::ranges::count(Presets(), kind, &Preset::config_kind) > 0;
}

std::string ImageKey(const Object& workload) {
  static const re2::LazyRE2 kVersion = {"(:[^/]*)?(@.*)?$"};
  const Json& containers = Member(PodSpecOf(workload), "containers");
  std::string image =
      containers.empty() ? "" : kube::TextMember(containers[0], "image");
  RE2::Replace(&image, *kVersion, "");
  return absl::StrCat(workload.kind, " ", workload.space, " ", image);
}

// `kind` is that of the items, if the node is in a list of one kind.
absl::Status AddObject(const std::string& file, const YAML::Node& node,
                       std::string kind, Inventory& inventory) {
  static const re2::LazyRE2 kKind = {"[A-Z][A-Za-z0-9]*"};
  static const re2::LazyRE2 kShouted = {
      "POD|DEPLOYMENT|(?:Stateful|Daemon)set|[A-Z]+SET"};
  const int line = node.Mark().line + 1;
  if (node.IsMap()) kind = node["kind"].as<std::string>(kind);
  if (!node.IsMap() || kind.empty()) {
    return ErrorAt(file, line,
                   "this is not a Kubernetes object: it has no `kind`");
  }
  // A slip here would otherwise hide a workload.
  if (!RE2::FullMatch(kind, *kKind) || RE2::FullMatch(kind, *kShouted)) {
    return ErrorAt(file, line,
                   "its `kind` is not spelled as one, such as Deployment");
  }
  if (++inventory.objects > kMaxObjects) {
    return ErrorAt(
        file, line,
        absl::StrCat("there are more than ", kMaxObjects, " objects"));
  }
  if (!RunsPods(kind) && !IsConfiguration(kind) && kind != "Lease" &&
      kind != "ConfigMap") {
    return absl::OkStatus();
  }
  std::optional<Json> body = kube::YamlToJson(node);
  // One that large is no component's configuration.
  if (!body && kind == "ConfigMap") return absl::OkStatus();
  if (!body) {
    return ErrorAt(file, line,
                   "the object is larger than 1 MiB, or deeper than 32 levels");
  }
  const Json& metadata = Member(*body, "metadata");
  Object object{file, line, kind,
                ScalarText(Member(metadata, "namespace")).value_or("default"),
                ScalarText(Member(metadata, "name")).value_or("")};
  object.body = *std::move(body);
  if (kind == "ConfigMap") {
    const std::string name = object.full_name();
    inventory.config_maps[name] = std::move(object);
  } else if (kind == "Lease") {
    if (object.space == "kube-node-lease") return absl::OkStatus();
    const std::string name = object.full_name();
    inventory.holders.emplace(HolderOf(object), name);
    inventory.leases[name] = std::move(object);
  } else if (!RunsPods(kind)) {
    inventory.configurations.push_back(std::move(object));
  } else if (const Json& count =
                 Member(Member(object.body, "spec"), "replicas");
             !count.is_null() && !count.is_number_integer()) {
    return ErrorAt(file, line, "`replicas` must be a whole number");
  } else if (Member(PodSpecOf(object), "containers").is_array()) {
    ++inventory.counts_by_image[ImageKey(object)];
    inventory.pod_owners.push_back(std::move(object));
  } else {
    return ErrorAt(file, line,
                   absl::StrCat("the ", kind,
                                " has no list of containers; "
                                "is it cut short, or a patch?"));
  }
  return absl::OkStatus();
}

absl::Status AddDocument(const std::string& file, const YAML::Node& document,
                         Inventory& inventory) {
  if (document.IsNull()) return absl::OkStatus();
  const bool has_items = document.IsMap() && document["items"].IsDefined();
  if (!has_items && !document.IsSequence()) {
    return AddObject(file, document, "", inventory);
  }
  std::string kind = has_items ? document["kind"].as<std::string>("") : "";
  // kubectl puts the kind last, so a list without one has lost its end.
  if (has_items && kind.empty()) {
    return ErrorAt(file, document.Mark().line + 1,
                   "the list has no `kind`; is it cut short?");
  }
  if (kind.ends_with("List")) kind.resize(kind.size() - 4);
  for (const YAML::Node& item : has_items ? document["items"] : document) {
    TENURE_RETURN_IF_ERROR(AddObject(file, item, kind, inventory));
  }
  return absl::OkStatus();
}

// KIND/NAMESPACE/NAME of the workload that owns it, or "".
std::string OwnerOf(const Object& object) {
  for (const Json& owner :
       Member(Member(object.body, "metadata"), "ownerReferences")) {
    const std::string kind = kube::TextMember(owner, "kind");
    if (RunsPods(kind)) {
      return absl::StrCat(kind, "/", object.space, "/",
                          kube::TextMember(owner, "name"));
    }
  }
  return "";
}

}  // namespace

absl::Status Inventory::Add(const std::string& file, const std::string& text) {
  try {
    for (const YAML::Node& document : model::LoadYamlDocuments(text)) {
      TENURE_RETURN_IF_ERROR(AddDocument(file, document, *this));
    }
    return absl::OkStatus();
  } catch (const YAML::Exception& error) {
    // What follows a colon is quoted from the file.
    return ErrorAt(file, std::max(error.mark.line + 1, 1),
                   "cannot read it as YAML or JSON: " +
                       error.msg.substr(0, error.msg.find(':')));
  }
}

std::vector<const Object*> Inventory::Workloads() const {
  std::set<std::string> present;
  for (const Object& each : pod_owners) {
    present.insert(absl::StrCat(each.kind, "/", each.full_name()));
  }
  std::vector<const Object*> workloads;
  std::set<std::string> owners_seen;
  for (const Object& each : pod_owners) {
    const std::string owner = OwnerOf(each);
    // A Deployment's pods name only its ReplicaSet, which is NAME-HASH.
    const std::string deployment =
        owner.starts_with("ReplicaSet/")
            ? "Deployment" + owner.substr(10, owner.rfind('-') - 10)
            : "";
    if (present.contains(owner) || present.contains(deployment) ||
        (each.kind == "ReplicaSet" && ReplicasOf(each) == 0) ||
        (!owner.empty() && !owners_seen.insert(owner).second)) {
      continue;
    }
    workloads.push_back(&each);
  }
  return workloads;
}

std::vector<const Object*> Inventory::LeasesHeldBy(
    const std::string& name) const {
  std::vector<const Object*> found;
  // A pod's name goes on with a dash, and an identity with an underscore.
  for (const std::string& start : {name + "-", name + "_"}) {
    for (auto it = holders.lower_bound(start);
         it != holders.end() && it->first.starts_with(start); ++it) {
      found.push_back(&leases.at(it->second));
    }
  }
  if (const auto it = holders.find(name); it != holders.end()) {
    found.push_back(&leases.at(it->second));
  }
  return found;
}

int Inventory::CountLike(const Object& workload) const {
  return counts_by_image.at(ImageKey(workload));
}

std::string HolderOf(const Object& lease) {
  return kube::TextMember(Member(lease.body, "spec"), "holderIdentity");
}

const Json& PodSpecOf(const Object& workload) {
  const Json& spec = Member(workload.body, "spec");
  return workload.kind == "Pod" ? spec
                                : Member(Member(spec, "template"), "spec");
}

std::optional<int> ReplicasOf(const Object& workload) {
  if (workload.kind == "Pod" || workload.kind == "DaemonSet")
    return std::nullopt;
  const Json& replicas = Member(Member(workload.body, "spec"), "replicas");
  return replicas.is_number_integer() ? replicas.get<int>() : 1;
}

std::optional<std::string> ScalarText(const Json& value) {
  if (value.is_string()) return value.get<std::string>();
  if (value.is_null() || value.is_structured()) return std::nullopt;
  return value.dump();
}

}  // namespace tenure::evidence
