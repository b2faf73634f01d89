// What one run shows to an observer outside the processes.

#ifndef TENURE_TESTS_LIBRARIES_COMPARE_OBSERVATION_H_
#define TENURE_TESTS_LIBRARIES_COMPARE_OBSERVATION_H_

#include <cstdint>
#include <iosfwd>
#include <string>

#include "absl/status/statusor.h"
#include "model/runner/runner.h"

namespace tenure::model {

struct Observation {
  // One bit for each ViolationKind.
  uint32_t violations = 0;
  int terms = 0;
  int losses = 0;
  int restarts = 0;
  int holder_changes = 0;
  // In seconds.
  double max_overlap = 0;
  double max_leaderless = 0;
  // On the Lease.
  uint64_t requests = 0;
};

// Plays the scenario. A model is judged by no more than a program would show:
// when its work starts and stops, but not why, nor which term's work it is.
absl::StatusOr<Observation> Observe(const Runner& runner,
                                    const Scenario& scenario, uint64_t seed);

// For people.
std::string Describe(const Observation& observation);

// For a file of recorded outcomes.
std::ostream& operator<<(std::ostream& out, const Observation& observation);
std::istream& operator>>(std::istream& in, Observation& observation);

}  // namespace tenure::model

#endif  // TENURE_TESTS_LIBRARIES_COMPARE_OBSERVATION_H_
