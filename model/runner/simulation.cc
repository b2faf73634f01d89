#include "model/runner/simulation.h"

#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "lib/os/check.h"
#include "model/hosts/model_host.h"

namespace tenure::model {
namespace {

// Together with kMaxEvents, this bounds a run's time and memory.
constexpr size_t kMaxRecords = 1'000'000;
// Looking at one active fault costs about this much less than an event.
constexpr uint64_t kFaultStepsPerEvent = 8;
// Often enough that a run cannot go far past a limit.
constexpr uint64_t kEventsPerSizeCheck = 1024;

class Models final : public Runner {
  Outcome DoRun(const Scenario& scenario, uint64_t seed,
                EventLog* log) const override {
    if (scenario.has_peers) {
      return {
          absl::FailedPreconditionError("services and peers have no models")};
    }
    Simulation simulation(scenario, seed, log);
    simulation.AddModels();
    simulation.RunUntil(sim::Time(scenario.duration));
    return std::move(simulation).Finish();
  }
};

}  // namespace

Simulation::Simulation(const Scenario& scenario, uint64_t seed, EventLog* log,
                       uint64_t max_events)
    : world_(scenario, seed),
      server_(world_.context, world_.network, Injector::Lookback(scenario)),
      controllers_(world_, server_),
      judge_(scenario, world_.context.events),
      max_events_(max_events) {
  if (log != nullptr) world_.context.events.Subscribe(*log, EventSet::All());
  world_.network.Attach(server_,
                        injector_.emplace(world_, server_, controllers_));
  server_.CreateInitialLeases();
}

void Simulation::AddHosts(const HostFactory& make_host) {
  TENURE_CHECK(world_.processes.empty());
  world_.AddProcesses(make_host);
  for (const auto& process : world_.processes) {
    hosts_.push_back(&process->host());
  }
}

void Simulation::AddModels() {
  AddHosts([this](Process& process) {
    return NewModelHost(process, world_.resource, controllers_.pods);
  });
}

[[gnu::always_inline]] inline void Simulation::RunTask(sim::Task task) {
  Network& network = world_.network;
  const auto kind = static_cast<TaskKind>(task.kind());
  switch (kind) {
    case TaskKind::kElectorTimer:
      return hosts_[task.actor()]->OnElectorTimer();
    case TaskKind::kAtServer:
      return network.AtServer(task.index());
    case TaskKind::kAtClient:
      if (Message* message = network.AtClient(task.index())) {
        const Reply& reply = message->reply;
        world_.context.Digest(static_cast<uint64_t>(reply.lease.version) << 10 |
                              reply.status);
        hosts_[task.actor()]->Deliver(*message);
        network.Free(*message);
      }
      return;
    case TaskKind::kThrottled:
      return network.OnThrottled(task.index());
    case TaskKind::kWorkTimer:
      return hosts_[task.actor()]->OnWorkTimer();
    case TaskKind::kProcessStart:
      return world_.processes[task.actor()]->OnStartDue(task.index());
    case TaskKind::kResourceWrite:
      return world_.resource.OnWrite(task.index());
    case TaskKind::kFaultDue:
    case TaskKind::kFaultStart:
    case TaskKind::kFaultEnd:
      injector_->OnTask(kind, task.actor(), task.index());
      fault_cost_ += world_.processes.size();
      too_big_ = IsTooBig();
      return;
    case TaskKind::kCallback:
      world_.context.RunCallback(task.index());
      too_big_ = IsTooBig();
  }
}

void Simulation::RunUntil(sim::Time limit) {
  RunContext& context = world_.context;
  TENURE_CHECK(limit >= context.now());
  sim::Task task;
  while (!too_big_ && context.queue.Pop(limit, task)) {
    context.Digest(context.now().time_since_epoch().count() +
                   (uint64_t{task.kind()} << 60) +
                   (uint64_t{task.actor()} << 46));
    RunTask(task);
    if (++events_ % kEventsPerSizeCheck == 0) [[unlikely]] {
      too_big_ = IsTooBig();
    }
  }
}

bool Simulation::IsTooBig() const {
  const uint64_t cost =
      events_ + fault_cost_ + injector_->steps() / kFaultStepsPerEvent;
  const size_t records = world_.network.Footprint() +
                         world_.context.queue.size() +
                         server_.store().Footprint() + judge_.Footprint();
  return cost > max_events_ || records > kMaxRecords ||
         !controllers_.deployments.out_of_room().empty();
}

Outcome Simulation::Finish() && {
  RunContext& context = world_.context;
  Outcome outcome{.coverage = context.coverage,
                  .ineffective_faults = injector_->IneffectiveFaults(),
                  .requests = world_.network.requests(),
                  .events = events_};
  std::tie(outcome.history, outcome.verdict) =
      std::move(judge_).Finish(context.now());
  for (const Span& term : outcome.history.terms) {
    context.Digest(term.to.time_since_epoch().count());
  }
  outcome.digest = sim::Mix(context.digest);
  if (const std::string& name = controllers_.deployments.out_of_room();
      !name.empty()) {
    outcome.status = absl::ResourceExhaustedError(absl::StrCat(
        "at ", sim::FormatSeconds(context.now()), " the Deployment \"", name,
        "\" passed the limit of ", kCandidatesPerReplica,
        " pods for each replica, counting those that are still terminating"));
  } else if (too_big_) {
    outcome.status = absl::ResourceExhaustedError(absl::StrCat(
        "at ", sim::FormatSeconds(context.now()),
        " the run passed the limit of ", max_events_,
        " events, or of a million things to keep track of; shorten it, or look "
        "for something that repeats without a pause"));
  }
  return outcome;
}

const Runner& ModelRunner() {
  static const auto* const kRunner = new Models();
  return *kRunner;
}

}  // namespace tenure::model
