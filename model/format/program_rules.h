// What the programs of candidates and services must have. An expectation or
// --set can change them, so these rules are checked on each fleet.

#ifndef TENURE_MODEL_FORMAT_PROGRAM_RULES_H_
#define TENURE_MODEL_FORMAT_PROGRAM_RULES_H_

#include <optional>
#include <string>

#include "model/scenario/scenario.h"

namespace tenure::model {

struct ProgramError {
  // Of the candidate or the service.
  int line = 0;
  std::string cause;
};

std::optional<ProgramError> FindProgramError(const Scenario& scenario);

}  // namespace tenure::model

#endif  // TENURE_MODEL_FORMAT_PROGRAM_RULES_H_
