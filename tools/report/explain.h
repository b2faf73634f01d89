#ifndef TENURE_TOOLS_REPORT_EXPLAIN_H_
#define TENURE_TOOLS_REPORT_EXPLAIN_H_

#include <string>

#include "tools/report/run_result.h"

namespace tenure::report {

// Why a violation came about: the last renewal, when each side took the lease
// to end, and the faults in play. Needs the log.
std::string Explain(const RunResult& run, const model::Violation& violation);

}  // namespace tenure::report

#endif  // TENURE_TOOLS_REPORT_EXPLAIN_H_
