// Finds the fields of a file that are accepted, but have no effect.

#ifndef TENURE_MODEL_FORMAT_WARNINGS_H_
#define TENURE_MODEL_FORMAT_WARNINGS_H_

#include <string>
#include <vector>

#include "model/scenario/field.h"
#include "model/scenario/scenario.h"

namespace tenure::model {

// The `with` messages of one expectation.
using Overrides = std::vector<Field<schema::Candidate>>;

// One line each. `used` is the scenario of `root` with its candidates
// prepared, after the `overrides` of an expectation.
std::vector<std::string> Warnings(const Field<schema::Scenario>& root,
                                  const Overrides& overrides,
                                  const Scenario& written,
                                  const Scenario& used);

}  // namespace tenure::model

#endif  // TENURE_MODEL_FORMAT_WARNINGS_H_
