// The kinds of object that the cluster has, and discovery, which lists them.

#ifndef TENURE_MODEL_KUBERNETES_CATALOG_H_
#define TENURE_MODEL_KUBERNETES_CATALOG_H_

#include <cstddef>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "nlohmann/json_fwd.hpp"

namespace tenure::model {

struct Resource {
  std::string group;
  // The preferred one first. All share one stored form.
  std::vector<std::string> versions;
  std::string plural;
  std::string kind;
  std::vector<std::string> short_names;
  bool namespaced = false;
  bool has_status = false;
  // It is a question to the server, and is not stored.
  bool is_review = false;
  bool custom = false;

  std::string ApiVersion(const std::string& version) const {
    return group.empty() ? version : group + "/" + version;
  }
  // As the server's messages name it.
  std::string FullName() const {
    return group.empty() ? plural : plural + "." + group;
  }
  bool Is(const char* full_name) const { return FullName() == full_name; }
};

inline constexpr char kLeaseResource[] = "leases.coordination.k8s.io";
inline constexpr char kCrdResource[] =
    "customresourcedefinitions.apiextensions.k8s.io";

// Names one object.
struct ObjectId {
  const Resource* resource = nullptr;
  std::string space;
  std::string name;

  auto operator<=>(const ObjectId&) const = default;
  // RESOURCE/NAMESPACE/NAME, as a scenario writes a lock.
  std::string Text() const {
    return resource->plural + "/" + space + "/" + name;
  }
};

class Catalog {
 public:
  // With the resources of Kubernetes 1.34.
  Catalog();

  size_t size() const { return resources_.size(); }
  // Null if there is none.
  const Resource* Find(const std::string& group,
                       const std::string& plural) const;
  const Resource* FindKind(const std::string& group,
                           const std::string& kind) const;

  // Adds the resource of a CustomResourceDefinition, or changes it.
  absl::Status Define(const nlohmann::json& definition);

  // The JSON at a path such as /version, /apis or /apis/apps/v1.
  std::optional<std::string> Discover(const std::string& path) const;

 private:
  // Their addresses stay as they are.
  std::deque<Resource> resources_;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_KUBERNETES_CATALOG_H_
