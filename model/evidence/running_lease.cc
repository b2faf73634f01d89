#include "model/evidence/running_lease.h"

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "lib/os/duration_text.h"
#include "re2/re2.h"

namespace tenure::evidence {
namespace {

using kube::Member;
using std::chrono::seconds;

struct Match {
  const Object* lease = nullptr;
  // If not, it may be another workload's.
  bool is_sure = false;
};

// A pod is named NAME-HASH-HASH, NAME-HASH or NAME-NUMBER.
bool IsHeldBy(const Object& lease, const Object& workload) {
  static const re2::LazyRE2 kDeployments = {
      "-[a-z0-9]{5,10}-[a-z0-9]{5}(?:[_-].*)?"};
  static const re2::LazyRE2 kOthers = {"(?:-[a-z0-9]{1,5})?(?:_.*)?"};
  const std::string holder = HolderOf(lease);
  return !workload.name.empty() && holder.starts_with(workload.name) &&
         RE2::FullMatch(
             holder.substr(workload.name.size()),
             workload.kind == "Deployment" ? *kDeployments : *kOthers);
}

// Those that seem to be held by its pods, from where it would keep its lock.
std::vector<Match> HeldLeases(const Inventory& inventory,
                              const Object& workload,
                              const std::optional<std::string>& named) {
  const std::vector<const Object*> leases =
      inventory.LeasesHeldBy(workload.name);
  std::vector<Match> matches;
  for (const std::string& space :
       named ? std::vector{*named}
             : std::vector<std::string>{workload.space, "kube-system"}) {
    // Pods' names are unique only within a namespace.
    const bool is_sure =
        space == workload.space || !inventory.IsInstalledTwice(workload);
    for (const Object* lease : leases) {
      if (lease->space == space && IsHeldBy(*lease, workload)) {
        matches.push_back({lease, is_sure});
      }
    }
  }
  return matches;
}

// A pod on its node's network takes the node's name for its identity.
bool MayHoldAsItsNode(const Inventory& inventory, const Object& workload,
                      const Component& component, const Object& lease) {
  const std::string holder = HolderOf(lease);
  if (workload.name.ends_with("-" + holder.substr(0, holder.find('_')))) {
    return true;
  }
  if (inventory.CountLike(workload) > 1) return false;
  // A second copy of a component names its own lock in its configuration.
  return workload.kind == "Pod" ||
         (Member(PodSpecOf(workload), "hostNetwork") == true &&
          !component.hidden);
}

Match LeaseOf(const Inventory& inventory, const Object& workload,
              bool in_rollout, const Component& component) {
  const auto given = component.found.find("lease_name");
  const std::string& name = given != component.found.end()
                                ? given->second
                                : component.version->lease_name().value();
  const std::optional<std::string> named =
      component.lock_space.value_or(Given{}).text;
  for (const Match& held : HeldLeases(inventory, workload, named)) {
    if (!component.known ||
        (name.empty() ? PresetOfLock(held.lease->name) == component.preset
                      : held.lease->name == name)) {
      return {held.lease,
              held.is_sure && (!in_rollout || workload.kind == "Pod")};
    }
  }
  const auto found =
      inventory.leases.find(named.value_or(workload.space) + "/" + name);
  if (found == inventory.leases.end()) return {};
  const bool space_is_hidden = component.lock_space && !named;
  return {&found->second,
          !in_rollout && !space_is_hidden &&
              MayHoldAsItsNode(inventory, workload, component, found->second)};
}

}  // namespace

const Object* LeaseHeldBy(const Inventory& inventory, const Object& workload) {
  for (const Match& held : HeldLeases(inventory, workload, std::nullopt)) {
    if (held.is_sure) return held.lease;
  }
  return nullptr;
}

void ReadRunningLease(const Inventory& inventory, const Object& workload,
                      bool in_rollout, Component& component) {
  const auto [lease, is_sure] =
      LeaseOf(inventory, workload, in_rollout, component);
  if (lease == nullptr) return;
  const kube::Json& count =
      Member(Member(lease->body, "spec"), "leaseDurationSeconds");
  // A released one says 1 s.
  if (HolderOf(*lease).empty() || !count.is_number_integer() || count < 1 ||
      count > kLongestTiming / seconds(1)) {
    return;
  }
  const seconds shown(count.get<int>());
  const seconds expected = std::chrono::floor<seconds>(
      SettingsOf(*component.version, component.found).lease_duration);
  if (component.found.contains("lease_duration")) {
    if (!is_sure || shown == expected) return;
    return component.notes.push_back(absl::StrCat(
        "The Lease ", lease->full_name(), " says ", os::FormatDuration(shown),
        ", so what runs is not what the manifest says. The manifest is "
        "judged."));
  }
  // One that may be another's can show a risk, but cannot clear one.
  if (!is_sure && shown >= expected) return;
  component.found["lease_duration"] = os::FormatDuration(shown);
  component.origins["lease_duration"] = {Origin::Kind::kLease,
                                         lease->full_name()};
  if (shown == expected) return;
  component.hidden = true;
  component.notes.push_back(absl::StrCat(
      "The Lease ", lease->full_name(),
      is_sure ? "" : ", which may be another workload's,",
      " is not of the default length, so the other timings may not be the "
      "defaults either."));
}

}  // namespace tenure::evidence
