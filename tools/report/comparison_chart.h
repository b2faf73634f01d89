#ifndef TENURE_TOOLS_REPORT_COMPARISON_CHART_H_
#define TENURE_TOOLS_REPORT_COMPARISON_CHART_H_

#include <string>
#include <vector>

#include "tools/report/columns.h"

namespace tenure::report {

// Failover in several scenarios, on one scale: a row for each fleet, and a
// panel for each first fault. Every scenario must have a fault.
std::string SvgComparison(const std::vector<Column>& columns);

}  // namespace tenure::report

#endif  // TENURE_TOOLS_REPORT_COMPARISON_CHART_H_
