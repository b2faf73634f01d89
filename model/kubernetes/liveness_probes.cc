#include "model/kubernetes/liveness_probes.h"

namespace tenure::model {

LivenessProbes::LivenessProbes(World& world) : world_(world) {
  RunContext& context = world.context;
  EventSet wanted;
  for (const Candidate& candidate : context.scenario.candidates) {
    if (!candidate.pod || !candidate.pod->liveness) continue;
    wanted.Add({EventKind::kStarted});
    if (candidate.pod->liveness->watchdog) {
      wanted.Add({EventKind::kAnswered, EventKind::kWatchEvent});
    }
  }
  if (wanted.empty()) return;
  containers_.resize(context.scenario.candidates.size());
  for (const Candidate& candidate : context.scenario.candidates) {
    draws_.emplace_back(&context.chooser, candidate.name, "liveness");
  }
  context.events.Subscribe(*this, wanted);
}

void LivenessProbes::On(const Event& event) {
  const auto& pod = world_.context.scenario.candidates[event.candidate].pod;
  if (!pod || !pod->liveness) return;
  if (event.kind != EventKind::kStarted) return Observe(event);
  containers_[event.candidate] = {};
  // The kubelet's rhythm has nothing to do with the container's start.
  const Duration phase =
      draws_[event.candidate].Within({{}, pod->liveness->period});
  ProbeAfter(pod->liveness->initial_delay + phase, event.candidate,
             event.value);
}

void LivenessProbes::Observe(const Event& event) {
  if (event.lease.uid == Uid::kNone) return;
  Container& container = containers_[event.candidate];
  const LeaseSpec& spec = event.lease.spec;
  if (IsWrite(event.verb)) container.own = spec.holder;
  if (spec == container.observed) return;
  container.observed = spec;
  container.observed_at =
      world_.processes[event.candidate]->clock().Monotonic(event.at);
}

void LivenessProbes::ProbeAfter(Duration delay, int candidate, uint32_t life) {
  world_.context.After(delay, [this, candidate, life] {
    const Process& process = *world_.processes[candidate];
    if (process.life() != life || !process.up()) return;
    const Liveness& probe = *process.candidate().pod->liveness;
    ProbeAfter(probe.period, candidate, life);
    if (!process.frozen()) return Conclude(candidate, life);
    // It may still answer in time.
    const uint32_t thaws = process.thaws();
    world_.context.After(probe.timeout, [this, &process, life, thaws] {
      if (process.thaws() == thaws || !process.frozen()) {
        Conclude(process.index(), life);
      } else if (process.life() == life) {
        containers_[process.index()].failures = 0;
      }
    });
  });
}

void LivenessProbes::Conclude(int candidate, uint32_t life) {
  Process& process = *world_.processes[candidate];
  const int threshold = process.candidate().pod->liveness->failure_threshold;
  int& failures = containers_[candidate].failures;
  if (process.life() != life || !process.up() || process.stopping() ||
      failures >= threshold) {
    return;
  }
  failures = IsHealthy(candidate) ? 0 : failures + 1;
  if (failures == 0) return;
  process.Emit(EventKind::kProbeFailed);
  if (failures < threshold) return;
  process.Emit(EventKind::kPodChanged, static_cast<int>(PodChange::kUnhealthy));
  process.AskToStop(/*comes_back=*/false);
}

bool LivenessProbes::IsHealthy(int candidate) const {
  const Process& process = *world_.processes[candidate];
  const Liveness& probe = *process.candidate().pod->liveness;
  if (process.frozen() || world_.network.conditions(candidate).fails_liveness ||
      (probe.checks_server && !world_.network.ReachesServer(candidate))) {
    return false;
  }
  const auto& [failures, own, observed, observed_at] = containers_[candidate];
  if (!probe.watchdog || own.empty() || observed.holder != own) return true;
  return process.clock().Monotonic(world_.context.now()) - observed_at <=
         process.candidate().settings.lease_duration + *probe.watchdog;
}

}  // namespace tenure::model
