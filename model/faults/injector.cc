#include "model/faults/injector.h"

#include <algorithm>
#include <map>
#include <utility>

#include "lib/os/check.h"
#include "model/faults/impose.h"

namespace tenure::model {
namespace {

using enum EventKind;

// Working out what a fault imposes costs about this much more than a look.
constexpr uint64_t kStepsToImpose = 4;

bool IsOnRequests(const Fault& fault) {
  return fault.kind->extent == Extent::kRequests;
}

bool Selects(const Fault& fault, Verb verb) {
  const Only only =
      fault.kind->selects == Only::kAll ? fault.only : fault.kind->selects;
  return IsOnRequests(fault) &&
         (only == Only::kAll || (only == Only::kRead) == IsRead(verb));
}

bool Happens(const Fault& fault, sim::Stream& draws) {
  return fault.chance_ppm == kCertainPpm ||
         std::cmp_less(draws.Below(kCertainPpm), fault.chance_ppm);
}

bool Matches(const std::optional<Trigger>& trigger, TriggerEvent event,
             int process) {
  return trigger && trigger->event == event &&
         (trigger->by == kAnyone || trigger->by == process);
}

EventSet SourcesOf(TriggerEvent trigger) {
  switch (trigger) {
    case TriggerEvent::kAcquired:
    case TriggerEvent::kRenewed:
    case TriggerEvent::kReleased:
    case TriggerEvent::kHolderChanged:
      return {kLeaseChanged, kLeaseDeleted};
    case TriggerEvent::kWorkStarted:
      return {kWorkStarted};
    case TriggerEvent::kWorkStopped:
      return {kWorkEnded};
    case TriggerEvent::kLost:
      return {kStopNotice, kPauseNotice};
    case TriggerEvent::kExited:
      return {kExited};
    case TriggerEvent::kReadSent:
    case TriggerEvent::kWriteSent:
      return {kSent};
    case TriggerEvent::kReady:
      return {kReady};
  }
  return {};
}

std::optional<TriggerEvent> TriggerOf(const Event& event) {
  if (event.kind == kWorkStarted) return TriggerEvent::kWorkStarted;
  if (event.kind == kWorkEnded) return TriggerEvent::kWorkStopped;
  if (event.kind == kExited) return TriggerEvent::kExited;
  if (event.kind == kReady) return TriggerEvent::kReady;
  if (event.kind == kPauseNotice) return TriggerEvent::kLost;
  if (event.kind == kStopNotice &&
      IsLoss(static_cast<StopReason>(event.value))) {
    return TriggerEvent::kLost;
  }
  if (event.kind == kSent && IsRead(event.verb)) return TriggerEvent::kReadSent;
  if (event.kind == kSent && IsWrite(event.verb)) {
    return TriggerEvent::kWriteSent;
  }
  if (!std::holds_alternative<LeaseWrite>(event.detail) ||
      event.candidate == kNobody) {
    return std::nullopt;
  }
  if (event.IsOwnRecord()) {
    return event.new_holder() == event.old_holder() ? TriggerEvent::kRenewed
                                                    : TriggerEvent::kAcquired;
  }
  if (event.new_holder().empty() && !event.old_holder().empty()) {
    return TriggerEvent::kReleased;
  }
  return std::nullopt;
}

}  // namespace

Injector::Injector(World& world, ApiServer& server, Controllers& controllers)
    : world_(world),
      context_(world.context),
      server_(server),
      controllers_(controllers),
      targets_(world),
      faults_(context_.scenario.faults),
      active_(context_.scenario.candidates.size()) {
  EventSet awaited;
  states_.reserve(faults_.size());
  for (const Fault& fault : faults_) {
    State& state = states_.emplace_back(
        State{sim::Stream(&context_.chooser, "fault", fault.stream)});
    if (fault.after) awaited.Add(SourcesOf(fault.after->event));
    if (fault.until) awaited.Add(SourcesOf(fault.until->event));
    if (fault.by_role() || fault.server_of || fault.to)
      awaited.Add({kWorkStarted});
    if (fault.on_old_leader) awaited.Add({kLeaseChanged, kLeaseDeleted});
    if (fault.kind->evidence) awaited.Add({*fault.kind->evidence});
    const sim::Time at(state.draws.Within(fault.at));
    if (fault.per_year > 0) {
      ScheduleArrival(states_.size() - 1, at);
    } else {
      Schedule(fault.after ? TaskKind::kFaultDue : TaskKind::kFaultStart,
               states_.size() - 1, at);
    }
  }
  context_.events.Subscribe(*this, awaited);
}

Duration Injector::Lookback(const Scenario& scenario) {
  Duration longest{0};
  for (const Fault& fault : scenario.faults) {
    if (!fault.kind->looks_back) continue;
    Fault copy = fault;
    longest = std::max(longest, *fault.kind->times(copy).front().high);
  }
  return longest;
}

void Injector::Schedule(TaskKind kind, int fault, sim::Time at) {
  const FaultKind& of = *faults_[fault].kind;
  // It is part of what a process that starts in the same instant finds.
  const bool is_setting = of.extent == Extent::kRequests ||
                          (of.extent == Extent::kWindow &&
                           of.scope != Scope::kProcess && !of.ends_process);
  sim::TieBreak tie =
      kind == TaskKind::kFaultDue || is_setting ? kBeforeStarts : kAfterStarts;
  if (kind == TaskKind::kFaultEnd) tie = kFaultEndsFirst;
  context_.queue.Push(at, tie, MakeTask(kind, fault, states_[fault].round));
}

void Injector::OnTask(TaskKind kind, int fault, uint32_t round) {
  State& state = states_[fault];
  if (kind == TaskKind::kFaultDue) {
    state.phase = Phase::kArmed;
  } else if (kind == TaskKind::kFaultStart) {
    Start(fault);
  } else if (round == state.round &&
             (state.phase == Phase::kActive || !state.targets.empty())) {
    End(fault);
  }
}

void Injector::On(const Event& event) {
  targets_.On(event);
  if (event.candidate != kNobody) {
    steps_ += active_[event.candidate].size();
    for (const ActiveFault& active : active_[event.candidate]) {
      states_[active.index].had_effect |=
          active.fault->kind->evidence == event.kind;
    }
  }
  if (const std::optional<TriggerEvent> trigger = TriggerOf(event)) {
    OnTrigger(*trigger, event.candidate);
  }
  if (std::holds_alternative<LeaseWrite>(event.detail) &&
      holder_changes_.IsChange(event)) {
    OnTrigger(TriggerEvent::kHolderChanged, event.candidate);
  }
}

void Injector::OnTrigger(TriggerEvent trigger, int process) {
  steps_ += faults_.size();
  for (int index = 0; std::cmp_less(index, faults_.size()); ++index) {
    const Fault& fault = faults_[index];
    State& state = states_[index];
    if (state.phase == Phase::kActive) {
      if (Matches(fault.until, trigger, process) &&
          ++state.seen == fault.until->nth) {
        Schedule(TaskKind::kFaultEnd, index,
                 context_.now() + state.draws.Within(fault.until->plus));
      }
      continue;
    }
    Duration wait{0};
    if (state.phase == Phase::kArmed &&
        Matches(fault.after, trigger, process) &&
        ++state.seen == fault.after->nth) {
      wait = state.draws.Within(fault.after->plus);
    } else if (state.phase != Phase::kAwaitingLeader ||
               trigger != TriggerEvent::kWorkStarted) {
      continue;
    }
    state.phase = Phase::kIdle;
    // A fault on requests only changes conditions, so it can start at once, and
    // catch the request that set it off. Any other waits for the queue.
    if (wait == Duration(0) && IsOnRequests(fault)) {
      Start(index);
    } else {
      Schedule(TaskKind::kFaultStart, index, context_.now() + wait);
    }
  }
}

void Injector::ScheduleArrival(int fault, sim::Time from) {
  const Fault& spec = faults_[fault];
  State& state = states_[fault];
  if (spec.arrivals && state.arrived == spec.arrivals->size()) return;
  const sim::Time at = spec.arrivals
                           ? (*spec.arrivals)[state.arrived++]
                           : from + state.draws.Exponential(MeanInterval(spec));
  context_.After(at - context_.now(), [this, fault] {
    steps_ += kStepsToImpose * world_.processes.size();
    ScheduleArrival(fault, context_.now());
    Start(fault);
  });
}

void Injector::Repeat(int fault) {
  if (faults_[fault].every == Duration(0)) return;
  Schedule(TaskKind::kFaultStart, fault, context_.now() + faults_[fault].every);
}

// A process that sends nothing would otherwise be stuck with the luck of its
// last request. So the link is tried for it, as often as an elector would try
// it.
void Injector::Redraw(int fault, uint32_t round) {
  State& state = states_[fault];
  if (state.round != round || state.phase != Phase::kActive) return;
  for (const int process : state.targets) {
    const auto active =
        std::ranges::find(active_[process], fault, &ActiveFault::index);
    if (active == active_[process].end() ||
        std::exchange(active->met_request, false)) {
      continue;
    }
    const bool hit = Happens(faults_[fault], state.draws);
    if (std::exchange(active->hit_last, hit) != hit) UpdateConditions(process);
  }
  steps_ += state.targets.size();
  context_.After(context_.scenario.candidates.front().settings.retry_period,
                 [this, fault, round] { Redraw(fault, round); });
}

void Injector::Start(int fault) {
  const Fault& spec = faults_[fault];
  State& state = states_[fault];
  const sim::Time now = context_.now();
  const bool carries_on =
      state.phase == Phase::kActive && spec.kind->adds_up && !spec.has_end();
  if (state.phase == Phase::kActive && !carries_on) End(fault);
  const std::optional<Duration>& heal = context_.scenario.heal;
  if (heal && now >= sim::Time(*heal)) return;
  const std::optional<std::vector<int>> targets =
      targets_.Choose(spec, state.draws);
  const std::optional<int> server = targets_.ChooseServer(spec, state.draws);
  if (!targets || !server) {
    state.phase = Phase::kAwaitingLeader;
    return;
  }
  if (!IsOnRequests(spec) && !Happens(spec, state.draws)) return Repeat(fault);
  state.server = *server;
  const bool lasts = spec.kind->extent != Extent::kInstant;
  ++state.round;
  state.seen = 0;
  state.phase = lasts ? Phase::kActive : Phase::kIdle;
  context_.Emit(
      {.kind = kFaultStarted, .value = fault, .detail = OnServer{*server}});
  for (const int process : *targets) {
    if (targets->size() > 1 && world_.processes[process]->vacant()) continue;
    context_.Emit({kFaultTargeted, process, fault});
  }
  state.far_ends = targets_.ChooseFarEnds(spec);
  for (const int process : state.far_ends) {
    if (spec.to) context_.Emit({kFaultFarEnd, process, fault});
  }
  Inject(fault, *targets);
  if (IsOnRequests(spec) && spec.chance_ppm < kCertainPpm) {
    context_.After(
        {}, [this, fault, round = state.round] { Redraw(fault, round); });
  }
  if (spec.length) {
    Schedule(TaskKind::kFaultEnd, fault,
             now + state.draws.Within(*spec.length));
  }
  if (heal && lasts) Schedule(TaskKind::kFaultEnd, fault, sim::Time(*heal));
  Repeat(fault);
}

void Injector::Inject(int fault, const std::vector<int>& targets) {
  const FaultKind& kind = *faults_[fault].kind;
  TENURE_CHECK((kind.extent == Extent::kRequests) ==
               (kind.intercept != nullptr));
  TENURE_CHECK(kind.intercept == nullptr || kind.impose != nullptr);
  const auto inject = [&](int process, int64_t& memo) {
    if (kind.inject == nullptr) return;
    states_[fault].had_effect |= kind.inject(
        {world_, server_, faults_[fault], *world_.processes[process], memo,
         controllers_, states_[fault].server});
  };
  // Targets that share a Lease share one injection, and its memo.
  std::map<LeaseKey, ActiveFault> shared;
  if (kind.scope == Scope::kStore) shared[{}] = {};
  if (kind.scope == Scope::kLease) {
    for (const int process : targets) {
      shared[server_.key(process)].process = process;
    }
  }
  for (auto& [key, active] : shared) inject(active.process, active.memo);

  for (const int process : targets) {
    const auto earlier_round =
        std::ranges::find(active_[process], fault, &ActiveFault::index);
    int64_t memo =
        earlier_round == active_[process].end() ? 0 : earlier_round->memo;
    if (kind.scope == Scope::kLease) memo = shared[server_.key(process)].memo;
    if (shared.empty() &&
        !SparesServer(faults_[fault], context_.scenario, process)) {
      inject(process, memo);
    }
    if (kind.extent == Extent::kInstant) continue;
    Activate(fault, process).memo = memo;
    UpdateConditions(process);
  }
}

ActiveFault& Injector::Activate(int fault, int process) {
  std::vector<ActiveFault>& active = active_[process];
  const auto found = std::ranges::find(active, fault, &ActiveFault::index);
  if (found != active.end()) return *found;
  states_[fault].targets.push_back(process);
  const auto later =
      std::ranges::find_if(active, [&](const ActiveFault& other) {
        return IsOnRequests(faults_[fault]) && IsOnRequests(*other.fault) &&
               other.index > fault;
      });
  std::vector<int> peers = states_[fault].far_ends;
  std::erase(peers, process);
  return *active.insert(
      later, {.fault = &faults_[fault],
              .index = fault,
              .process = process,
              .server = states_[fault].server,
              .spares_server =
                  SparesServer(faults_[fault], context_.scenario, process),
              .peers = std::move(peers),
              .connections_before = world_.links.connections()});
}

void Injector::End(int fault) {
  State& state = states_[fault];
  state.phase = Phase::kIdle;
  context_.Emit({kFaultEnded, kNobody, fault});
  // One at a time, because a process that thaws may set off another fault.
  for (const int process : std::exchange(state.targets, {})) {
    std::erase_if(active_[process], [&](const ActiveFault& active) {
      return active.index == fault;
    });
    UpdateConditions(process);
  }
  world_.network.ReleaseHeld(fault);
}

void Injector::UpdateConditions(int process) {
  steps_ += kStepsToImpose * active_[process].size();
  const Conditions conditions =
      ConditionsUnder(active_[process], context_.scenario);
  server_.SetConditions(process, conditions);
  world_.links.SetConditions(process, conditions.peers);
  world_.processes[process]->SetConditions(conditions);
  controllers_.pods.OnConditionsChanged(process);
}

Treatment Injector::Intercept(int process, int server, Verb verb,
                              bool is_watch_event) {
  Treatment treatment;
  bool changed = false;
  steps_ += active_[process].size();
  for (ActiveFault& active : active_[process]) {
    const Fault& fault = *active.fault;
    if (active.spares_server) continue;
    // A fault with a count passes over the events of a watch.
    if (!Selects(fault, verb) || (fault.count > 0 && is_watch_event)) continue;
    if (active.server != kAnyServer && active.server != server) continue;
    State& state = states_[active.index];
    if (fault.chance_ppm < kCertainPpm) {
      const bool hit = Happens(fault, state.draws);
      changed |= std::exchange(active.hit_last, hit) != hit;
      active.met_request = true;
      if (!hit) continue;
    }
    const Effect effect =
        fault.kind->intercept({active, state.draws, treatment});
    if (effect == Effect::kNone) continue;
    state.had_effect = treatment.affected = true;
    ++active.requests;
    changed |= fault.count > 0;
    if (effect == Effect::kDecided) break;
  }
  if (!changed) return treatment;
  std::erase_if(active_[process], [](const ActiveFault& active) {
    return active.fault->count > 0 && active.requests == active.fault->count;
  });
  UpdateConditions(process);
  return treatment;
}

std::vector<int> Injector::IneffectiveFaults() const {
  std::vector<int> ineffective;
  for (int fault = 0; std::cmp_less(fault, states_.size()); ++fault) {
    if (!states_[fault].had_effect && !world_.links.HadEffect(fault))
      ineffective.push_back(fault);
  }
  return ineffective;
}

}  // namespace tenure::model
