#include "model/faults/fault_kind.h"

namespace tenure::model {
namespace {

// With no end of its own, not even `heal` brings them back.
bool Inject(const Injection& on) {
  Network& network = on.world.network;
  on.memo = network.KillConnections(on.target(), !on.fault.has_end());
  return network.HasConnection(on.target());
}

void Impose(const ActiveFault& active, Conditions& conditions) {
  conditions.dead_connections =
      std::max(conditions.dead_connections, active.memo);
}

void ImposeOnPath(const ActiveFault& active, Direction /*direction*/,
                  PathConditions& path) {
  path.dead_connections = active.connections_before;
  path.dead_for_good = !active.fault->has_end();
}

}  // namespace

FaultKind DeadConnectionFault() {
  return {.name = "dead_connection",
          .summary = "silently kills the open connections; new ones work",
          .extent = Extent::kWindow,
          .inject = Inject,
          .impose = Impose,
          .searched = Always,
          .group = "network",
          .may_be_endless = true,
          .impose_on_path = ImposeOnPath};
}

}  // namespace tenure::model
