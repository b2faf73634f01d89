#ifndef TENURE_TOOLS_CLI_SILENT_PROGRAMS_H_
#define TENURE_TOOLS_CLI_SILENT_PROGRAMS_H_

#include <string>

#include "tools/report/run_result.h"

namespace tenure::cli {

// Of a program that never asks for the Lease, holds it and does not say so, or
// exits with no fault to explain it. The run must have its log.
void WarnOfSilentPrograms(const std::string& path,
                          const report::RunResult& run);

}  // namespace tenure::cli

#endif  // TENURE_TOOLS_CLI_SILENT_PROGRAMS_H_
