#include "model/faults/impose.h"

#include <algorithm>

namespace tenure::model {
namespace {

// It harms the link from a request that it hits until one that it spares. It
// holds no request but those that it hits.
void ImposeByChance(const ActiveFault& active, Conditions& conditions) {
  if (!active.hit_last) return;
  Conditions harmed = conditions;
  active.fault->kind->impose(active, harmed);
  conditions.link = harmed.link;
}

// On the way to one server, or with kAnyServer, on the way to all.
Conditions ConditionsVia(int server, std::span<const ActiveFault> faults) {
  Conditions conditions;
  for (const ActiveFault& active : faults) {
    if (active.spares_server) continue;
    const FaultKind& kind = *active.fault->kind;
    const bool on_requests = kind.extent == Extent::kRequests;
    conditions.intercepted |= on_requests;
    if (!kind.impose ||
        (active.server != kAnyServer && active.server != server)) {
      continue;
    }
    if (on_requests && active.fault->chance_ppm < kCertainPpm) {
      ImposeByChance(active, conditions);
    } else {
      kind.impose(active, conditions);
    }
  }
  return conditions;
}

void ImposeOnPeers(const ActiveFault& active, size_t processes,
                   std::vector<PeerConditions>& peers) {
  const Fault& fault = *active.fault;
  const auto impose = [&](Direction direction,
                          std::vector<PathConditions>& path) {
    if (fault.direction != Direction::kBoth && fault.direction != direction) {
      return;
    }
    path.push_back({.fault = active.index});
    fault.kind->impose_on_path(active, direction, path.back());
  };
  for (const int peer : active.peers) {
    peers.resize(processes);
    impose(Direction::kOut, peers[peer].out);
    impose(Direction::kIn, peers[peer].in);
  }
}

}  // namespace

Conditions ConditionsUnder(std::span<const ActiveFault> faults,
                           const Scenario& scenario) {
  Conditions conditions = ConditionsVia(kAnyServer, faults);
  for (const ActiveFault& active : faults) {
    ImposeOnPeers(active, scenario.candidates.size(), conditions.peers);
  }
  if (std::ranges::count(faults, kAnyServer, &ActiveFault::server) ==
      std::ssize(faults)) {
    return conditions;
  }
  for (int server = 0; server < scenario.control_plane.api_servers; ++server) {
    const Conditions via = ConditionsVia(server, faults);
    conditions.servers.push_back(
        {via.partitioned, via.link, via.holds_reads, via.holds_writes});
  }
  return conditions;
}

}  // namespace tenure::model
