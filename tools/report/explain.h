#ifndef TENURE_TOOLS_REPORT_EXPLAIN_H_
#define TENURE_TOOLS_REPORT_EXPLAIN_H_

#include <string>

#include "tools/report/played.h"

namespace tenure::report {

// What happened, in one sentence.
std::string Headline(const Played& played, const model::Violation& violation);

// Why: the last renewal, when each side took the lease to end, and the faults
// in play. Needs the trace.
std::string Explain(const Played& played, const model::Violation& violation);

}  // namespace tenure::report

#endif  // TENURE_TOOLS_REPORT_EXPLAIN_H_
