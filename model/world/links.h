#ifndef TENURE_MODEL_WORLD_LINKS_H_
#define TENURE_MODEL_WORLD_LINKS_H_

#include <cstdint>
#include <set>
#include <vector>

#include "model/world/conditions.h"
#include "model/world/run_context.h"

namespace tenure::model {

// Says what becomes of traffic between two processes. It carries none itself.
// Without Scenario::has_peers it is empty.
class Links {
 public:
  explicit Links(RunContext& context);

  // For faults.
  void SetConditions(int process, const std::vector<PeerConditions>& peers);
  int64_t connections() const { return connections_; }
  // Whether the fault has harmed any traffic.
  bool HadEffect(int fault) const { return effective_.contains(fault); }

  // For whoever carries the bytes. Open returns the new connection's number.
  int64_t Open(int from, int to);
  void Close(int from, int to, int64_t connection);
  // How long a packet that is sent now takes.
  Duration DrawTransit(int from, int to);
  // These are asked when a packet is due.
  bool Holds(int from, int to, int64_t connection);
  bool DrawLoss(int from, int to);
  // Of a connection that `from` has opened, or wants to.
  bool Refuses(int from, int to);

 private:
  struct Path {
    sim::Stream draws;
    // Of the faults on both of its ends.
    std::vector<PathConditions> faults;
    // As PathConditions::dead_connections, of faults that may be over.
    int64_t dead_for_good = 0;
    // Of the connections that have been opened this way.
    std::set<int64_t> open;
    int64_t newest = 0;
    // The same in both directions.
    PeerLinkState reported;

    bool IsDead(int64_t connection) const;
    void AddTo(PeerLinkState& state) const;
  };

  Path& path(int from, int to) { return paths_[from * imposed_.size() + to]; }
  void Update(int from, int to);
  bool RefusalBlocks(int from, int to);
  void Report(int one, int other);
  // Returns whether any fault on the path `harms`, and notes each that does.
  template <typename Predicate>
  bool AnyFault(const Path& path, Predicate harms);

  RunContext& context_;
  // By process, and then by the other end.
  std::vector<std::vector<PeerConditions>> imposed_;
  std::vector<Path> paths_;
  int64_t connections_ = 0;
  std::set<int> effective_;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_WORLD_LINKS_H_
