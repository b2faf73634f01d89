// What every part of a run shares.

#ifndef TENURE_MODEL_WORLD_RUN_CONTEXT_H_
#define TENURE_MODEL_WORLD_RUN_CONTEXT_H_

#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "model/events/event_stream.h"
#include "model/scenario/scenario.h"
#include "model/world/coverage.h"
#include "sim/chooser.h"
#include "sim/event_queue.h"

namespace tenure::model {

// What the queue can hold. The numbers are part of a run's digest.
enum class TaskKind : uint16_t {
  kElectorTimer,
  kAtServer,
  kAtClient,
  kThrottled,
  kWorkTimer,
  kProcessStart,
  kResourceWrite,
  kFaultDue,
  kFaultStart,
  kFaultEnd,
  kCallback,
};

constexpr sim::Task MakeTask(TaskKind kind, int actor, uint32_t index = 0) {
  return {static_cast<uint16_t>(kind), static_cast<uint16_t>(actor), index};
}

// Within one instant: faults end, faults on the network begin, processes start,
// faults on processes begin, and then the rest happens in seeded order.
inline constexpr sim::TieBreak kFaultEndsFirst = sim::TieBreak::Fixed(0);
inline constexpr sim::TieBreak kBeforeStarts = sim::TieBreak::Fixed(1);
inline constexpr sim::TieBreak kStarts = sim::TieBreak::Fixed(2);
inline constexpr sim::TieBreak kAfterStarts = sim::TieBreak::Fixed(3);

struct RunContext {
  RunContext(const Scenario& of_run, uint64_t seed)
      : scenario(of_run), chooser(seed) {
    ties.reserve(scenario.candidates.size());
    for (const Candidate& candidate : scenario.candidates) {
      ties.push_back(sim::TieBreak::Salted(
          sim::Stream(&chooser, candidate.name, "order").Bits()));
    }
  }

  sim::Time now() const { return queue.now(); }

  void Emit(Event&& event) const {
    event.at = now();
    events.Emit(event);
  }

  // For what is too rare to need a kind of task. It cannot be cancelled.
  void After(Duration delay, std::function<void()> action) {
    if (free_callbacks.empty()) {
      free_callbacks.push_back(callbacks.size());
      callbacks.emplace_back();
    }
    const uint32_t slot = free_callbacks.back();
    free_callbacks.pop_back();
    callbacks[slot] = std::move(action);
    queue.Push(now() + delay, kAfterStarts,
               MakeTask(TaskKind::kCallback, 0, slot));
  }
  void RunCallback(uint32_t slot) {
    const std::function<void()> action = std::move(callbacks[slot]);
    free_callbacks.push_back(slot);
    action();
  }

  // Two runs with one digest did the same things in the same order.
  void Digest(uint64_t bits) {
    digest = (digest ^ bits) * 0x9e3779b97f4a7c15 + (digest >> 40);
  }

  const Scenario& scenario;
  sim::SeededChooser chooser;
  sim::EventQueue queue;
  EventStream events;
  // By candidate.
  std::vector<sim::TieBreak> ties;
  Coverage coverage;
  uint64_t digest = 0;
  std::vector<std::function<void()>> callbacks;
  std::vector<uint32_t> free_callbacks;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_WORLD_RUN_CONTEXT_H_
