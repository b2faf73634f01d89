#include "model/checks/reachability.h"

#include <algorithm>
#include <span>

#include "model/checks/stuck_follower.h"

namespace tenure::model {
namespace {

using enum EventKind;

// A round trip may take this part of the bound longer, and excuse nobody.
constexpr int kHarmlessDelaysPerBound = 100;

bool IsClear(const PeerLinkState& link, Duration harmless_delay) {
  return !link.blocked && !link.lossy && link.delay.high <= harmless_delay;
}

}  // namespace

Reachability::Reachability(const Scenario& scenario)
    : scenario_(scenario),
      bound_(StuckBound(scenario, {})),
      nodes_(scenario.candidates.size()),
      links_(nodes_.size(), std::vector<Link>(nodes_.size())) {}

EventSet Reachability::Wanted() {
  return {kStarted, kReady,        kAskedToStop,     kExited,  kFrozen,
          kThawed,  kClockChanged, kPeerLinkChanged, kKeptDown};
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
    node.put_down = node.frozen = false;
  } else if (event.kind == kReady) {
    node.up = !node.put_down;
  } else if (event.kind == kAskedToStop || event.kind == kExited) {
    node.up = false;
    node.put_down |= event.kind == kAskedToStop || event.value != 0;
    node.exited_by_itself = !node.put_down;
    node.frozen = false;
  } else if (event.kind == kKeptDown) {
    node.put_down = true;
  } else if (event.kind == kClockChanged) {
    node.clock_drifts = event.value != kTrueRatePpm;
  } else {
    node.frozen = event.kind == kFrozen;
  }
}

bool Reachability::MeetsNeeds(int process, const Test& counts) const {
  const Candidate& spec = scenario_.candidates[process];
  const Needs& needs =
      spec.is_service ? spec.able_to_serve : *scenario_.able_to_lead;
  // The loader has ruled out any other circle of needs.
  const bool asks_deeper = !needs.IsAmongMajority(process);
  const auto reaches = [&](int other) {
    return other == process ||
           (counts(nodes_[other], links_[process][other]) &&
            (!asks_deeper || !scenario_.candidates[other].is_service ||
             MeetsNeeds(other, counts)));
  };
  if (!needs.majority_of.empty()) {
    return 2 * std::ranges::count_if(needs.majority_of, reaches) >
           std::ssize(needs.majority_of);
  }
  return needs.empty() || std::ranges::any_of(needs.any_of, reaches);
}

bool Reachability::ExcusesNobody(const Link& link) const {
  return IsClear(link.state, bound_ / kHarmlessDelaysPerBound);
}

bool Reachability::IsAble(int process) const {
  return MeetsNeeds(process, [this](const Node& node, const Link& link) {
    return node.works() && ExcusesNobody(link);
  });
}

bool Reachability::IsInTouch(int candidate) const {
  return MeetsNeeds(candidate, [this](const Node& node, const Link& link) {
    return node.works() && !link.state.blocked && !link.state.newest_dead &&
           link.state.delay.low <= bound_;
  });
}

bool Reachability::IsUndisturbedSince(int candidate, sim::Time since) const {
  const auto is_calm = [since](const Node& node) {
    return node.works() && !node.clock_drifts && node.changed_at <= since;
  };
  return is_calm(nodes_[candidate]) &&
         MeetsNeeds(candidate, [&](const Node& node, const Link& link) {
           return is_calm(node) && IsClear(link.state, Duration(0)) &&
                  !link.state.any_dead && link.changed_at <= since;
         });
}

bool Reachability::ShouldBeReady(int service) const {
  const Node& node = nodes_[service];
  const auto is_clear = [this](const Link& link) {
    return ExcusesNobody(link);
  };
  // It may need more than the scenario says: any other service, or one of the
  // candidates.
  const std::span links = links_[service];
  const size_t candidates = Contenders(scenario_).size();
  if (!node.is_left_alone() || node.clock_drifts ||
      std::ranges::none_of(links.first(candidates), is_clear) ||
      !std::ranges::all_of(links.subspan(candidates), is_clear)) {
    return false;
  }
  if (!scenario_.candidates[service].able_to_serve.IsAmongMajority(service)) {
    return IsAble(service);
  }
  // Members that are not ready must not excuse each other. But a member that
  // waits for a quorum is not to blame if another has exited.
  return MeetsNeeds(service, [&](const Node& member, const Link& link) {
    const bool is_excuse =
        member.exited_by_itself && !member.up && !node.exited_by_itself;
    return member.is_left_alone() && is_clear(link) && !is_excuse;
  });
}

}  // namespace tenure::model
