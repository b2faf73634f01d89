#include "model/world/fault_engine.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

namespace tenure::model {
namespace {

bool OnRequests(const Fault& fault) {
  return Info(fault.kind).extent == Extent::kRequests;
}

bool Selects(const Fault& fault, Verb verb) {
  if (fault.CutsLink()) return false;
  if (fault.kind == FaultKind::kConflict || fault.only == Only::kWrite) {
    return IsWrite(verb);
  }
  if (fault.kind == FaultKind::kStaleReads || fault.only == Only::kRead) {
    return IsRead(verb);
  }
  return true;
}

bool Matches(const std::optional<Trigger>& trigger, Happening happening,
             int process) {
  return trigger && trigger->event == happening &&
         (trigger->by == kAnyone || trigger->by == process);
}

constexpr uint32_t Bit(Happening happening) {
  return uint32_t{1} << static_cast<int>(happening);
}

}  // namespace

FaultEngine::FaultEngine(Stage& stage, FaultTarget& target)
    : stage_(stage),
      target_(target),
      faults_(stage.scenario.faults),
      active_(stage.scenario.candidates.size()) {
  states_.reserve(faults_.size());
  for (const Fault& fault : faults_) {
    State& state = states_.emplace_back(
        State{sim::Stream(&stage.chooser, "fault", fault.stream)});
    if (fault.after) awaited_ |= Bit(fault.after->event);
    if (fault.until) awaited_ |= Bit(fault.until->event);
    if (fault.on_leader || fault.on_followers) {
      awaited_ |= Bit(Happening::kWorkStarted);
    }
    Schedule(fault.after ? EventKind::kFaultDue : EventKind::kFaultStart,
             states_.size() - 1, sim::Time(state.draws.Within(fault.at)));
  }
}

void FaultEngine::Schedule(EventKind kind, int fault, sim::Time at) {
  sim::TieBreak tie = kAfterStarts;
  if (kind == EventKind::kFaultEnd) {
    tie = kFaultEndsFirst;
  } else if (kind == EventKind::kFaultDue || OnRequests(faults_[fault]) ||
             faults_[fault].kind == FaultKind::kClock ||
             faults_[fault].kind == FaultKind::kForkStore) {
    tie = kBeforeStarts;
  }
  stage_.queue.Push(at, tie, MakeEvent(kind, fault, states_[fault].round));
}

void FaultEngine::OnEvent(EventKind kind, int fault, uint32_t round) {
  State& state = states_[fault];
  if (kind == EventKind::kFaultDue) {
    state.phase = Phase::kArmed;
  } else if (kind == EventKind::kFaultStart) {
    Start(fault);
  } else if (state.phase == Phase::kActive && round == state.round) {
    End(fault);
  }
}

void FaultEngine::Trigger(Happening happening, int process) {
  steps_ += faults_.size();
  for (int index = 0; index < static_cast<int>(faults_.size()); ++index) {
    const Fault& fault = faults_[index];
    State& state = states_[index];
    if (state.phase == Phase::kActive) {
      if (Matches(fault.until, happening, process) &&
          ++state.seen == fault.until->nth) {
        Schedule(EventKind::kFaultEnd, index,
                 stage_.now() + state.draws.Within(fault.until->plus));
      }
      continue;
    }
    Duration wait{0};
    if (state.phase == Phase::kArmed &&
        Matches(fault.after, happening, process) &&
        ++state.seen == fault.after->nth) {
      wait = state.draws.Within(fault.after->plus);
    } else if (state.phase != Phase::kAwaitingLeader ||
               happening != Happening::kWorkStarted) {
      continue;
    }
    state.phase = Phase::kIdle;
    // A fault on requests starts at once, and so catches the request that set
    // it off. Any other waits until the elector has returned.
    if (wait == Duration(0) && OnRequests(fault)) {
      Start(index);
    } else {
      Schedule(EventKind::kFaultStart, index, stage_.now() + wait);
    }
  }
}

bool FaultEngine::ChooseTargets(const Fault& fault,
                                std::vector<int>& targets) const {
  const bool by_role = fault.on_leader || fault.on_followers;
  bool someone_acts = false;
  targets = fault.on;
  if (!by_role && !targets.empty()) return true;
  for (int process = 0; process < static_cast<int>(active_.size()); ++process) {
    const bool acts = target_.Acts(process);
    someone_acts |= acts;
    const bool chosen =
        !by_role || (acts ? fault.on_leader : fault.on_followers);
    if (chosen && std::find(fault.on.begin(), fault.on.end(), process) ==
                      fault.on.end()) {
      targets.push_back(process);
    }
  }
  return !by_role || someone_acts;
}

void FaultEngine::Start(int fault) {
  const Fault& spec = faults_[fault];
  State& state = states_[fault];
  if (state.phase == Phase::kActive) End(fault);
  const std::optional<Duration>& heal = stage_.scenario.heal;
  if (heal && stage_.now() >= sim::Time(*heal)) return;
  if (!ChooseTargets(spec, state.targets)) {
    state.phase = Phase::kAwaitingLeader;
    return;
  }
  ++state.round;
  state.seen = 0;
  state.phase = Info(spec.kind).extent == Extent::kInstant ? Phase::kIdle
                                                           : Phase::kActive;
  if (History& history = stage_.history; !history.first_fault) {
    history.first_fault = stage_.now();
    history.terms_before_first_fault = history.terms.size();
  }
  for (const int process : state.targets) {
    stage_.Record({TraceKind::kFaultStarted, process, fault});
    if (!OnRequests(spec)) continue;
    std::vector<Active>& active = active_[process];
    const auto later = std::find_if(active.begin(), active.end(),
                                    [&](Active a) { return a.fault > fault; });
    steps_ += active.size();
    active.insert(later, {fault, spec.count > 0 ? spec.count : -1});
    target_.OnServiceChanged(process, {});
  }
  state.struck |= target_.Strike(fault, state.targets);
  if (spec.length) {
    Schedule(EventKind::kFaultEnd, fault,
             stage_.now() + state.draws.Within(*spec.length));
  }
  if (heal && state.phase == Phase::kActive) {
    Schedule(EventKind::kFaultEnd, fault, sim::Time(*heal));
  }
  if (spec.every > Duration(0)) {
    Schedule(EventKind::kFaultStart, fault, stage_.now() + spec.every);
  }
}

void FaultEngine::End(int fault) {
  State& state = states_[fault];
  state.phase = Phase::kIdle;
  stage_.Record({TraceKind::kFaultEnded, kNobody, fault});
  for (const int process : state.targets) {
    steps_ += active_[process].size();
    if (std::erase_if(active_[process],
                      [&](Active a) { return a.fault == fault; }) > 0) {
      target_.OnServiceChanged(process, faults_[fault].retry_after);
    }
  }
  target_.Lift(fault, state.targets);
}

Fate FaultEngine::Apply(int process, Verb verb, bool counts) {
  Fate fate;
  std::vector<Active>& active = active_[process];
  steps_ += active.size();
  bool decided = false;
  for (auto entry = active.begin(); entry != active.end() && !decided;) {
    const int index = entry->fault;
    const Fault& fault = faults_[index];
    if (!Selects(fault, verb) || (entry->remaining > 0 && !counts)) {
      ++entry;
      continue;
    }
    State& state = states_[index];
    state.struck = fate.touched = true;
    switch (fault.kind) {
      case FaultKind::kDelay:
        fate.request_delay += state.draws.Within(fault.request_delay);
        fate.reply_delay += state.draws.Within(fault.reply_delay);
        fate.request_delay =
            std::min(fate.request_delay, sim::kLongestDuration);
        fate.reply_delay = std::min(fate.reply_delay, sim::kLongestDuration);
        break;
      case FaultKind::kConflict:
        fate.conflict = true;
        break;
      case FaultKind::kStaleReads:
        fate.lag = std::max(fate.lag, fault.lag);
        break;
      case FaultKind::kDropReply:
        decided = fate.drop_reply = true;
        break;
      case FaultKind::kReject:
      case FaultKind::kRefuse:
        decided = true;
        fate.rejected_by = static_cast<int16_t>(index);
        break;
      default:
        decided = true;
        fate.held_by = static_cast<int16_t>(index);
    }
    if (entry->remaining > 0) --entry->remaining;
    if (entry->remaining != 0) {
      if (fault.count > 0 && entry->remaining == fault.count - 1) {
        target_.OnServiceChanged(process, {});
      }
      ++entry;
      continue;
    }
    entry = active.erase(entry);
    target_.OnServiceChanged(process, fault.retry_after);
  }
  return fate;
}

bool FaultEngine::Impairs(int process) const {
  Duration delay{0};
  for (const Active& active : active_[process]) {
    const Fault& fault = faults_[active.fault];
    if (fault.kind != FaultKind::kDelay) return true;
    delay += fault.request_delay.high + fault.reply_delay.high;
    if (delay > LongestHarmlessDelay(stage_.scenario.candidates[process])) {
      return true;
    }
  }
  return false;
}

bool FaultEngine::CutsOff(int process) const {
  Duration delay{0};
  for (const Active& active : active_[process]) {
    const Fault& fault = faults_[active.fault];
    // One with a count does nothing until it meets its first request.
    if (active.remaining == fault.count || fault.kind == FaultKind::kConflict ||
        fault.kind == FaultKind::kStaleReads) {
      continue;
    }
    if (fault.kind != FaultKind::kDelay) return true;
    delay += fault.request_delay.low + fault.reply_delay.low;
    if (delay > stage_.scenario.candidates[process].settings.renew_deadline) {
      return true;
    }
  }
  return false;
}

}  // namespace tenure::model
