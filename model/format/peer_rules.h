// What the programs of a scenario with services or peers must have. An
// expectation or --set can change them, so these are checked on each fleet.

#ifndef TENURE_MODEL_FORMAT_PEER_RULES_H_
#define TENURE_MODEL_FORMAT_PEER_RULES_H_

#include <optional>
#include <string>

#include "model/scenario/scenario.h"

namespace tenure::model {

struct Breach {
  // Of the candidate or the service.
  int line = 0;
  std::string cause;
};

std::optional<Breach> FindBreach(const Scenario& scenario);

}  // namespace tenure::model

#endif  // TENURE_MODEL_FORMAT_PEER_RULES_H_
