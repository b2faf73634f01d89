#include "model/evidence/survey.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "model/evidence/running_lease.h"

namespace tenure::evidence {
namespace {

// One for each container that is recognised.
Inspection FindComponents(const Inventory& inventory, const Object& object,
                          int replicas) {
  Inspection found;
  // A sidecar may be an init container that keeps running.
  for (const char* list : {"containers", "initContainers"}) {
    for (const kube::Json& spec : kube::Member(PodSpecOf(object), list)) {
      if (list != std::string("containers") &&
          kube::TextMember(spec, "restartPolicy") != "Always") {
        continue;
      }
      const Container container(inventory, object, spec);
      const auto component = Recognise(object, container);
      if (!component.ok()) {
        found.errors.push_back(component.status());
      } else if (*component) {
        found.findings.push_back({.workload = &object,
                                  .container = container.name(),
                                  .component = *component,
                                  .replicas = replicas});
      }
    }
  }
  return found;
}

auto SetUpOf(const Component& component) {
  return std::tie(component.version, component.elects, component.hidden,
                  component.found);
}

// An evicted pod stays on the list.
bool MayBeRunning(const Object* pod) {
  const std::string phase =
      kube::TextMember(kube::Member(pod->body, "status"), "phase");
  return phase != "Failed" && phase != "Succeeded";
}

void AddWorkload(const Inventory& inventory, const Workload& workload,
                 Inspection& inspection) {
  const Object& object = *workload.object;
  // Pods that run one component are replicas of each other.
  const int replicas = std::max(
      ReplicasOf(object).value_or(inventory.CountLike(object)),
      static_cast<int>(std::ranges::count_if(workload.pods, MayBeRunning)));
  Inspection own = FindComponents(inventory, object, replicas);
  if (own.findings.empty() && own.errors.empty()) {
    own.findings.push_back(
        {.workload = &object, .lease = LeaseHeldBy(inventory, object)});
  }
  const size_t own_count = own.findings.size();
  for (const Object* pod : workload.pods) {
    // A pod with a value that is refused does not start, so its error is left
    // out.
    for (Finding& finding :
         FindComponents(inventory, *pod, replicas).findings) {
      if (std::ranges::any_of(own.findings, [&](const Finding& each) {
            return each.component &&
                   SetUpOf(*each.component) == SetUpOf(*finding.component);
          })) {
        continue;
      }
      finding.component->notes.push_back(
          absl::StrCat("This pod is not set up as ", object.full_name(),
                       " is, as happens during a rollout."));
      own.findings.push_back(std::move(finding));
    }
  }
  for (Finding& finding : own.findings) {
    if (!finding.component || !finding.component->elects) continue;
    ReadRunningLease(inventory, *finding.workload,
                     /*in_rollout=*/own.findings.size() > own_count,
                     *finding.component);
  }
  std::ranges::move(own.findings, std::back_inserter(inspection.findings));
  std::ranges::move(own.errors, std::back_inserter(inspection.errors));
}

// One file among the inputs cannot be the configuration of two installations.
void DoubtSharedConfigurations(std::vector<Finding>& findings) {
  std::map<const Preset*, std::set<std::string>> users;
  std::vector<Component*> loose;
  for (Finding& finding : findings) {
    if (!finding.component || !finding.component->loose_configuration) continue;
    loose.push_back(&*finding.component);
    // Static pods have the same file on each node.
    users[loose.back()->preset].insert(
        finding.workload->kind == "Pod"
            ? finding.workload->space + *finding.component->loose_configuration
            : finding.workload->full_name());
  }
  for (Component* component : loose) {
    if (users[component->preset].size() == 1) continue;
    component->hidden = true;
    component->notes.emplace_back(
        "The configuration file among the inputs may be another workload's. "
        "Inspect each workload with its own file.");
  }
}

}  // namespace

Inspection Survey(const Inventory& inventory) {
  Inspection inspection;
  for (const Workload& workload : inventory.Workloads()) {
    AddWorkload(inventory, workload, inspection);
  }
  DoubtSharedConfigurations(inspection.findings);
  return inspection;
}

}  // namespace tenure::evidence
