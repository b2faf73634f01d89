// A benchmark's figures as a table, as JSON and as CSV.

#ifndef TENURE_TOOLS_BENCH_COLUMNS_H_
#define TENURE_TOOLS_BENCH_COLUMNS_H_

#include <string>
#include <vector>

#include "model/format/scenario_file.h"
#include "model/measure/failover.h"
#include "tools/report/json.h"

namespace tenure::cli {

struct Column {
  // Tells it from the others.
  std::string title;
  model::Play play;
  model::FailoverReport report;
};

std::string AsTable(const std::vector<Column>& columns);
report::Json AsJson(const Column& column);
std::string CsvHeader();
std::string AsCsv(const Column& column);

}  // namespace tenure::cli

#endif  // TENURE_TOOLS_BENCH_COLUMNS_H_
