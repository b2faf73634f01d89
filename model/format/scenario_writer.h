#ifndef TENURE_MODEL_FORMAT_SCENARIO_WRITER_H_
#define TENURE_MODEL_FORMAT_SCENARIO_WRITER_H_

#include <string>

#include "model/format/scenario_file.h"
#include "model/scenario/scenario.h"

namespace tenure::model {

// It leaves out what is default, and CompileScenario gives the scenario back.
schema::Scenario ToMessage(const Scenario& scenario,
                           const Expectation& expectation);

// The same, as a file.
std::string WriteScenario(const Scenario& scenario,
                          const Expectation& expectation);

// A fault's kind and parameters, such as `delay { reply: "3s" }` or `crash`.
std::string WriteFaultKind(const Scenario& scenario, const Fault& fault);

}  // namespace tenure::model

#endif  // TENURE_MODEL_FORMAT_SCENARIO_WRITER_H_
