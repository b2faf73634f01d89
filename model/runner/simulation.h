#ifndef TENURE_MODEL_RUNNER_SIMULATION_H_
#define TENURE_MODEL_RUNNER_SIMULATION_H_

#include <cstdint>

#include "model/checks/judge.h"
#include "model/faults/injector.h"
#include "model/kubernetes/api_server.h"
#include "model/kubernetes/controllers.h"
#include "model/runner/runner.h"
#include "model/world/world.h"

namespace tenure::model {

// One run: a world, with its server, faults and checks plugged in. It runs in
// virtual time when told to run to the end, and in real time when told to keep
// up with a real clock.
class Simulation {
 public:
  // `log` may be null. The arguments must outlive it.
  Simulation(const Scenario& scenario, uint64_t seed, EventLog* log,
             uint64_t max_events = kMaxEvents);

  // Call one of these first.
  void AddHosts(const HostFactory& make_host);
  void AddModels();

  // Runs every task up to and including `limit`.
  void RunUntil(sim::Time limit);
  Outcome Finish() &&;

  bool too_big() const { return too_big_; }
  World& world() { return world_; }
  ApiServer& server() { return server_; }

 private:
  void RunTask(sim::Task task);
  bool IsTooBig() const;

  World world_;
  ApiServer server_;
  Controllers controllers_;
  Judge judge_;
  std::optional<Injector> injector_;
  // By candidate. It saves the event loop a step on the way to each.
  std::vector<Host*> hosts_;
  const uint64_t max_events_;
  uint64_t events_ = 0;
  // What faults have cost besides, in events.
  uint64_t fault_cost_ = 0;
  bool too_big_ = false;
};

// Plays each candidate's `elector`, in virtual time.
const Runner& ModelRunner();

inline Outcome Simulate(const Scenario& scenario, uint64_t seed,
                        EventLog* log = nullptr) {
  return ModelRunner().Run(scenario, seed, log);
}

}  // namespace tenure::model

#endif  // TENURE_MODEL_RUNNER_SIMULATION_H_
