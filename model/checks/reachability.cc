#include "model/checks/reachability.h"

#include <algorithm>
#include <utility>

namespace tenure::model {
namespace {

using enum EventKind;

bool IsFaultless(const PeerLinkState& link) {
  return !link.blocked && !link.lossy && link.delay.high == Duration(0);
}

}  // namespace

Reachability::Reachability(const Scenario& scenario)
    : scenario_(scenario),
      nodes_(scenario.candidates.size()),
      links_(nodes_.size(), std::vector<Link>(nodes_.size())) {}

EventSet Reachability::Wanted() {
  return {kStarted, kReady,  kAskedToStop,  kExited,
          kFrozen,  kThawed, kClockChanged, kPeerLinkChanged};
}

void Reachability::On(const Event& event) {
  if (!Wanted().Has(event.kind)) return;
  if (event.kind == kPeerLinkChanged) {
    const Link link = {std::get<PeerLinkState>(event.detail), event.at};
    links_[event.candidate][event.value] = link;
    links_[event.value][event.candidate] = link;
    return;
  }
  Node& node = nodes_[event.candidate];
  node.changed_at = event.at;
  if (event.kind == kStarted) {
    node.up = !scenario_.candidates[event.candidate].is_service;
    node.stopping = node.frozen = false;
  } else if (event.kind == kReady) {
    node.up = !node.stopping;
  } else if (event.kind == kAskedToStop || event.kind == kExited) {
    node.up = false;
    node.stopping = true;
  } else if (event.kind == kClockChanged) {
    node.clock_drifts = event.value != kTrueRatePpm;
  } else {
    node.frozen = event.kind == kFrozen;
  }
}

bool Reachability::MeetsNeeds(int candidate, const Test& counts) const {
  std::vector<bool> serves(nodes_.size());
  const auto is_met = [&](int process, const Needs& needs) {
    const auto reaches = [&](int other) {
      return other == process || counts(nodes_[other], links_[process][other]);
    };
    if (!needs.majority_of.empty()) {
      return 2 * std::ranges::count_if(needs.majority_of, reaches) >
             std::ssize(needs.majority_of);
    }
    return needs.empty() || std::ranges::any_of(needs.any_of, [&](int other) {
             return serves[other] && reaches(other);
           });
  };
  // A service may need another, which may need a third.
  for (bool grew = true; std::exchange(grew, false);) {
    for (int process = 0; std::cmp_less(process, nodes_.size()); ++process) {
      if (!serves[process] &&
          is_met(process, scenario_.candidates[process].able_to_serve)) {
        serves[process] = true;
        grew = true;
      }
    }
  }
  return is_met(candidate, *scenario_.able_to_lead);
}

bool Reachability::IsAble(int candidate) const {
  return MeetsNeeds(candidate, [](const Node& node, const Link& link) {
    return node.works() && IsFaultless(link.state);
  });
}

bool Reachability::IsInTouch(int candidate) const {
  return MeetsNeeds(candidate, [this](const Node& node, const Link& link) {
    return node.works() && !link.state.blocked && !link.state.dead &&
           link.state.delay.low <= *scenario_.checks.stuck_after;
  });
}

bool Reachability::IsUndisturbedSince(int candidate, sim::Time since) const {
  const auto is_calm = [since](const Node& node) {
    return node.works() && !node.clock_drifts && node.changed_at <= since;
  };
  return is_calm(nodes_[candidate]) &&
         MeetsNeeds(candidate, [&](const Node& node, const Link& link) {
           return is_calm(node) && IsFaultless(link.state) &&
                  !link.state.dead && link.changed_at <= since;
         });
}

}  // namespace tenure::model
