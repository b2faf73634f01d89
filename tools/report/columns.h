// A benchmark's figures as a table, as JSON and as CSV.

#ifndef TENURE_TOOLS_REPORT_COLUMNS_H_
#define TENURE_TOOLS_REPORT_COLUMNS_H_

#include <string>
#include <vector>

#include "model/explore/failover.h"
#include "model/format/scenario_file.h"
#include "tools/report/json.h"

namespace tenure::report {

struct Column {
  // Tells it from the others.
  std::string title;
  model::TestCase test_case;
  model::FailoverReport report;
  bool programs = false;
  // Of real programs: whether the first seed did the same twice.
  bool deterministic = true;
};

std::string AsTable(const std::vector<Column>& columns);
Json AsJson(const Column& column);
std::string CsvHeader();
std::string AsCsv(const Column& column);

}  // namespace tenure::report

#endif  // TENURE_TOOLS_REPORT_COLUMNS_H_
