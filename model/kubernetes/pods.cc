#include "model/kubernetes/pods.h"

#include <chrono>
#include <utility>

#include "lib/os/check.h"

namespace tenure::model {
namespace {

using std::chrono::seconds;

// The defaults of Kubernetes 1.34: --node-monitor-grace-period, a pod's
// toleration of an unreachable node, and the kubelet's least grace period.
constexpr Duration kNodeMonitorGrace = seconds(50);
constexpr Duration kToleration = seconds(300);
constexpr Duration kMinimumGrace = seconds(2);

}  // namespace

Pods::Pods(World& world, ApiServer& server) : world_(world), server_(server) {
  RunContext& context = world.context;
  if (!HasPods(context.scenario)) return;
  for (const Candidate& candidate : context.scenario.candidates) {
    pods_.push_back(
        {.state = {{.exists = candidate.pod && candidate.runs_from_start()}},
         .draws = sim::Stream(&context.chooser, candidate.name, "pod")});
  }
  context.events.Subscribe(
      *this, {EventKind::kStarted, EventKind::kExited, EventKind::kWorkStarted,
              EventKind::kWorkEnded});
}

void Pods::Emit(int candidate, PodChange change) const {
  world_.context.Emit(
      {EventKind::kPodChanged, candidate, static_cast<int>(change)});
}

bool Pods::HasRoom(int candidate) const {
  return !state(candidate).exists && !pods_[candidate].node_down &&
         world_.processes[candidate]->vacant();
}

void Pods::Create(int candidate) {
  TENURE_CHECK(HasRoom(candidate));
  Pod& pod = pods_[candidate];
  Process& process = *world_.processes[candidate];
  pod.state = {{.exists = true}};
  process.StartNewPod(pod.draws.Within(process.candidate().pod->start_time));
  Emit(candidate, PodChange::kCreated);
}

bool Pods::Delete(int candidate, bool force) {
  if (pods_.empty()) return false;
  State& state = pods_[candidate].state;
  if (!state.exists || (state.terminating && !force)) return false;
  Process& process = *world_.processes[candidate];
  if (!std::exchange(state.terminating, true)) {
    Emit(candidate, PodChange::kTerminating);
  }
  process.Retire();
  process.AskToStop(/*comes_back=*/false);
  if (force) {
    process.KillAfter(kMinimumGrace);
    Remove(candidate);
  }
  UpdateAfter({}, candidate);
  return true;
}

bool Pods::Evict(int candidate) {
  if (pods_.empty() || !state(candidate).active() ||
      pods_[candidate].node_down) {
    return false;
  }
  pods_[candidate].state.evicted = true;
  Emit(candidate, PodChange::kEvicted);
  world_.processes[candidate]->Retire();
  world_.processes[candidate]->Crash(/*comes_back=*/false);
  return true;
}

void Pods::OnConditionsChanged(int candidate) {
  if (pods_.empty()) return;
  Pod& pod = pods_[candidate];
  const bool down = world_.network.conditions(candidate).node_down;
  if (std::exchange(pod.node_down, down) != down) {
    ++pod.node_epoch;
    pod.state.node_ready = true;
    if (down) OnNodeDown(candidate);
  }
  UpdateAfter({}, candidate);
}

void Pods::OnNodeDown(int candidate) {
  Pod& pod = pods_[candidate];
  const uint32_t epoch = pod.node_epoch;
  world_.context.After(kNodeMonitorGrace, [this, &pod, candidate, epoch] {
    if (pod.node_epoch != epoch || !pod.state.exists) return;
    pod.state.node_ready = false;
    Emit(candidate, PodChange::kNodeNotReady);
    SetReady(candidate, false);
  });
  world_.context.After(kNodeMonitorGrace + kToleration,
                       [this, &pod, candidate, epoch] {
                         if (pod.node_epoch == epoch) Delete(candidate);
                       });
}

void Pods::On(const Event& event) {
  Pod& pod = pods_[event.candidate];
  const auto& spec = world_.context.scenario.candidates[event.candidate].pod;
  if (!spec) return;
  Duration wait{0};
  if (event.kind == EventKind::kStarted) {
    wait = pod.draws.Within(spec->ready_after);
    pod.ready_from = event.at + wait;
  } else if (event.kind == EventKind::kExited) {
    pod.ready_from.reset();
  } else {
    pod.terms += event.kind == EventKind::kWorkStarted ? 1 : -1;
  }
  UpdateAfter(wait, event.candidate);
}

void Pods::UpdateAfter(Duration delay, int candidate) {
  world_.context.After(delay, [this, candidate] { Update(candidate); });
}

// With its node down, no kubelet reports on a pod, or confirms that it is gone.
void Pods::Update(int candidate) {
  const Pod& pod = pods_[candidate];
  const Process& process = *world_.processes[candidate];
  if (!pod.state.exists || pod.node_down) return;
  if (pod.state.terminating && !process.up()) return Remove(candidate);
  SetReady(candidate,
           pod.ready_from && *pod.ready_from <= world_.context.now() &&
               !world_.network.conditions(candidate).fails_readiness &&
               (pod.terms > 0 || !process.candidate().pod->ready_when_leading));
}

void Pods::SetReady(int candidate, bool ready) {
  State& state = pods_[candidate].state;
  if (std::exchange(state.ready, ready) == ready) return;
  state.ready_since = world_.context.now();
  Emit(candidate, ready ? PodChange::kReady : PodChange::kUnready);
  // One watch stands for all of a model's, that of its own pod among them.
  const Revision& lease = server_.store().Latest(server_.key(candidate));
  if (world_.processes[candidate]->candidate().watches_own_pod) {
    world_.network.PushToWatches(candidate, Delivery::kModified, lease.lease);
  }
}

void Pods::Remove(int candidate) {
  pods_[candidate].state = {};
  Emit(candidate, PodChange::kGone);
  const Process& process = *world_.processes[candidate];
  if (!process.candidate().lock_dies_with_pod) return;
  const LeaseKey key = server_.key(candidate);
  const Revision& lock = server_.store().Latest(key);
  if (!lock.deleted && lock.lease.spec.holder.identity == process.pod_name()) {
    server_.WriteAsOutsider(key, {.verb = Verb::kDelete});
  }
}

std::optional<int> Pods::Find(Identity name) const {
  for (int i = 0; std::cmp_less(i, pods_.size()); ++i) {
    if (state(i).exists && world_.processes[i]->pod_name() == name) return i;
  }
  return std::nullopt;
}

PodStatus Pods::StatusOf(Identity pod) const {
  const std::optional<int> found = Find(pod);
  return found ? static_cast<const PodStatus&>(state(*found)) : PodStatus{};
}

void Pods::DeleteByName(Identity pod) {
  world_.context.After({}, [this, pod] {
    if (const std::optional<int> found = Find(pod)) Delete(*found);
  });
}

}  // namespace tenure::model
