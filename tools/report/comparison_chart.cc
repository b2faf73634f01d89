#include "tools/report/comparison_chart.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "tools/report/bar_chart.h"
#include "tools/report/policy.h"
#include "tools/report/unchecked.h"
#include "tools/report/words.h"

namespace tenure::report {
namespace {

std::string RowTitle(const Column& column) {
  const model::Scenario& scenario = column.test_case.scenario;
  if (column.programs && !HasModel(scenario.candidates.front())) {
    return column.title;
  }
  return absl::StrCat(column.title, ", ", PolicyOf(scenario).timings);
}

Bar BarOf(const model::FailoverReport& report) {
  if (report.failover.empty()) return {.label = "no successor"};
  const double median = sim::Seconds(report.failover.Percentile(50));
  return {median, absl::StrFormat("%.1fs", median),
          sim::Seconds(report.failover.min()),
          sim::Seconds(report.failover.max())};
}

// What the bar alone would hide.
std::string Caveats(const Column& column, const std::string& where) {
  const model::FailoverReport& report = column.report;
  std::string text;
  for (const auto& [runs, what] :
       {std::pair(report.runs_with_overlap, "two leaders at once"),
        {report.runs_without_successor, "no successor"},
        {report.runs_with_ineffective_fault,
         "a fault that never took effect"}}) {
    if (runs == 0) continue;
    text += Wrap(absl::StrCat(where, ": ", what, " in ", runs, " of ",
                              report.runs, " runs."),
                 "");
  }
  return text + Wrap(ChangedText(column.test_case), "");
}

}  // namespace

std::string SvgComparison(const std::vector<Column>& columns) {
  std::vector<std::string> rows;
  std::vector<BarPanel> panels;
  std::string notes = absl::StrCat(
      "The bar and its number are the median of ", columns.front().report.runs,
      " runs. The line goes from the fastest to the slowest.\n");
  double longest = 0;
  for (const Column& column : columns) {
    const model::Scenario& scenario = column.test_case.scenario;
    const std::string fault = FaultName(scenario, scenario.faults.front());
    auto panel = std::ranges::find(panels, fault, &BarPanel::title);
    if (panel == panels.end()) panel = panels.insert(panel, {fault});
    std::string title = RowTitle(column);
    size_t row = std::ranges::find(rows, title) - rows.begin();
    // Another file has the same fleet and the same fault.
    if (row < panel->bars.size() && !panel->bars[row].label.empty()) {
      absl::StrAppend(&title, ", in ", scenario.name);
      row = rows.size();
    }
    if (row == rows.size()) rows.push_back(title);
    panel->bars.resize(rows.size());
    panel->bars[row] = BarOf(column.report);
    longest = std::max(longest, panel->bars[row].high);
    notes += Caveats(column, absl::StrCat(title, ", ", fault));
    const std::string unchecked =
        Wrap(UncheckedText(scenario.candidates, column.programs), "");
    if (!absl::StrContains(notes, unchecked)) notes += unchecked;
  }
  for (BarPanel& panel : panels) panel.least_scale = longest;
  return SvgBars("Failover: the time from the fault to the next leader", rows,
                 panels, notes);
}

}  // namespace tenure::report
