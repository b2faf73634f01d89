#include "model/kubernetes/catalog.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "lib/kube/json.h"

namespace tenure::model {
namespace {

using kube::Json;
using kube::Member;
using kube::TextMember;

// A group, its versions, and its kinds. A kind may be followed by ":" and its
// short names. Marks: * cluster-wide, + has a status, ? a review.
struct BuiltInGroup {
  const char* name;
  const char* versions;
  const char* kinds;
};

constexpr BuiltInGroup kBuiltIn[] = {
    {"", "v1",
     "ConfigMap:cm Endpoints:ep Event:ev LimitRange:limits *+Namespace:ns "
     "*+Node:no +PersistentVolumeClaim:pvc *+PersistentVolume:pv +Pod:po "
     "PodTemplate +ReplicationController:rc +ResourceQuota:quota Secret "
     "ServiceAccount:sa +Service:svc"},
    {"apiregistration.k8s.io", "v1", "*+APIService"},
    {"apps", "v1",
     "ControllerRevision +DaemonSet:ds +Deployment:deploy +ReplicaSet:rs "
     "+StatefulSet:sts"},
    {"events.k8s.io", "v1", "Event:ev"},
    {"authentication.k8s.io", "v1", "*?SelfSubjectReview *?TokenReview"},
    {"authorization.k8s.io", "v1",
     "?LocalSubjectAccessReview *?SelfSubjectAccessReview "
     "*?SelfSubjectRulesReview *?SubjectAccessReview"},
    {"autoscaling", "v2 v1", "+HorizontalPodAutoscaler:hpa"},
    {"batch", "v1", "+CronJob:cj +Job"},
    {"certificates.k8s.io", "v1", "*+CertificateSigningRequest:csr"},
    {"networking.k8s.io", "v1",
     "*IngressClass +Ingress:ing *IPAddress:ip NetworkPolicy:netpol "
     "*+ServiceCIDR"},
    {"policy", "v1", "+PodDisruptionBudget:pdb"},
    {"rbac.authorization.k8s.io", "v1",
     "*ClusterRoleBinding *ClusterRole RoleBinding Role"},
    {"storage.k8s.io", "v1",
     "*CSIDriver *CSINode CSIStorageCapacity *StorageClass:sc "
     "*+VolumeAttachment *VolumeAttributesClass:vac"},
    {"admissionregistration.k8s.io", "v1",
     "*MutatingWebhookConfiguration *+ValidatingAdmissionPolicy "
     "*ValidatingAdmissionPolicyBinding *ValidatingWebhookConfiguration"},
    {"apiextensions.k8s.io", "v1", "*+CustomResourceDefinition:crd:crds"},
    {"scheduling.k8s.io", "v1", "*PriorityClass:pc"},
    {"coordination.k8s.io", "v1", "Lease"},
    {"node.k8s.io", "v1", "*RuntimeClass"},
    {"discovery.k8s.io", "v1", "EndpointSlice"},
    {"resource.k8s.io", "v1",
     "*DeviceClass +ResourceClaim ResourceClaimTemplate *ResourceSlice"},
    {"flowcontrol.apiserver.k8s.io", "v1",
     "*+FlowSchema *+PriorityLevelConfiguration"}};

std::string Plural(const std::string& kind) {
  std::string lower = absl::AsciiStrToLower(kind);
  if (kind == "Endpoints") return lower;
  if (lower.ends_with('y')) return lower.substr(0, lower.size() - 1) + "ies";
  return lower + (lower.ends_with('s') ? "es" : "s");
}

Resource ReadBuiltIn(const BuiltInGroup& group, const std::string& entry) {
  const std::vector<std::string> names =
      absl::StrSplit(entry.substr(entry.find_first_not_of("*+?")), ':');
  return {.group = group.name,
          .versions = absl::StrSplit(group.versions, ' '),
          .plural = Plural(names[0]),
          .kind = names[0],
          .short_names = {names.begin() + 1, names.end()},
          .namespaced = !absl::StrContains(entry, '*'),
          .has_status = absl::StrContains(entry, '+'),
          .is_review = absl::StrContains(entry, '?')};
}

void Describe(const Resource& resource, Json& list) {
  Json entry = {{"name", resource.plural},
                {"singularName", absl::AsciiStrToLower(resource.kind)},
                {"namespaced", resource.namespaced},
                {"kind", resource.kind},
                {"verbs", Json::array({"create"})}};
  if (!resource.is_review) {
    entry["verbs"] = {"create", "delete", "deletecollection", "get",
                      "list",   "patch",  "update",           "watch"};
  }
  Json status = entry;
  if (!resource.short_names.empty()) entry["shortNames"] = resource.short_names;
  list.push_back(entry);
  if (!resource.has_status) return;
  status.update({{"name", resource.plural + "/status"},
                 {"singularName", ""},
                 {"verbs", {"get", "patch", "update"}}});
  list.push_back(status);
}

// Each named group, in order of first appearance.
Json Groups(const std::deque<Resource>& resources) {
  Json groups = Json::array();
  std::map<std::string, size_t> places;
  for (const Resource& resource : resources) {
    if (resource.group.empty()) continue;
    Json& group =
        groups[places.try_emplace(resource.group, places.size()).first->second];
    group["name"] = resource.group;
    Json& versions = group["versions"];
    for (const std::string& name : resource.versions) {
      const Json version = {{"groupVersion", resource.ApiVersion(name)},
                            {"version", name}};
      if (std::count(versions.begin(), versions.end(), version) == 0) {
        versions.push_back(version);
      }
    }
    group["preferredVersion"] = versions[0];
  }
  return groups;
}

std::string Document(const char* kind, Json content) {
  content.update({{"kind", kind}, {"apiVersion", "v1"}});
  return kube::Print(content);
}

}  // namespace

Catalog::Catalog() {
  for (const BuiltInGroup& group : kBuiltIn) {
    for (const absl::string_view entry : absl::StrSplit(group.kinds, ' ')) {
      resources_.push_back(ReadBuiltIn(group, std::string(entry)));
    }
  }
}

const Resource* Catalog::Find(const std::string& group,
                              const std::string& plural) const {
  for (const Resource& resource : resources_) {
    if (resource.group == group && resource.plural == plural) return &resource;
  }
  return nullptr;
}

const Resource* Catalog::FindKind(const std::string& group,
                                  const std::string& kind) const {
  for (const Resource& resource : resources_) {
    if (resource.group == group && resource.kind == kind) return &resource;
  }
  return nullptr;
}

absl::Status Catalog::Define(const Json& definition) {
  const Json& spec = Member(definition, "spec");
  const Json& names = Member(spec, "names");
  Resource resource{.group = TextMember(spec, "group"),
                    .plural = TextMember(names, "plural"),
                    .kind = TextMember(names, "kind"),
                    .namespaced = TextMember(spec, "scope") != "Cluster",
                    .custom = true};
  for (const Json& name : Member(names, "shortNames")) {
    if (name.is_string()) resource.short_names.push_back(name);
  }
  std::vector<std::string>& versions = resource.versions;
  for (const Json& version : Member(spec, "versions")) {
    const std::string name = TextMember(version, "name");
    if (name.empty() || Member(version, "served") == false) continue;
    const bool stored = Member(version, "storage") == true;
    versions.insert(stored ? versions.begin() : versions.end(), name);
    resource.has_status |= Member(version, "subresources").contains("status");
  }
  if (resource.group.empty() || resource.plural.empty() ||
      resource.kind.empty() || versions.empty()) {
    return absl::InvalidArgumentError(
        "a CustomResourceDefinition needs spec.group, spec.names.plural, "
        "spec.names.kind and a served entry in spec.versions");
  }
  const auto known =
      std::ranges::find(resources_, resource.FullName(), &Resource::FullName);
  if (known == resources_.end()) {
    resources_.push_back(std::move(resource));
  } else if (known->custom) {
    *known = std::move(resource);
  } else {
    return absl::InvalidArgumentError(resource.FullName() + " is built in");
  }
  return absl::OkStatus();
}

std::optional<std::string> Catalog::Discover(const std::string& path) const {
  if (path == "/version") {
    return R"({"major":"1","minor":"34","gitVersion":"v1.34.0",)"
           R"("gitCommit":"","gitTreeState":"","buildDate":)"
           R"("2026-01-01T00:00:00Z","goVersion":"","compiler":"",)"
           R"("platform":"linux/amd64"})";
  }
  if (path == "/api") {
    return R"({"kind":"APIVersions","versions":["v1"],)"
           R"("serverAddressByClientCIDRs":[]})";
  }
  if (path == "/apis") {
    return Document("APIGroupList", {{"groups", Groups(resources_)}});
  }
  Json list = {{"resources", Json::array()}};
  for (const Resource& resource : resources_) {
    for (const std::string& version : resource.versions) {
      const std::string name = resource.ApiVersion(version);
      if (path != (resource.group.empty() ? "/api/" : "/apis/") + name)
        continue;
      list["groupVersion"] = name;
      Describe(resource, list["resources"]);
    }
  }
  if (list.contains("groupVersion")) return Document("APIResourceList", list);
  for (const Json& group : Groups(resources_)) {
    if (path == "/apis/" + TextMember(group, "name")) {
      return Document("APIGroup", group);
    }
  }
  return std::nullopt;
}

}  // namespace tenure::model
