// Starts and ends a scenario's faults, and says what becomes of each request.
// It knows processes by index, and never which elector they run.

#ifndef TENURE_MODEL_WORLD_FAULT_ENGINE_H_
#define TENURE_MODEL_WORLD_FAULT_ENGINE_H_

#include <cstdint>
#include <span>
#include <vector>

#include "lib/protocol.h"
#include "model/scenario/fault.h"
#include "model/world/stage.h"
#include "sim/chooser.h"

namespace tenure::model {

inline constexpr int kNoFault = -1;

// What the faults do to one request or watch event.
struct Fate {
  Duration request_delay{0};
  Duration reply_delay{0};
  Duration lag{0};
  // Indices of faults.
  int16_t held_by = kNoFault;
  int16_t rejected_by = kNoFault;
  bool drop_reply = false;
  bool conflict = false;
  bool touched = false;
};

// The world, as faults see it.
class FaultTarget {
 public:
  virtual ~FaultTarget() = default;

  virtual bool Acts(int process) const = 0;
  // Returns whether the fault has had an effect already.
  virtual bool Strike(int fault, std::span<const int> processes) = 0;
  virtual void Lift(int fault, std::span<const int> processes) = 0;
  // FaultEngine::Impairs may have changed. Service returns only after `wait`.
  virtual void OnServiceChanged(int process, Duration wait) = 0;
};

class FaultEngine {
 public:
  FaultEngine(Stage& stage, FaultTarget& target);

  void OnEvent(EventKind kind, int fault, uint32_t round);

  void Announce(Happening happening, int process) {
    if (awaited_ >> static_cast<int>(happening) & 1) [[unlikely]] {
      Trigger(happening, process);
    }
  }

  Fate Judge(int process, Verb verb) {
    if (active_[process].empty()) [[likely]] {
      return {};
    }
    return Apply(process, verb, true);
  }

  // Faults with a `count` pass over the events of a watch.
  Fate JudgeWatchEvent(int process) {
    if (active_[process].empty()) [[likely]] {
      return {};
    }
    return Apply(process, Verb::kWatch, false);
  }

  // Whether a fresh read or write would fail or be slow.
  bool Impairs(int process) const;
  // Whether its reads or its writes all fail, or outlast its renew deadline.
  bool CutsOff(int process) const;
  // A measure of the work done so far, which the limit on a run counts.
  uint64_t steps() const { return steps_; }
  bool struck(int fault) const { return states_[fault].struck; }

 private:
  enum class Phase : uint8_t { kIdle, kArmed, kAwaitingLeader, kActive };

  struct State {
    sim::Stream draws;
    Phase phase = Phase::kIdle;
    bool struck = false;
    // Occurrences of the event that it is waiting for.
    int seen = 0;
    // Counts its starts, so that a repeat ignores the previous round's end.
    uint32_t round = 0;
    std::vector<int> targets;
  };

  struct Active {
    int fault;
    // Requests still to affect; negative for no limit.
    int remaining;
  };

  void Schedule(EventKind kind, int fault, sim::Time at);
  void Trigger(Happening happening, int process);
  void Start(int fault);
  void End(int fault);
  bool ChooseTargets(const Fault& fault, std::vector<int>& targets) const;
  Fate Apply(int process, Verb verb, bool counts);

  Stage& stage_;
  FaultTarget& target_;
  const std::vector<Fault>& faults_;
  std::vector<State> states_;
  // By process: the faults on its requests, in file order.
  std::vector<std::vector<Active>> active_;
  // A bit for each Happening that some fault may wait for.
  uint32_t awaited_ = 0;
  uint64_t steps_ = 0;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_WORLD_FAULT_ENGINE_H_
