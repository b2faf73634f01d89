// What faults do to connections and to the store.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "model/world/network.h"

namespace tenure::model {

bool Network::Strike(int fault, std::span<const int> processes) {
  const Fault& spec = stage_.scenario.faults[fault];
  std::vector<LeaseKey> keys;
  bool struck = false;
  switch (spec.kind) {
    case FaultKind::kDeleteLease:
    case FaultKind::kReplaceLease:
    case FaultKind::kEditLease:
    case FaultKind::kForkStore:
      for (const int process : processes) {
        keys.push_back(endpoints_[process].key);
      }
      std::sort(keys.begin(), keys.end());
      keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
      break;
    case FaultKind::kRollBack:
      store_.RollBack(stage_.now() - spec.lag);
      observer_.OnDisruption();
      for (const int process : watchers_) EndWatches(process);
      return true;
    default:
      for (const int process : processes) {
        struck |= StrikeConnection(spec, process);
        ReportConnected(process);
      }
      if (struck && (spec.kind == FaultKind::kDeadConnection ||
                     spec.kind == FaultKind::kExpireCredentials)) {
        stage_.history.setbacks.push_back(stage_.now());
      }
  }
  for (const LeaseKey key : keys) {
    if (spec.kind != FaultKind::kForkStore) {
      struck |= StrikeLease(spec, key);
      continue;
    }
    struck = true;
    const LeaseKey copy = store_.Fork(key);
    for (const int process : processes) {
      if (endpoints_[process].key == key) endpoints_[process].key = copy;
    }
  }
  return struck;
}

bool Network::StrikeConnection(const Fault& fault, int process) {
  Endpoint& endpoint = endpoints_[process];
  switch (fault.kind) {
    case FaultKind::kPartition:
      if (fault.CutsLink()) ++endpoint.partitions;
      return fault.CutsLink();
    case FaultKind::kDeadConnection:
      endpoint.dead_through = endpoint.newest;
      if (!fault.length && !fault.until) {
        endpoint.dead_for_good = endpoint.newest;
      }
      endpoint.watches.clear();
      observer_.OnCutOff(process);
      return endpoint.newest != ConnectionId::kNone;
    case FaultKind::kFreezeWatch:
      return !std::exchange(endpoint.watches, {}).empty();
    case FaultKind::kExpireCredentials:
      endpoint.token_expired = true;
      return endpoint.newest != ConnectionId::kNone;
    case FaultKind::kTraffic:
      if (endpoint.limited) TakeTokens(process, fault.requests);
      return endpoint.newest != ConnectionId::kNone;
    default:
      return false;
  }
}

bool Network::StrikeLease(const Fault& fault, LeaseKey key) {
  Request request{.verb = Verb::kDelete};
  if (fault.kind == FaultKind::kEditLease) {
    request.verb = Verb::kPatch;
    request.lease.spec = {
        .renew_time = stage_.scenario.WallAt(stage_.now() + fault.step),
        .holder = {fault.holder.value_or(Identity::kNone)},
        .duration_seconds = fault.duration_seconds.value_or(0)};
    if (fault.holder) request.patched |= kPatchHolder;
    if (fault.duration_seconds) request.patched |= kPatchDuration;
    if (fault.step != Duration(0)) request.patched |= kPatchRenewTime;
    if (request.patched == 0) return Touch(key);
  }
  const Version before = store_.version();
  if (!WriteAsOutsider(key, request)) return false;
  if (fault.kind == FaultKind::kReplaceLease) {
    const LeaseSpec& erased = store_.Latest(key).lease.spec;
    if (!erased.holder.empty()) {
      replaced_record_ends_ = std::max(
          replaced_record_ends_,
          stage_.now() + std::chrono::seconds(erased.duration_seconds));
    }
    WriteAsOutsider(key, {.verb = Verb::kCreate});
  }
  if (store_.version() != before) observer_.OnDisruption();
  if (request.verb == Verb::kDelete && observer_.AnyoneActs()) {
    ++stage_.coverage[WorldProbe::kDeletedUnderLeader];
  }
  return true;
}

bool Network::Touch(LeaseKey key) {
  touched_at_ = stage_.now();
  // Counts down from the top, clear of the handles that a codec gives out.
  return WriteAsOutsider(
      key, {.verb = Verb::kPatch,
            .patched = kPatchForeign,
            .lease = {.foreign = static_cast<ForeignFields>(~labels_++)}});
}

bool Network::WriteAsOutsider(LeaseKey key, const Request& request) {
  Lease written;
  const LeaseStore::Result result =
      store_.Apply(key, request, stage_.now(), written);
  if (result.changed) Publish(key, {});
  return result.status < http::kBadRequest;
}

void Network::Lift(int fault, std::span<const int> processes) {
  const Fault& spec = stage_.scenario.faults[fault];
  for (const int process : processes) {
    Endpoint& endpoint = endpoints_[process];
    if (spec.CutsLink()) {
      if (--endpoint.partitions > 0) continue;
      if (!endpoint.outbox.empty()) {
        ++stage_.coverage[WorldProbe::kDeliveredAfterPartition];
      }
      Flush(process);
    } else if (spec.kind == FaultKind::kDeadConnection) {
      endpoint.dead_through = endpoint.dead_for_good;
      ReportConnected(process);
    } else if (spec.kind == FaultKind::kForkStore) {
      endpoint.key =
          static_cast<LeaseKey>(stage_.scenario.candidates[process].lease);
      observer_.OnDisruption();
      EndWatches(process);
    }
  }
  std::erase_if(held_, [&](uint32_t index) {
    const Message& message = pool_[index];
    if (message.fate.held_by != fault) return false;
    Schedule(message.is_event ? EventKind::kAtClient : EventKind::kAtServer,
             index,
             Latency(message.process) + (message.is_event
                                             ? message.fate.reply_delay
                                             : message.fate.request_delay));
    return true;
  });
}

// Returns when the last of the tokens is granted.
sim::Time Network::TakeTokens(int process, int tokens) {
  const RateLimit& limit = *stage_.scenario.candidates[process].rate_limit;
  const Duration each(std::llround(1e9 / limit.qps));
  sim::Time& full_at = endpoints_[process].bucket_full_at;
  full_at = std::min(std::max(full_at, stage_.now()) + tokens * each,
                     stage_.now() + sim::kLongestDuration);
  return std::max(stage_.now(), full_at - limit.burst * each);
}

}  // namespace tenure::model
