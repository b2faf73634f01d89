// Draws fault schedules for a fleet.

#ifndef TENURE_MODEL_EXPLORE_SCHEDULE_H_
#define TENURE_MODEL_EXPLORE_SCHEDULE_H_

#include <cstdint>
#include <vector>

#include "model/explore/options.h"
#include "model/scenario/scenario.h"
#include "sim/chooser.h"

namespace tenure::model {

// The fleet with the promises checked, and with time after `heal` in which a
// leader must return.
Scenario PrepareForSearch(const Scenario& fleet);

class ScheduleDrawer {
 public:
  ScheduleDrawer(const Scenario& fleet, const SearchOptions& options);

  // Valid until the next call. Candidates that sit this seed out never start.
  const Scenario& Draw(uint64_t seed);

 private:
  // Takes the fleet on which the next faults are drawn.
  void SetFleet(const Scenario& fleet);
  void ChooseCandidates(sim::Stream& draws);
  Fault DrawFault(sim::Stream& draws, const FaultKind& kind,
                  const Fault* previous);
  void DrawTiming(sim::Stream& draws, const ElectorSettings& timings,
                  Fault& fault) const;
  void DrawLinks(sim::Stream& draws, Fault& fault) const;
  // A duration near one at which something is decided, or else any.
  Duration DrawDuration(sim::Stream& draws,
                        const ElectorSettings& timings) const;

  const Scenario fleet_;
  const SearchOptions options_;
  Scenario base_;
  std::vector<const FaultKind*> kinds_;
  Duration max_length_{0};
  Scenario drawn_;
  std::vector<const FaultKind*> enabled_;
  std::vector<int> present_;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_EXPLORE_SCHEDULE_H_
