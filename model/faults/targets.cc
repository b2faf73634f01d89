#include "model/faults/targets.h"

#include <algorithm>
#include <set>
#include <string>
#include <utility>

namespace tenure::model {

void Targets::On(const Event& event) {
  if (event.kind == EventKind::kWorkStarted) {
    if (event.candidate != last_leader_) {
      leader_before_ = std::exchange(last_leader_, event.candidate);
    }
  } else if (std::holds_alternative<LeaseWrite>(event.detail)) {
    if (event.IsOwnRecord()) {
      holder_ = event.candidate;
    } else if (event.new_holder() != event.old_holder()) {
      holder_ = kNobody;
    }
  }
}

// The last to have stopped leading, or to have lost the Lease.
int Targets::OldLeader() const {
  const bool still_leads =
      last_leader_ != kNobody &&
      (holder_ == last_leader_ || world_.context.scenario.able_to_lead) &&
      world_.processes[last_leader_]->host().acts();
  return still_leads ? leader_before_ : last_leader_;
}

std::optional<std::vector<int>> Targets::Choose(const Fault& fault,
                                                sim::Stream& draws) const {
  const bool needs_leader = fault.on_leader || fault.on_followers ||
                            (fault.to && fault.to->by_role());
  if (needs_leader && !world_.AnyoneActs()) return std::nullopt;
  const int old_leader = fault.on_old_leader ? OldLeader() : kNobody;
  if (fault.on_old_leader && old_leader == kNobody) return std::nullopt;
  std::vector<int> targets = fault.on;
  if (fault.by_role() || targets.empty()) {
    for (const auto& process : world_.processes) {
      if (process->candidate().is_service) continue;
      const bool has_role =
          process->index() == old_leader ||
          (process->host().acts() ? fault.on_leader
                                  : fault.on_followers && !process->vacant());
      if ((has_role || !fault.by_role()) &&
          !std::ranges::binary_search(fault.on, process->index())) {
        targets.push_back(process->index());
      }
    }
  }
  if (fault.pick > 0) Pick(fault.pick, draws, targets);
  AddNeighbours(*fault.kind, targets);
  return targets;
}

std::vector<int> Targets::ChooseFarEnds(const Fault& fault) const {
  if (!IsOnPeerLinks(fault, world_.context.scenario)) return {};
  std::vector<int> ends;
  for (const auto& process : world_.processes) {
    const auto is_in = [&](const FarEnds& to) {
      const bool has_role = process->host().acts() ? to.leader : to.followers;
      return (has_role && !process->candidate().is_service) ||
             std::ranges::binary_search(to.named, process->index());
    };
    if (!fault.to || is_in(*fault.to)) ends.push_back(process->index());
  }
  return ends;
}

// Among processes, and not their elections.
void Targets::Pick(int count, sim::Stream& draws,
                   std::vector<int>& targets) const {
  std::set<int> seen;
  std::erase_if(targets, [&](int target) {
    const Process& process = *world_.processes[target];
    return process.vacant() || !seen.insert(process.first_election()).second;
  });
  while (std::cmp_greater(targets.size(), count)) {
    targets.erase(targets.begin() + draws.Below(targets.size()));
  }
}

// What lasts is done to a whole process, and a fault of a node to all on it.
void Targets::AddNeighbours(const FaultKind& kind,
                            std::vector<int>& targets) const {
  const bool on_node = kind.scope == Scope::kNode;
  if (kind.extent == Extent::kInstant && !on_node &&
      !kind.once_for_each_process) {
    return;
  }
  std::set<std::string> nodes;
  std::set<std::string> processes;
  for (const int target : targets) {
    const Candidate& candidate = world_.processes[target]->candidate();
    if (on_node && !candidate.node.empty()) nodes.insert(candidate.node);
    if (!candidate.process.empty()) processes.insert(candidate.process);
  }
  if (nodes.empty() && processes.empty()) return;
  std::set<int> all(targets.begin(), targets.end());
  for (const auto& process : world_.processes) {
    const Candidate& candidate = process->candidate();
    if (nodes.contains(candidate.node) ||
        processes.contains(candidate.process)) {
      all.insert(process->index());
    }
    if (kind.once_for_each_process &&
        process->first_election() != process->index()) {
      all.erase(process->index());
    }
  }
  targets.assign(all.begin(), all.end());
}

std::optional<int> Targets::ChooseServer(const Fault& fault,
                                         sim::Stream& draws) const {
  if (fault.server == kRandomServer) {
    return draws.Below(world_.context.scenario.control_plane.api_servers);
  }
  if (!fault.server_of) return fault.server;
  if (*fault.server_of != kAnyone) {
    return world_.network.ServerInUse(*fault.server_of);
  }
  for (const auto& process : world_.processes) {
    if (process->host().acts()) {
      return world_.network.ServerInUse(process->index());
    }
  }
  return std::nullopt;
}

}  // namespace tenure::model
