#ifndef TENURE_MODEL_FAULTS_INJECTOR_H_
#define TENURE_MODEL_FAULTS_INJECTOR_H_

#include <cstdint>
#include <vector>

#include "model/events/event_stream.h"
#include "model/events/holder_changes.h"
#include "model/faults/fault_kind.h"
#include "model/faults/targets.h"

namespace tenure::model {

// Starts and ends a scenario's faults, at their times or on their events, and
// keeps each process's Conditions in step with the faults that are active. It
// knows no kind of fault, and never which elector a process runs.
class Injector final : public Listener, public Interceptor {
 public:
  // Its listening may emit events, so it must be the last to subscribe.
  Injector(World& world, ApiServer& server, Controllers& controllers);

  // How much of the store's history the faults need.
  static Duration Lookback(const Scenario& scenario);

  void OnTask(TaskKind kind, int fault, uint32_t round);
  void On(const Event& event) override;
  Treatment Intercept(int process, int server, Verb verb,
                      bool is_watch_event) override;

  // A measure of the work done so far, which the limit on a run counts.
  uint64_t steps() const { return steps_; }
  std::vector<int> IneffectiveFaults() const;

 private:
  enum class Phase : uint8_t { kIdle, kArmed, kAwaitingLeader, kActive };

  struct State {
    sim::Stream draws;
    Phase phase = Phase::kIdle;
    bool had_effect = false;
    // Occurrences of the event that it is waiting for.
    int seen = 0;
    // Counts its starts, so that a repeat ignores the previous round's end.
    uint32_t round = 0;
    // The processes on which it may be active.
    std::vector<int> targets;
    int server = kAnyServer;
    std::vector<int> far_ends;
    // How many of Fault::arrivals have come.
    size_t arrived = 0;
  };

  void Schedule(TaskKind kind, int fault, sim::Time at);
  void OnTrigger(TriggerEvent trigger, int process);
  void ScheduleArrival(int fault, sim::Time from);
  void Start(int fault);
  void Repeat(int fault);
  void Redraw(int fault, uint32_t round);
  void Inject(int fault, const std::vector<int>& targets);
  ActiveFault& Activate(int fault, int process);
  void End(int fault);
  void UpdateConditions(int process);

  World& world_;
  RunContext& context_;
  ApiServer& server_;
  Controllers& controllers_;
  Targets targets_;
  const std::vector<Fault>& faults_;
  std::vector<State> states_;
  // By process. Faults on requests are in file order among themselves, and the
  // others in the order in which they started.
  std::vector<std::vector<ActiveFault>> active_;
  HolderChanges holder_changes_;
  uint64_t steps_ = 0;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_FAULTS_INJECTOR_H_
