// Carries a run from a worker process to its parent.

#ifndef TENURE_MODEL_RUNNER_RUN_RECORD_H_
#define TENURE_MODEL_RUNNER_RUN_RECORD_H_

#include <string>
#include <vector>

#include "model/runner/runner.h"

namespace tenure::model {

// The outcome's history and verdict do not travel: the parent judges the
// events.
std::string EncodeRun(const Outcome& outcome, const std::vector<Event>& events);

// The bytes must come from EncodeRun, in this same program.
Outcome DecodeRun(const std::string& bytes, EventLog& log);

}  // namespace tenure::model

#endif  // TENURE_MODEL_RUNNER_RUN_RECORD_H_
