// Yearly figures as a table, as JSON and as a chart.

#ifndef TENURE_TOOLS_REPORT_YEARLY_H_
#define TENURE_TOOLS_REPORT_YEARLY_H_

#include <string>
#include <vector>

#include "model/explore/yearly.h"
#include "model/format/scenario_file.h"
#include "tools/report/json.h"

namespace tenure::report {

struct YearlyColumn {
  std::string title;
  model::TestCase test_case;
  model::YearlyReport report;
};

std::string YearlyTable(const std::vector<YearlyColumn>& columns);
Json YearlyJson(const YearlyColumn& column);
std::string YearlySvg(const std::vector<YearlyColumn>& columns);

}  // namespace tenure::report

#endif  // TENURE_TOOLS_REPORT_YEARLY_H_
