#include "model/world/links.h"

#include <algorithm>
#include <utility>

#include "lib/os/check.h"

namespace tenure::model {

namespace {

// Members of one group are not each other's clients: either may connect.
bool IsClientOf(const Scenario& scenario, int client, int server) {
  if (!scenario.candidates[client].is_service)
    return scenario.candidates[server].is_service;
  const Needs& needs = scenario.candidates[client].able_to_serve;
  return std::ranges::count(needs.any_of, server) > 0 ||
         (needs.IsAmongMajority(server) && !needs.IsAmongMajority(client));
}

}  // namespace

bool Links::Path::IsDead(int64_t connection) const {
  return connection <= dead_for_good ||
         std::ranges::any_of(faults, [&](const PathConditions& fault) {
           return connection <= fault.dead_connections;
         });
}

void Links::Path::AddTo(PeerLinkState& state) const {
  for (const PathConditions& fault : faults) {
    state.blocked |= fault.holds;
    state.lossy |= fault.loss_ppm > 0;
    state.delay.low = sim::CappedSum(state.delay.low, fault.delay.low);
    state.delay.high = sim::CappedSum(state.delay.high, fault.delay.high);
  }
  state.any_dead |= !open.empty() && IsDead(*open.begin());
}

Links::Links(RunContext& context) : context_(context) {
  if (!context.scenario.has_peers) return;
  const std::vector<Candidate>& processes = context.scenario.candidates;
  TENURE_CHECK(processes.size() <= kMaxPeers);
  imposed_.assign(processes.size(),
                  std::vector<PeerConditions>(processes.size()));
  for (const Candidate& from : processes) {
    for (const Candidate& to : processes) {
      paths_.push_back(
          {sim::Stream(&context.chooser, from.name, "link to " + to.name)});
    }
  }
}

void Links::SetConditions(int process,
                          const std::vector<PeerConditions>& peers) {
  if (imposed_.empty()) return;
  imposed_[process] = peers;
  imposed_[process].resize(imposed_.size());
  for (int other = 0; std::cmp_less(other, imposed_.size()); ++other) {
    if (other == process) continue;
    Update(process, other);
    Update(other, process);
    Report(process, other);
  }
}

void Links::Update(int from, int to) {
  Path& way = path(from, to);
  const std::vector<PathConditions>& sent = imposed_[from][to].out;
  way.faults = sent;
  for (PathConditions received : imposed_[to][from].in) {
    // A fault on both ends has one chance to lose a packet, and not two.
    if (std::ranges::count(sent, received.fault, &PathConditions::fault) > 0)
      received.loss_ppm = 0;
    way.faults.push_back(received);
  }
  for (const PathConditions& fault : way.faults) {
    if (!fault.dead_for_good) continue;
    way.dead_for_good = std::max(way.dead_for_good, fault.dead_connections);
  }
}

// A refusal does no harm in a direction in which nobody would connect.
bool Links::RefusalBlocks(int from, int to) {
  const auto refuses = [](const Path& way) {
    return std::ranges::any_of(way.faults, &PathConditions::refuses);
  };
  return refuses(path(from, to)) &&
         (IsClientOf(context_.scenario, from, to) ||
          path(from, to).newest > 0 || refuses(path(to, from)));
}

void Links::Report(int one, int other) {
  const Path& there = path(one, other);
  const Path& back = path(other, one);
  const int64_t newest = std::max(there.newest, back.newest);
  PeerLinkState state = {
      .blocked = RefusalBlocks(one, other) || RefusalBlocks(other, one),
      .newest_dead = newest > 0 && there.IsDead(newest)};
  there.AddTo(state);
  back.AddTo(state);
  if (path(one, other).reported == state) return;
  path(one, other).reported = path(other, one).reported = state;
  context_.Emit({.kind = EventKind::kPeerLinkChanged,
                 .candidate = one,
                 .value = other,
                 .detail = state});
}

int64_t Links::Open(int from, int to) {
  TENURE_CHECK(from != to);
  Path& way = path(from, to);
  way.newest = ++connections_;
  way.open.insert(way.newest);
  Report(from, to);
  return way.newest;
}

void Links::Close(int from, int to, int64_t connection) {
  path(from, to).open.erase(connection);
  Report(from, to);
}

template <typename Predicate>
bool Links::AnyFault(const Path& path, Predicate harms) {
  bool harmed = false;
  for (const PathConditions& fault : path.faults) {
    if (!harms(fault)) continue;
    effective_.insert(fault.fault);
    harmed = true;
  }
  return harmed;
}

Duration Links::DrawTransit(int from, int to) {
  Path& way = path(from, to);
  const Duration usual = DrawLatency(context_.scenario.latency, way.draws);
  Duration added{0};
  AnyFault(way, [&](const PathConditions& fault) {
    added = sim::CappedSum(added, way.draws.Within(fault.delay));
    return fault.delay.high > Duration(0);
  });
  return usual + added;
}

bool Links::Holds(int from, int to, int64_t connection) {
  const Path& way = path(from, to);
  const bool held = AnyFault(way, [&](const PathConditions& fault) {
    return fault.holds || connection <= fault.dead_connections;
  });
  return held || connection <= way.dead_for_good;
}

bool Links::DrawLoss(int from, int to) {
  Path& way = path(from, to);
  return AnyFault(way, [&](const PathConditions& fault) {
    return fault.loss_ppm > 0 &&
           std::cmp_less(way.draws.Below(kCertainPpm), fault.loss_ppm);
  });
}

bool Links::Refuses(int from, int to) {
  return AnyFault(path(from, to),
                  [](const PathConditions& fault) { return fault.refuses; });
}

}  // namespace tenure::model
