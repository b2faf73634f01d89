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

// As a custom resource such as Argo's Rollout has.
bool HasPodTemplate(const YAML::Node& object) {
  YAML::Node node = object;
  for (const char* key : {"spec", "template", "spec", "containers"}) {
    if (!node.IsMap() || !std::as_const(node)[key].IsDefined()) return false;
    node.reset(std::as_const(node)[key]);
  }
  return node.IsSequence();
}

// The first container's, without its version.
std::string ImageOf(const Object& workload) {
  static const re2::LazyRE2 kVersion = {"(:[^/]*)?(@.*)?$"};
  const Json& containers = Member(PodSpecOf(workload), "containers");
  std::string image =
      containers.empty() ? "" : kube::TextMember(containers[0], "image");
  RE2::Replace(&image, *kVersion, "");
  return image;
}

std::string ImageKey(const Object& workload) {
  return absl::StrCat(workload.kind, " ", workload.space, " ",
                      ImageOf(workload));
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
                   "its `kind` is not spelled like a Kubernetes kind, such as "
                   "Deployment or StatefulSet");
  }
  if (++inventory.objects > kMaxObjects) {
    return ErrorAt(
        file, line,
        absl::StrCat("there are more than ", kMaxObjects, " objects"));
  }
  const bool runs_pods = RunsPods(kind) || HasPodTemplate(node);
  if (!runs_pods && !IsConfiguration(kind) && kind != "Lease" &&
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
  } else if (!runs_pods) {
    inventory.configurations.push_back(std::move(object));
  } else if (const Json& count =
                 Member(Member(object.body, "spec"), "replicas");
             !count.is_null() && !count.is_number_integer()) {
    return ErrorAt(file, line, "`replicas` must be a whole number");
  } else if (Member(PodSpecOf(object), "containers").is_array()) {
    ++inventory.counts_by_image[ImageKey(object)];
    inventory.spaces_by_image[ImageOf(object)].insert(object.space);
    inventory.spaces_by_name[object.name].insert(object.space);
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

// KIND/NAMESPACE/NAME of its owner, or "".
std::string OwnerOf(const Object& object) {
  const Json& owners =
      Member(Member(object.body, "metadata"), "ownerReferences");
  if (!owners.is_array() || owners.empty()) return "";
  return absl::StrCat(kube::TextMember(owners[0], "kind"), "/", object.space,
                      "/", kube::TextMember(owners[0], "name"));
}

// Its owner, or its owner's owner, or itself if neither is in `present`. Those
// are by KIND/NAMESPACE/NAME.
const Object* HeadOf(const Object& object,
                     const std::map<std::string, const Object*>& present) {
  const auto find = [&](const std::string& key) {
    const auto found = present.find(key);
    return found == present.end() || found->second->kind == "Pod"
               ? nullptr
               : found->second;
  };
  if (object.kind != "Pod" && object.kind != "ReplicaSet") return &object;
  const std::string name = OwnerOf(object);
  const Object* owner = find(name);
  if (!name.starts_with("ReplicaSet/"))
    return owner != nullptr ? owner : &object;
  if (object.kind == "ReplicaSet") return &object;
  if (owner != nullptr) return HeadOf(*owner, present);
  // A Deployment's pods name only its ReplicaSet, which is NAME-HASH.
  const std::string stem = name.substr(0, name.rfind('-'));
  owner = find("Deployment" + stem.substr(stem.find('/')));
  return owner != nullptr ? owner : &object;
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

std::vector<Workload> Inventory::Workloads() const {
  std::map<std::string, const Object*> present;
  for (const Object& each : pod_owners) {
    present[absl::StrCat(each.kind, "/", each.full_name())] = &each;
  }
  // The objects are in one array, so this keeps their order.
  std::map<const Object*, Workload> by_head;
  std::map<std::string, const Object*> first_by_owner;
  for (const Object& each : pod_owners) {
    if (each.kind == "ReplicaSet" && ReplicasOf(each) == 0) continue;
    const Object* head = HeadOf(each, present);
    // The pods of a node or of a custom resource need not be alike.
    if (const std::string owner = OwnerOf(each);
        head == &each && each.kind == "Pod" &&
        RunsPods(owner.substr(0, owner.find('/')))) {
      head = first_by_owner.try_emplace(owner, &each).first->second;
    }
    by_head[head].object = head;
    if (head != &each && each.kind == "Pod")
      by_head[head].pods.push_back(&each);
  }
  std::vector<Workload> workloads;
  workloads.reserve(by_head.size());
  for (auto& [head, workload] : by_head)
    workloads.push_back(std::move(workload));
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

bool Inventory::IsInstalledTwice(const Object& workload) const {
  return spaces_by_image.at(ImageOf(workload)).size() > 1 ||
         spaces_by_name.at(workload.name).size() > 1;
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
  if (workload.kind == "Pod") return std::nullopt;
  if (workload.kind == "DaemonSet") {
    const Json& nodes =
        Member(Member(workload.body, "status"), "desiredNumberScheduled");
    return nodes.is_number_integer() ? std::optional(nodes.get<int>())
                                     : std::nullopt;
  }
  const Json& replicas = Member(Member(workload.body, "spec"), "replicas");
  return replicas.is_number_integer() ? replicas.get<int>() : 1;
}

std::optional<std::string> ScalarText(const Json& value) {
  if (value.is_string()) return value.get<std::string>();
  if (value.is_null() || value.is_structured()) return std::nullopt;
  return kube::Print(value);
}

}  // namespace tenure::evidence
