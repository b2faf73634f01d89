// Finds the fields of a file that are accepted, but have no effect.

#ifndef TENURE_MODEL_FORMAT_WARNINGS_H_
#define TENURE_MODEL_FORMAT_WARNINGS_H_

#include <string>
#include <vector>

#include "model/format/text_parser.h"
#include "model/scenario/scenario.h"

namespace tenure::model {

// One line each. `played` is the scenario of `root` with its candidates
// prepared, after the `overrides` of an expectation.
std::vector<std::string> Warnings(const Node& root,
                                  const std::vector<Node>& overrides,
                                  const Scenario& written,
                                  const Scenario& played);

}  // namespace tenure::model

#endif  // TENURE_MODEL_FORMAT_WARNINGS_H_
