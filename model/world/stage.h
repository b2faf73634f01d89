// What every part of the world shares.

#ifndef TENURE_MODEL_WORLD_STAGE_H_
#define TENURE_MODEL_WORLD_STAGE_H_

#include <cstdint>
#include <vector>

#include "model/checks/history.h"
#include "model/scenario/scenario.h"
#include "model/world/coverage.h"
#include "model/world/trace.h"
#include "sim/chooser.h"
#include "sim/event_queue.h"

namespace tenure::model {

enum class EventKind : uint16_t {
  kElectorTimer,
  kAtServer,
  kAtClient,
  kThrottled,
  kProcessTimer,
  kProcessStart,
  kResourceWrite,
  kFaultDue,
  kFaultStart,
  kFaultEnd,
};

constexpr sim::Event MakeEvent(EventKind kind, int actor, uint32_t index = 0) {
  return {static_cast<uint16_t>(kind), static_cast<uint16_t>(actor), index};
}

// Within one instant: faults end, faults on the network begin, processes start,
// faults on processes strike, and then the rest happens in seeded order.
inline constexpr sim::TieBreak kFaultEndsFirst = sim::TieBreak::Fixed(0);
inline constexpr sim::TieBreak kBeforeStarts = sim::TieBreak::Fixed(1);
inline constexpr sim::TieBreak kStarts = sim::TieBreak::Fixed(2);
inline constexpr sim::TieBreak kAfterStarts = sim::TieBreak::Fixed(3);

struct Stage {
  Stage(const Scenario& played, sim::Chooser& source, Trace* recording)
      : scenario(played), chooser(source), trace(recording) {
    ties.reserve(played.candidates.size());
    for (const Candidate& candidate : played.candidates) {
      ties.push_back(sim::TieBreak::Salted(
          sim::Stream(&source, candidate.name, "order").Bits()));
    }
  }

  sim::Time now() const { return queue.now(); }

  // The event loop tests `trace` itself, so as not to build the entry.
  void Record(TraceEntry entry) {
    if (trace == nullptr || (trace->thinned() && IsDetail(entry.kind))) return;
    trace->truncated = trace->entries.size() == Trace::kMostEntries;
    entry.at = now();
    if (!trace->truncated) trace->entries.push_back(entry);
  }

  void Digest(uint64_t bits) {
    history.digest =
        (history.digest ^ bits) * 0x9e3779b97f4a7c15 + (history.digest >> 40);
  }

  const Scenario& scenario;
  sim::Chooser& chooser;
  Trace* const trace;
  sim::EventQueue queue;
  // By candidate.
  std::vector<sim::TieBreak> ties;
  History history;
  Coverage coverage;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_WORLD_STAGE_H_
