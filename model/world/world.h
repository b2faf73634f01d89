// One run of one scenario.

#ifndef TENURE_MODEL_WORLD_WORLD_H_
#define TENURE_MODEL_WORLD_WORLD_H_

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "model/checks/checks.h"
#include "model/checks/history.h"
#include "model/scenario/scenario.h"
#include "model/world/coverage.h"
#include "model/world/fault_engine.h"
#include "model/world/guarded_work.h"
#include "model/world/network.h"
#include "model/world/observer.h"
#include "model/world/process.h"
#include "model/world/stage.h"
#include "model/world/trace.h"
#include "sim/chooser.h"

namespace tenure::model {

struct Outcome {
  History history;
  Verdict verdict;
  Coverage coverage;
  // Faults that had no effect, optional or not.
  std::vector<int> unstruck;
  bool any_struck = false;
  // It passed a limit on its size and ended early, at history.end.
  bool too_big = false;
};

// Runs in virtual time when told to run to the end, and in real time when told
// to keep up with a real clock.
class World final : private FaultTarget {
 public:
  // `trace` may be null. The arguments must outlive the world.
  World(const Scenario& scenario, sim::Chooser& chooser, Trace* trace,
        uint64_t most_events = kMostEvents);

  // Handles every event up to and including `limit`.
  void RunUntil(sim::Time limit);
  Outcome Finish() &&;

  sim::Time NextEventTime() const { return stage_.queue.NextTime(); }
  bool too_big() const { return too_big_; }
  Network& network() { return network_; }
  const Process& process(int index) const { return *processes_[index]; }

 private:
  void HandleRareEvent(sim::Event event);
  bool IsTooBig() const;

  bool Acts(int process) const override { return observer_.Acts(process); }
  bool Strike(int fault, std::span<const int> processes) override;
  void Lift(int fault, std::span<const int> processes) override;
  void OnServiceChanged(int process, Duration wait) override;

  Stage stage_;
  FaultEngine faults_;
  Observer observer_;
  Network network_;
  GuardedResource resource_;
  std::vector<std::unique_ptr<Process>> processes_;
  const uint64_t most_events_;
  uint64_t fault_steps_ = 0;
  bool too_big_ = false;
};

Outcome Simulate(const Scenario& scenario, uint64_t seed,
                 Trace* trace = nullptr);

}  // namespace tenure::model

#endif  // TENURE_MODEL_WORLD_WORLD_H_
