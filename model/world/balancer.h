#ifndef TENURE_MODEL_WORLD_BALANCER_H_
#define TENURE_MODEL_WORLD_BALANCER_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "model/world/conditions.h"
#include "model/world/run_context.h"

namespace tenure::model {

// Pins each new connection to one of several API servers, chosen at random from
// those that pass the health check. It never moves a connection.
class Balancer {
 public:
  explicit Balancer(RunContext& context);

  // Pins the connections of the present session, up to and including `newest`.
  void Connect(int process, ConnectionId newest);
  void EndSession(int process);
  // Notes the connection of a read or a write of the lock. Returns whether that
  // changes the server in use.
  bool Use(int process, ConnectionId connection);
  // A real program has other connections too, which may go to other servers.
  std::optional<int> ServerInUse(int process) const {
    return clients_[process].in_use;
  }
  int ServerOf(int process, ConnectionId connection) const;
  // Returns whether a server has begun to fail, and so will be taken out.
  bool SetConditions(int process, const Conditions& conditions);
  // What the process must reckon with: the link to the server in use. If it has
  // none that still takes connections, the worst that a new one could meet.
  LinkState LinkFor(int process, const Conditions& conditions) const;

 private:
  struct Client {
    sim::Stream draws;
    // By connection.
    std::vector<uint8_t> servers;
    std::optional<int> in_use;
    // By server. kEndOfTime while it works.
    std::vector<sim::Time> failing_since;
  };

  // With none that passes the health check, all of them.
  std::vector<int> InRotation(const Client& client) const;

  RunContext& context_;
  std::vector<Client> clients_;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_WORLD_BALANCER_H_
