// Finds the scenario whose replay agrees best with an incident's lines.

#ifndef TENURE_MODEL_EVIDENCE_FIT_H_
#define TENURE_MODEL_EVIDENCE_FIT_H_

#include <algorithm>
#include <cstdint>
#include <optional>

#include "model/evidence/incident.h"
#include "model/format/scenario_file.h"

namespace tenure::evidence {

// Of how many runs of the scenario.
struct Odds {
  uint64_t runs = 0;
  uint64_t two_leaders = 0;
  uint64_t stuck_follower = 0;
  Duration longest_overlap{0};
};

struct Fit {
  Incident incident;
  // With the seed that agrees best, and an expectation that it meets.
  model::TestCase test_case;
  Measures measures;
  // Absent unless the logs show the fault, and the replay agrees with them.
  std::optional<Odds> odds;

  bool agrees() const {
    return !measures.comparisons.empty() &&
           std::ranges::all_of(measures.comparisons, &Comparison::agrees);
  }
};

// Absent if the logs show nothing to replay, or no model takes their settings.
std::optional<Fit> FitScenario(const Evidence& evidence,
                               const Diagnosis& diagnosis, uint64_t runs);

}  // namespace tenure::evidence

#endif  // TENURE_MODEL_EVIDENCE_FIT_H_
