// Failover distributions as pictures, all electors on one scale.

#ifndef TENURE_TOOLS_REPORT_CHARTS_H_
#define TENURE_TOOLS_REPORT_CHARTS_H_

#include <string>
#include <vector>

#include "tools/report/columns.h"

namespace tenure::report {

std::string TerminalHistogram(const std::vector<Column>& columns);
std::string SvgHistogram(const std::string& heading,
                         const std::vector<Column>& columns);

}  // namespace tenure::report

#endif  // TENURE_TOOLS_REPORT_CHARTS_H_
