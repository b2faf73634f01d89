// Draws the schedules on which a library is compared with its model.

#ifndef TENURE_TESTS_LIBRARIES_COMPARE_SCHEDULE_H_
#define TENURE_TESTS_LIBRARIES_COMPARE_SCHEDULE_H_

#include <cstdint>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "model/faults/fault_kind.h"
#include "model/scenario/scenario.h"

namespace tenure::model {

struct Schedule {
  // A scenario file, whose seed is the schedule's number.
  std::string text;
  Scenario scenario;
};

// A fleet of `elector` with drawn settings, and the faults that a search draws
// for it from every kind that a real program can meet. No time in it is a
// range, so only the elector's own jitter and ties differ between seeds.
// `fixed` holds candidate fields that are not drawn, as a file writes them.
absl::StatusOr<Schedule> DrawSchedule(const std::string& elector,
                                      const std::string& fixed,
                                      uint64_t number);

// The same schedule, with nothing changed but the elector.
absl::StatusOr<Scenario> WithElector(Scenario scenario,
                                     const std::string& elector);

// The kinds that an elector itself meets. The later ones, on pods and servers,
// reach it as stops, crashes, pauses and refusals.
std::span<const FaultKind> ComparedKinds();

}  // namespace tenure::model

#endif  // TENURE_TESTS_LIBRARIES_COMPARE_SCHEDULE_H_
