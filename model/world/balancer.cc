#include "model/world/balancer.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "lib/os/check.h"

namespace tenure::model {

Balancer::Balancer(RunContext& context) : context_(context) {
  const Scenario& scenario = context.scenario;
  clients_.reserve(scenario.candidates.size());
  for (const Candidate& candidate : scenario.candidates) {
    clients_.push_back(
        {.draws = sim::Stream(&context.chooser, candidate.name, "balancer"),
         .failing_since =
             std::vector(scenario.control_plane.api_servers, sim::kEndOfTime)});
  }
}

void Balancer::Connect(int process, ConnectionId newest) {
  Client& client = clients_[process];
  while (client.servers.size() < static_cast<size_t>(newest)) {
    client.servers.push_back(client.draws.Among(InRotation(client)));
  }
}

void Balancer::EndSession(int process) {
  clients_[process].servers.clear();
  clients_[process].in_use.reset();
}

bool Balancer::Use(int process, ConnectionId connection) {
  const int server = ServerOf(process, connection);
  if (std::exchange(clients_[process].in_use, server) == server) return false;
  context_.Emit({EventKind::kConnected, process, server});
  return true;
}

std::vector<int> Balancer::InRotation(const Client& client) const {
  const ControlPlane& plane = context_.scenario.control_plane;
  const sim::Time last_check = context_.now() - plane.health_check;
  const bool any_passes = std::ranges::max(client.failing_since) > last_check;
  std::vector<int> servers;
  for (int server = 0; server < plane.api_servers; ++server) {
    if (client.failing_since[server] > last_check || !any_passes) {
      servers.push_back(server);
    }
  }
  return servers;
}

int Balancer::ServerOf(int process, ConnectionId connection) const {
  const std::vector<uint8_t>& servers = clients_[process].servers;
  const size_t index = static_cast<size_t>(connection) - 1;
  TENURE_CHECK(index < servers.size());
  return servers[index];
}

bool Balancer::SetConditions(int process, const Conditions& conditions) {
  std::vector<sim::Time>& since = clients_[process].failing_since;
  bool any_began = false;
  for (size_t server = 0; server < since.size(); ++server) {
    const bool failing =
        !conditions.servers.empty() && conditions.servers[server].link.blocked;
    any_began |= failing && since[server] == sim::kEndOfTime;
    since[server] =
        failing ? std::min(since[server], context_.now()) : sim::kEndOfTime;
  }
  return any_began;
}

LinkState Balancer::LinkFor(int process, const Conditions& conditions) const {
  if (conditions.servers.empty()) return conditions.link;
  const std::vector<int> choices = InRotation(clients_[process]);
  const std::optional<int> own = ServerInUse(process);
  if (std::ranges::count(choices, own) > 0) {
    return conditions.servers[*own].link;
  }
  const int worst = std::ranges::max(choices, {}, [&](int server) {
    const LinkState& link = conditions.servers[server].link;
    return std::tuple(link.blocked, link.faulty, link.delay.high);
  });
  return conditions.servers[worst].link;
}

}  // namespace tenure::model
