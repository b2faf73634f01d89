#ifndef TENURE_MODEL_KUBERNETES_COORDINATOR_H_
#define TENURE_MODEL_KUBERNETES_COORDINATOR_H_

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "model/kubernetes/api_server.h"
#include "model/world/world.h"

namespace tenure::model {

// Coordinated leader election (KEP-4355) as in Kubernetes 1.34: the controller
// inside the API server, and each process's LeaseCandidate. A process writes
// that whenever it runs and can reach the server; no request is played for it.
// docs/testing.md compares it with the real controller.
class Coordinator final : public Listener {
 public:
  Coordinator(World& world, ApiServer& server);
  void On(const Event& event) override;

 private:
  struct LeaseCandidate {
    // The process that last wrote it, which may be long gone.
    int process;
    Identity name;
    sim::Time renewed;
    std::optional<sim::Time> pinged;

    bool owes_answer() const { return pinged && renewed < *pinged; }
  };

  struct Election {
    // Oldest first.
    std::vector<LeaseCandidate> candidates;
    // The one step that is waiting, if there is one.
    sim::Time next_step = sim::kEndOfTime;
  };

  void Announce(int process, uint32_t life, bool periodic);
  void QueueStep(int lease, Duration delay);
  // Returns whether to look again with no further news.
  bool Step(int lease);
  bool NeedsElection(int lease) const;
  // Returns whether every candidate has answered, or had its time to.
  bool Ping(Election& election);
  void Appoint(int lease, const LeaseCandidate& winner);
  const LeaseCandidate& Best(const std::vector<LeaseCandidate>& among) const;
  const Revision& LeaseOf(int lease) const;
  bool HasExpired(const LeaseSpec& spec) const;

  World& world_;
  RunContext& context_;
  ApiServer& server_;
  // By Lease.
  std::map<int, Election> elections_;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_KUBERNETES_COORDINATOR_H_
