// The program that a candidate runs as when the scenario names none.

#ifndef TENURE_MODEL_HOSTS_STOCK_PROGRAM_H_
#define TENURE_MODEL_HOSTS_STOCK_PROGRAM_H_

#include <string>

#include "absl/status/statusor.h"
#include "model/scenario/scenario.h"

namespace tenure::model {

// The one that StockProgramName names, or else `tenure exec`.
absl::StatusOr<Program> StockProgram(const Candidate& candidate);

// The path of a command's first word.
absl::StatusOr<std::string> FindProgram(const std::string& name);

}  // namespace tenure::model

#endif  // TENURE_MODEL_HOSTS_STOCK_PROGRAM_H_
