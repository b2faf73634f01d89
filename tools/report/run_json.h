#ifndef TENURE_TOOLS_REPORT_RUN_JSON_H_
#define TENURE_TOOLS_REPORT_RUN_JSON_H_

#include "tools/report/json.h"
#include "tools/report/run_result.h"

namespace tenure::report {

// One line of `tenure run --json`.
Json RunJson(const RunResult& run);

}  // namespace tenure::report

#endif  // TENURE_TOOLS_REPORT_RUN_JSON_H_
