#ifndef TENURE_MODEL_CHECKS_REACHABILITY_H_
#define TENURE_MODEL_CHECKS_REACHABILITY_H_

#include <functional>
#include <vector>

#include "model/events/event_stream.h"
#include "model/scenario/scenario.h"

namespace tenure::model {

// Follows which processes have what able_to_lead or able_to_serve asks for. The
// answers leave out the process's own state, unless they say otherwise.
class Reachability {
 public:
  explicit Reachability(const Scenario& scenario);

  static EventSet Wanted();
  void On(const Event& event);

  // Over links with no partition, refusal, loss or long delay, though it may
  // have to connect again.
  bool IsAble(int process) const;
  // Over links that carry its present connections, if slowly.
  bool IsInTouch(int candidate) const;
  // Nothing at all has happened since then to it, to the same processes that
  // make it able, or to the links between them.
  bool IsUndisturbedSince(int candidate, sim::Time since) const;

  bool IsReady(int service) const { return nodes_[service].up; }
  // No fault keeps it from being so.
  bool ShouldBeReady(int service) const;

 private:
  struct Node {
    // It runs, is ready and has not been told to stop.
    bool up = false;
    // It has yet to start, or a fault has ended it or asked it to stop.
    bool put_down = true;
    // No fault caused its latest exit.
    bool exited_by_itself = false;
    bool frozen = false;
    bool clock_drifts = false;
    sim::Time changed_at;

    bool works() const { return up && !frozen; }
    bool is_left_alone() const { return !put_down && !frozen; }
  };
  struct Link {
    PeerLinkState state;
    sim::Time changed_at;
  };
  // Whether a process counts for one that has this link to it.
  using Test = std::function<bool(const Node&, const Link&)>;

  bool MeetsNeeds(int process, const Test& counts) const;
  bool ExcusesNobody(const Link& link) const;

  const Scenario& scenario_;
  const Duration bound_;
  std::vector<Node> nodes_;
  // By both of their ends, in either order.
  std::vector<std::vector<Link>> links_;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_CHECKS_REACHABILITY_H_
