// A run, as the reports see it.

#ifndef TENURE_TOOLS_REPORT_PLAYED_H_
#define TENURE_TOOLS_REPORT_PLAYED_H_

#include <cstdint>
#include <string>
#include <vector>

#include "model/format/scenario_file.h"
#include "model/world/trace.h"
#include "model/world/world.h"

namespace tenure::report {

struct Played {
  // Outlives this.
  const model::Play* play = nullptr;
  uint64_t seed = 0;
  model::Outcome outcome;
  // Empty unless it was asked for.
  model::Trace trace;
  std::vector<std::string> mismatches;
  // Real programs ran, in real time.
  bool live = false;

  const model::Scenario& scenario() const { return play->scenario; }
  bool ok() const { return mismatches.empty(); }
  void Judge() {
    mismatches = Mismatches(play->expectation, scenario(), outcome.history,
                            outcome.verdict, outcome.unstruck);
  }
};

inline Played PlayOnce(const model::Play& play, uint64_t seed, bool traced) {
  Played played{.play = &play, .seed = seed};
  played.outcome =
      Simulate(play.scenario, seed, traced ? &played.trace : nullptr);
  played.Judge();
  return played;
}

}  // namespace tenure::report

#endif  // TENURE_TOOLS_REPORT_PLAYED_H_
