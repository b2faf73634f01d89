#include "model/world/world.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

namespace tenure::model {
namespace {

// Together with kMostEvents, this bounds a run's time and memory.
constexpr size_t kMostRecords = 1'000'000;
// Looking at one active fault costs about this much less than an event.
constexpr uint64_t kFaultStepsPerEvent = 8;

bool IsOnProcess(const Fault& fault) { return fault.kind <= FaultKind::kClock; }

}  // namespace

World::World(const Scenario& scenario, sim::Chooser& chooser, Trace* trace,
             uint64_t most_events)
    : stage_(scenario, chooser, trace),
      faults_(stage_, *this),
      observer_(stage_, faults_),
      network_(stage_, faults_, observer_),
      resource_(stage_),
      most_events_(most_events) {
  processes_.reserve(scenario.candidates.size());
  for (size_t index = 0; index < scenario.candidates.size(); ++index) {
    processes_.push_back(std::make_unique<Process>(stage_, faults_, observer_,
                                                   network_, resource_, index));
  }
}

void World::RunUntil(sim::Time limit) {
  sim::Event event;
  while (!too_big_ && stage_.queue.Pop(limit, event)) {
    stage_.Digest(stage_.now().time_since_epoch().count() +
                  (uint64_t{event.kind()} << 60) +
                  (uint64_t{event.actor()} << 46));
    switch (static_cast<EventKind>(event.kind())) {
      case EventKind::kElectorTimer:
        processes_[event.actor()]->OnElectorTimer();
        break;
      case EventKind::kAtServer:
        network_.AtServer(event.index());
        break;
      case EventKind::kAtClient:
        if (const Message* message = network_.AtClient(event.index())) {
          stage_.Digest(static_cast<uint64_t>(message->reply.lease.version)
                            << 10 |
                        message->reply.status);
          processes_[event.actor()]->Deliver(*message);
        }
        break;
      default:
        HandleRareEvent(event);
    }
    if (++stage_.history.events % 1024 == 0) [[unlikely]] {
      too_big_ = IsTooBig();
    }
  }
}

void World::HandleRareEvent(sim::Event event) {
  const auto kind = static_cast<EventKind>(event.kind());
  switch (kind) {
    case EventKind::kThrottled:
      return network_.OnThrottled(event.index());
    case EventKind::kProcessTimer:
      return processes_[event.actor()]->OnProcessTimer();
    case EventKind::kProcessStart:
      return processes_[event.actor()]->OnStartDue(event.index());
    case EventKind::kResourceWrite:
      return resource_.OnWrite(event.index());
    default:
      // A fault does work for each of its targets.
      fault_steps_ += processes_.size();
      faults_.OnEvent(kind, event.actor(), event.index());
      too_big_ = IsTooBig();
  }
}

bool World::IsTooBig() const {
  const History& history = stage_.history;
  return history.events + fault_steps_ + faults_.steps() / kFaultStepsPerEvent >
             most_events_ ||
         network_.Footprint() + stage_.queue.size() + history.acting.size() +
                 history.available.size() + history.disruptions.size() +
                 history.grants.size() + history.lease_writes.size() +
                 history.resource_writes.size() + history.overstays.size() >
             kMostRecords ||
         history.serving.size() + history.setbacks.size() > kMostRecords;
}

bool World::Strike(int fault, std::span<const int> processes) {
  const Fault& spec = stage_.scenario.faults[fault];
  if (!IsOnProcess(spec)) {
    const auto will_run = [this](int process) {
      return processes_[process]->WillRun();
    };
    return network_.Strike(fault, processes) &&
           (!spec.CutsLink() ||
            std::any_of(processes.begin(), processes.end(), will_run));
  }
  bool struck = false;
  for (const int process : processes) {
    struck |= processes_[process]->Strike(spec);
  }
  return struck;
}

void World::Lift(int fault, std::span<const int> processes) {
  const Fault& spec = stage_.scenario.faults[fault];
  if (!IsOnProcess(spec)) return network_.Lift(fault, processes);
  for (const int process : processes) processes_[process]->Lift(spec);
}

void World::OnServiceChanged(int process, Duration wait) {
  observer_.SetImpaired(process, faults_.Impairs(process), wait);
  observer_.SetCutOff(process, faults_.CutsOff(process));
}

Outcome World::Finish() && {
  for (const std::unique_ptr<Process>& process : processes_) {
    process->OnRunEnded();
  }
  observer_.Finish();
  for (const Span& term : stage_.history.terms) {
    stage_.Digest(term.to.time_since_epoch().count());
  }
  stage_.history.digest = sim::Mix(stage_.history.digest);
  Outcome outcome{.history = std::move(stage_.history),
                  .coverage = stage_.coverage,
                  .too_big = too_big_};
  outcome.verdict = Check(stage_.scenario, outcome.history);
  for (int fault = 0; fault < static_cast<int>(stage_.scenario.faults.size());
       ++fault) {
    if (!faults_.struck(fault)) outcome.unstruck.push_back(fault);
  }
  outcome.any_struck = outcome.unstruck.size() < stage_.scenario.faults.size();
  return outcome;
}

Outcome Simulate(const Scenario& scenario, uint64_t seed, Trace* trace) {
  sim::SeededChooser chooser(seed);
  World world(scenario, chooser, trace);
  world.RunUntil(sim::Time(scenario.duration));
  return std::move(world).Finish();
}

}  // namespace tenure::model
