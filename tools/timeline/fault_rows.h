#ifndef TENURE_TOOLS_TIMELINE_FAULT_ROWS_H_
#define TENURE_TOOLS_TIMELINE_FAULT_ROWS_H_

#include <map>
#include <vector>

#include "tools/report/run_result.h"
#include "tools/timeline/panel.h"

namespace tenure::timeline {

// A row for each kind of fault that started. Also shades the rows of the
// processes that each one hit, which `processes` holds by index. Needs the log.
std::vector<Row> FaultRows(const report::RunResult& run, sim::Time end,
                           std::map<int, Row>& processes);

}  // namespace tenure::timeline

#endif  // TENURE_TOOLS_TIMELINE_FAULT_ROWS_H_
