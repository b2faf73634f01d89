// The objects in a set of manifests that bear on elections.

#ifndef TENURE_MODEL_EVIDENCE_INVENTORY_H_
#define TENURE_MODEL_EVIDENCE_INVENTORY_H_

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "lib/kube/json.h"

namespace tenure::evidence {

inline constexpr size_t kMaxObjects = 50'000;

struct Object {
  std::string file;
  int line = 0;
  std::string kind;
  // "default" if it names none.
  std::string space;
  std::string name;
  kube::Json body;

  std::string full_name() const { return space + "/" + name; }
};

struct Workload {
  const Object* object = nullptr;
  // The pods that it owns, or else the other pods of its missing owner.
  std::vector<const Object*> pods;
};

// It keeps no Secret.
struct Inventory {
  // Takes YAML or JSON: objects, several documents, or a List.
  absl::Status Add(const std::string& file, const std::string& text);

  // Those that run pods, but for any whose owner is among them or that has an
  // earlier sibling.
  std::vector<Workload> Workloads() const;

  // The Leases whose holder is `name`, or goes on from that.
  std::vector<const Object*> LeasesHeldBy(const std::string& name) const;
  // How many objects of its kind and namespace have this one's first image. It
  // is one of them.
  int CountLike(const Object& workload) const;
  // Whether another namespace has one with its name or its first image.
  bool IsInstalledTwice(const Object& workload) const;

  size_t objects = 0;
  std::vector<Object> pod_owners;
  // By their full names. Nodes' Leases are left out.
  std::map<std::string, Object> leases;
  std::map<std::string, Object> config_maps;
  // Components' configuration files.
  std::vector<Object> configurations;
  // The full names of Leases, by their holders.
  std::multimap<std::string, std::string> holders;
  std::map<std::string, int> counts_by_image;
  std::map<std::string, std::set<std::string>> spaces_by_image;
  std::map<std::string, std::set<std::string>> spaces_by_name;
};

const kube::Json& PodSpecOf(const Object& workload);

// Absent for a pod, and for a DaemonSet with no status.
std::optional<int> ReplicasOf(const Object& workload);

std::string HolderOf(const Object& lease);

// A string, a number or a boolean, as text.
std::optional<std::string> ScalarText(const kube::Json& value);

}  // namespace tenure::evidence

#endif  // TENURE_MODEL_EVIDENCE_INVENTORY_H_
