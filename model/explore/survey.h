// A search that does not stop at its first finding.

#ifndef TENURE_MODEL_EXPLORE_SURVEY_H_
#define TENURE_MODEL_EXPLORE_SURVEY_H_

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "model/explore/search.h"

namespace tenure::model {

// One way in which a fleet fails: a kind of violation, and the kinds of fault
// that it needs.
struct FailureMode {
  // With only the faults that it needs.
  Finding example;
  uint64_t seeds = 0;
};

struct Survey {
  // It has no finding.
  SearchResult counts;
  // How many seeds had any violation that is hunted, each kind, and a lost
  // term.
  uint64_t failing = 0;
  std::array<uint64_t, kViolationKinds.size()> with_kind{};
  uint64_t with_loss = 0;
  Duration max_overlap{0};
  std::vector<FailureMode> modes;
};

// Plays the same schedules as Search. With `find_modes` it takes faults out of
// each that fails, until none can go, and groups the seeds by what is left.
// Unless it is stopped, the result does not depend on the number of jobs.
Survey SurveyFleet(const Runner& runner, const Scenario& fleet,
                   const SearchOptions& options, bool find_modes,
                   const KeepGoing& keep_going = nullptr);

// Sorted, and each once.
std::vector<std::string> FaultKindsOf(const Scenario& scenario);

// Lower is more plausible: fewer faults, of more everyday kinds, and with less
// need to strike at one exact moment.
int Implausibility(const Scenario& scenario);

}  // namespace tenure::model

#endif  // TENURE_MODEL_EXPLORE_SURVEY_H_
