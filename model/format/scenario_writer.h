#ifndef TENURE_MODEL_FORMAT_SCENARIO_WRITER_H_
#define TENURE_MODEL_FORMAT_SCENARIO_WRITER_H_

#include <string>

#include "model/checks/expectation.h"
#include "model/scenario/scenario.h"

namespace tenure::model {

// A scenario file that ParseScenario reads back, leaving out what is default.
std::string WriteScenario(const Scenario& scenario,
                          const Expectation& expectation);

// A fault's kind and parameters, such as `delay { reply: "3s" }`.
std::string WriteFaultKind(const Scenario& scenario, const Fault& fault);

}  // namespace tenure::model

#endif  // TENURE_MODEL_FORMAT_SCENARIO_WRITER_H_
