// Draws fault schedules for a fleet.

#ifndef TENURE_MODEL_SEARCH_SCHEDULE_H_
#define TENURE_MODEL_SEARCH_SCHEDULE_H_

#include <cstdint>
#include <vector>

#include "model/scenario/scenario.h"
#include "model/search/options.h"
#include "sim/chooser.h"

namespace tenure::model {

// The fleet with the promises checked, and with time after `heal` in which a
// leader must return.
Scenario SearchStage(const Scenario& fleet);

// The most that one clock may stray from true, if no two may differ by more
// than the fleet allows.
int64_t ClockLeewayPpm(const Scenario& fleet);

class ScheduleDrawer {
 public:
  ScheduleDrawer(const Scenario& fleet, const SearchOptions& options);

  // Valid until the next call. Candidates that sit this seed out never start.
  const Scenario& Draw(uint64_t seed);

 private:
  void ChooseCandidates(sim::Stream& draws);
  Fault DrawFault(sim::Stream& draws, FaultKind kind, const Fault* previous);
  void DrawTiming(sim::Stream& draws, const ElectorSettings& timings,
                  Fault& fault) const;
  void DrawParameters(sim::Stream& draws, const ElectorSettings& timings,
                      Fault& fault) const;
  // A duration near one at which something is decided, or else any.
  Duration Telling(sim::Stream& draws, const ElectorSettings& timings) const;

  const Scenario stage_;
  const std::vector<FaultKind> kinds_;
  const int max_faults_;
  const int64_t leeway_ppm_;
  Duration max_length_{0};
  Scenario drawn_;
  std::vector<FaultKind> enabled_;
  std::vector<int> present_;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_SEARCH_SCHEDULE_H_
