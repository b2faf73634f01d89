#include "model/kubernetes/deployments.h"

#include <algorithm>
#include <bit>
#include <tuple>
#include <utility>

namespace tenure::model {

Deployments::Deployments(World& world, Pods& pods)
    : world_(world), pods_(pods) {
  RunContext& context = world.context;
  if (!HasPods(context.scenario)) return;
  for (const Candidate& candidate : context.scenario.candidates) {
    const int index = static_cast<int>(deployment_of_.size());
    deployment_of_.push_back(kNobody);
    if (!candidate.pod) continue;
    const std::string& name = candidate.pod->deployment;
    auto found = std::ranges::find(deployments_, name, &Deployment::name);
    if (found == deployments_.end()) {
      found = deployments_.insert(
          found, {name, sim::Stream(&context.chooser, name, "deployment")});
    }
    deployment_of_.back() = static_cast<int>(found - deployments_.begin());
    found->members.push_back(index);
    found->has_update |= candidate.pod->is_update;
    found->replicas += candidate.runs_from_start();
    found->current.desired = found->replicas;
  }
  revision_of_.resize(deployment_of_.size());
  context.events.Subscribe(*this, {EventKind::kPodChanged});
}

void Deployments::Emit(const Deployment& deployment, RolloutStage stage) const {
  world_.context.Emit({EventKind::kRollout, deployment.members.front(),
                       static_cast<int>(stage)});
}

bool Deployments::StartRollout(int candidate, const RolloutStrategy& strategy) {
  if (deployments_.empty() || deployment_of_[candidate] == kNobody) {
    return false;
  }
  Deployment& deployment = deployments_[deployment_of_[candidate]];
  const sim::Time now = world_.context.now();
  if (std::exchange(deployment.rollout_began, now) == now) return false;
  deployment.rollout = strategy;
  ++deployment.revision;
  deployment.old = {deployment.old.desired + deployment.current.desired,
                    deployment.current.is_update};
  deployment.current = {0, deployment.has_update};
  Emit(deployment, RolloutStage::kStarted);
  ScheduleSync(deployment);
  return true;
}

void Deployments::On(const Event& event) {
  ScheduleSync(deployments_[deployment_of_[event.candidate]]);
}

void Deployments::ScheduleSync(Deployment& deployment) {
  if (std::exchange(deployment.sync_is_due, true)) return;
  world_.context.After({}, [this, &deployment] {
    deployment.sync_is_due = false;
    Sync(deployment);
  });
}

void Deployments::Sync(Deployment& deployment) {
  bool progressed = false;
  for (bool advanced = true; advanced; progressed |= advanced) {
    Scale(deployment, /*current=*/false);
    Scale(deployment, /*current=*/true);
    advanced = deployment.rollout && Advance(deployment);
  }
  if (progressed) Emit(deployment, RolloutStage::kProgressed);
  if (deployment.rollout && deployment.old.desired == 0 &&
      ReadyPods(deployment, /*current=*/true) == deployment.replicas) {
    deployment.rollout.reset();
    Emit(deployment, RolloutStage::kFinished);
  }
}

bool Deployments::Advance(Deployment& deployment) const {
  const int replicas = deployment.replicas;
  int& old = deployment.old.desired;
  int& current = deployment.current.desired;
  if (deployment.rollout->recreate) {
    if (old > 0) return std::exchange(old, 0) > 0;
    const bool old_pod_is_left =
        std::ranges::any_of(deployment.members, [&](int member) {
          return pods_.state(member).exists && !pods_.state(member).evicted;
        });
    return !old_pod_is_left && std::exchange(current, replicas) < replicas;
  }

  const int surge = deployment.rollout->max_surge.value_or((replicas + 3) / 4);
  const int room =
      std::min(replicas - current, replicas + surge - old - current);
  if (room > 0) {
    current += room;
    return true;
  }
  // With no surge one pod must be allowed to go, or nothing could move.
  const int unavailable =
      std::clamp(deployment.rollout->max_unavailable.value_or(replicas / 4),
                 surge == 0 ? 1 : 0, replicas);
  const int must_be_ready = replicas - unavailable;
  const int current_ready = ReadyPods(deployment, /*current=*/true);
  const int old_ready = ReadyPods(deployment, /*current=*/false);
  // New pods that are not ready hold up the removal of even unready old ones.
  const int budget = old + current_ready - must_be_ready;
  if (budget <= 0) return false;
  const int unready = std::min(budget, old - old_ready);
  const int ready =
      std::clamp(old_ready + current_ready - must_be_ready, 0, old - unready);
  old -= unready + ready;
  return unready + ready > 0;
}

void Deployments::Scale(Deployment& deployment, bool current) {
  const ReplicaSet& set = current ? deployment.current : deployment.old;
  std::vector<int> active = ActivePods(deployment, current);
  while (std::cmp_greater(active.size(), set.desired)) {
    const int victim = ChooseVictim(deployment, active);
    std::erase(active, victim);
    pods_.Delete(victim);
  }
  for (int count = active.size(); count < set.desired; ++count) {
    const std::optional<int> room = FindRoom(deployment, set.is_update);
    if (!room) {
      if (!CollectEvicted(deployment, set.is_update)) {
        out_of_room_ = deployment.name;
      }
      return;
    }
    revision_of_[*room] = deployment.revision - (current ? 0 : 1);
    pods_.Create(*room);
  }
}

// Kubernetes keeps thousands of Failed pods before it collects any. That
// matters only to a lock that such a pod owns, so the others can go sooner.
// Returns whether one is on its way out.
bool Deployments::CollectEvicted(const Deployment& deployment, bool is_update) {
  for (const int member : deployment.members) {
    const Candidate& candidate = world_.processes[member]->candidate();
    if (pods_.state(member).evicted && !candidate.lock_dies_with_pod &&
        candidate.pod->is_update == is_update) {
      pods_.Delete(member);
      return true;
    }
  }
  return false;
}

// A new pod should not inherit a fault or a node, and a new name reads better.
std::optional<int> Deployments::FindRoom(const Deployment& deployment,
                                         bool is_update) const {
  const auto rank = [&](int member) {
    return std::tuple(world_.network.conditions(member) != Conditions{},
                      world_.processes[member]->life());
  };
  std::optional<int> best;
  for (const int member : deployment.members) {
    const Process& process = *world_.processes[member];
    const bool had_a_node =
        process.life() > 0 && !process.candidate().node.empty();
    if (pods_.HasRoom(member) && !had_a_node &&
        process.candidate().pod->is_update == is_update &&
        (!best || rank(member) < rank(*best))) {
      best = member;
    }
  }
  return best;
}

// First a pod that is not ready, then the one that became ready last. Ages
// count only by their power of two, and a tie goes by chance, as by the pods'
// UIDs.
int Deployments::ChooseVictim(Deployment& deployment,
                              const std::vector<int>& pods) const {
  std::vector<std::tuple<int, uint64_t, int>> ranked;
  ranked.reserve(pods.size());
  for (const int pod : pods) {
    const Pods::State& state = pods_.state(pod);
    const uint64_t age = (world_.context.now() - state.ready_since).count();
    ranked.emplace_back(state.ready ? 1 + std::bit_width(age) : 0,
                        deployment.draws.Bits(), pod);
  }
  return std::get<2>(std::ranges::min(ranked));
}

std::vector<int> Deployments::ActivePods(const Deployment& deployment,
                                         bool current) const {
  std::vector<int> active;
  for (const int member : deployment.members) {
    if (pods_.state(member).active() &&
        (revision_of_[member] == deployment.revision) == current) {
      active.push_back(member);
    }
  }
  return active;
}

int Deployments::ReadyPods(const Deployment& deployment, bool current) const {
  return std::ranges::count_if(ActivePods(deployment, current),
                               [&](int pod) { return pods_.state(pod).ready; });
}

}  // namespace tenure::model
