#include "model/faults/fault_kind.h"

#include <algorithm>

#include "lib/os/check.h"

namespace tenure::model {

// One line for each kind. Its file defines NAMEFault(). A new one goes last,
// because a search's seed picks kinds by their places here.
#define TENURE_FAULT_KINDS(X) \
  X(Crash)                    \
  X(Stop)                     \
  X(Pause)                    \
  X(KillWork)                 \
  X(Resign)                   \
  X(Clock)                    \
  X(Partition)                \
  X(DeadConnection)           \
  X(FreezeWatch)              \
  X(ExpireCredentials)        \
  X(Traffic)                  \
  X(Delay)                    \
  X(Hold)                     \
  X(DropReply)                \
  X(Reject)                   \
  X(Refuse)                   \
  X(Conflict)                 \
  X(StaleReads)               \
  X(DeleteLease)              \
  X(EditLease)                \
  X(RollBack)                 \
  X(ForkStore)                \
  X(ReplaceLease)             \
  X(ExpireWatch)              \
  X(RollingUpdate)            \
  X(DeletePod)                \
  X(Drain)                    \
  X(NodeDown)                 \
  X(EvictPod)                 \
  X(FailProbe)                \
  X(Throttle)                 \
  X(RestartServer)

#define TENURE_DECLARE(name) FaultKind name##Fault();
TENURE_FAULT_KINDS(TENURE_DECLARE)

std::span<const FaultKind> FaultKinds() {
#define TENURE_CALL(name) name##Fault(),
  static const auto* const kKinds =
      new std::vector<FaultKind>{TENURE_FAULT_KINDS(TENURE_CALL)};
  return *kKinds;
}

const FaultKind* FindFaultKind(const std::string& name) {
  const auto found = std::ranges::find(FaultKinds(), name, &FaultKind::name);
  return found == FaultKinds().end() ? nullptr : &*found;
}

Fault MakeFault(const std::string& kind, Fault fault) {
  fault.kind = FindFaultKind(kind);
  TENURE_CHECK(fault.kind != nullptr);
  if (!fault.parameters.has_value()) fault.parameters = fault.kind->defaults;
  return fault;
}

std::vector<FaultTime> TimesOf(Fault& fault) {
  std::vector<FaultTime> times = {{&fault.at.low, &fault.at.high, true}};
  if (fault.after) {
    times.push_back({&fault.after->plus.low, &fault.after->plus.high, true});
  }
  if (fault.length) times.push_back({&fault.length->low, &fault.length->high});
  if (fault.until) {
    times.push_back({&fault.until->plus.low, &fault.until->plus.high, true});
  }
  if (fault.kind->times) {
    for (const FaultTime& time : fault.kind->times(fault)) {
      times.push_back(time);
    }
  }
  times.push_back({&fault.every, &fault.every});
  std::erase_if(
      times, [](const FaultTime& time) { return *time.high == Duration(0); });
  return times;
}

bool IsOnPeerLinks(const Fault& fault, const Scenario& scenario) {
  const FaultKind& kind = *fault.kind;
  const bool picks_requests =
      fault.only != Only::kAll || fault.count > 0 ||
      fault.server != kAnyServer || fault.server_of ||
      (kind.extent == Extent::kRequests && fault.chance_ppm < kCertainPpm &&
       !kind.hits_packets);
  return scenario.has_peers && kind.impose_on_path && !picks_requests;
}

bool SparesServer(const Fault& fault, const Scenario& scenario, int target) {
  return fault.kind->impose_on_path &&
         (!scenario.has_api_server || scenario.candidates[target].is_service ||
          fault.to || fault.direction != Direction::kBoth);
}

void FailsRequests(const ActiveFault& active, Conditions& conditions) {
  conditions.link.faulty = true;
  // One with a count does nothing until it meets its first request.
  conditions.link.blocked |= active.fault->count == 0 || active.requests > 0;
}

void HoldsRequests(const ActiveFault& active, Conditions& conditions) {
  FailsRequests(active, conditions);
  if (active.fault->count > 0) return;
  if (active.fault->only != Only::kWrite) conditions.holds_reads = active.index;
  if (active.fault->only != Only::kRead) conditions.holds_writes = active.index;
}

bool SurvivesDeletion(const Scenario& fleet) {
  const Duration longest = LongestLease(fleet);
  return std::ranges::all_of(fleet.candidates, [&](const Candidate& candidate) {
    const ElectorSettings& settings = candidate.settings;
    return settings.missing_lease_wait.value_or(settings.lease_duration) >=
           longest;
  });
}

}  // namespace tenure::model
