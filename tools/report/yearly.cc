#include "tools/report/yearly.h"

#include <algorithm>
#include <array>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "nlohmann/json.hpp"
#include "tools/report/bar_chart.h"
#include "tools/report/policy.h"
#include "tools/report/unchecked.h"
#include "tools/report/words.h"

namespace tenure::report {
namespace {

using model::YearlyReport;

struct Figure {
  const char* title;
  const char* key;
  model::Estimate YearlyReport::* estimate;
  bool is_time = false;
};

constexpr std::array kFigures = {
    Figure{"overlaps", "overlaps", &YearlyReport::overlaps},
    Figure{"time with two leaders", "overlap_s", &YearlyReport::overlap_seconds,
           true},
    Figure{"lost terms", "losses", &YearlyReport::losses},
    Figure{"restarts", "restarts", &YearlyReport::restarts},
    Figure{"downtime", "downtime_s", &YearlyReport::downtime_seconds, true}};

std::string Number(double value) {
  return value >= 100 ? absl::StrFormat("%.0f", value)
                      : absl::StrFormat("%.3g", value);
}

// In the unit that suits `scale`.
std::string Amount(const Figure& figure, double value, double scale) {
  if (!figure.is_time) return Number(value);
  for (const auto& [seconds, unit] :
       {std::pair(86400, "d"), {3600, "h"}, {60, "m"}}) {
    if (scale >= 2 * seconds) return Number(value / seconds) + unit;
  }
  return Number(value) + "s";
}

std::string Cell(const Figure& figure, const YearlyReport& report) {
  const auto [mean, low, high] = report.*figure.estimate;
  if (mean == 0) {
    return figure.is_time ? "none seen"
                          : "none seen (under " + Number(high) + ")";
  }
  return absl::StrCat(Amount(figure, mean, mean), " (",
                      Amount(figure, low, mean), " to ",
                      Amount(figure, high, mean), ")");
}

std::string Notes(const std::vector<YearlyColumn>& columns) {
  std::string notes;
  const auto note = [&](const std::string& text) {
    if (!absl::StrContains(notes, Wrap(text, ""))) notes += Wrap(text, "");
  };
  note(
      "Each figure is the mean for one year, with its 95% interval. Downtime "
      "is the time with no leader that can reach the API server, so it "
      "includes the server's own outages.");
  for (const auto& [title, test_case, report] : columns) {
    note(ChangedText(test_case));
    note(UncheckedText(test_case.scenario.candidates));
    if (report.runs_unrecovered > 0) {
      const auto comes_back = [](const model::Candidate& c) {
        return c.restart || c.pod;
      };
      note(absl::StrCat(
          "Under ", title, " the fleet did NOT recover by itself in ",
          report.runs_unrecovered, " of ", report.runs,
          " runs: it kept two leaders or none, too few replicas, or a stuck "
          "update. Nobody mends that here.",
          report.period < model::kYear
              ? absl::StrCat(" Each run starts afresh after ",
                             Number(sim::Seconds(report.period) / 86400),
                             " days, so the figures are too low.")
              : "",
          std::ranges::all_of(test_case.scenario.candidates, comes_back)
              ? ""
              : " If its processes should come back, give them `restart` or "
                "`pod`."));
    }
    for (const int line : report.lines_of_idle_faults) {
      note(absl::StrCat(
          "Under ", title, " the fault at line ", line,
          " NEVER took effect, so the figures say nothing of it."));
    }
    if (report.fails_when_calm) {
      note(absl::StrCat("Under ", title,
                        " the fleet also fails with no fault at all. The "
                        "figures leave most of that out."));
    }
  }
  return notes;
}

double Years(const YearlyReport& report) {
  return static_cast<double>(report.runs) * sim::Seconds(report.period) /
         sim::Seconds(model::kYear);
}

}  // namespace

std::string YearlyTable(const std::vector<YearlyColumn>& columns) {
  std::vector<std::vector<std::string>> rows;
  const auto row = [&](const std::string& label, const auto& cell) {
    rows.push_back({label});
    for (const YearlyColumn& column : columns) {
      rows.back().push_back(cell(column));
    }
  };
  row("A YEAR", [](const YearlyColumn& c) { return c.title; });
  for (const auto& [label, field] :
       {std::pair("release", &Policy::release),
        {"on loss", &Policy::on_loss},
        {"request timeout", &Policy::request_timeout},
        {"timings", &Policy::timings}}) {
    row(label, [member = field](const YearlyColumn& c) {
      return PolicyOf(c.test_case.scenario).*member;
    });
  }
  for (const Figure& figure : kFigures) {
    row(figure.title,
        [&](const YearlyColumn& c) { return Cell(figure, c.report); });
  }
  row("years covered",
      [](const YearlyColumn& c) { return Number(Years(c.report)); });
  row("of that, played", [](const YearlyColumn& c) {
    return Number(100 * c.report.played_share) + "%";
  });
  return Table(rows) + "\n" + Notes(columns);
}

Json YearlyJson(const YearlyColumn& column) {
  const YearlyReport& report = column.report;
  Json figures;
  for (const Figure& figure : kFigures) {
    const auto [mean, low, high] = report.*figure.estimate;
    figures[figure.key] = {{"mean", mean}, {"low", low}, {"high", high}};
  }
  Json json = {{"scenario", column.test_case.scenario.name},
               {"elector", FleetName(column.test_case.scenario)},
               {"expect", column.test_case.name},
               {"per_year", figures},
               {"runs", report.runs},
               {"years", Years(report)},
               {"played_share", report.played_share},
               {"runs_unrecovered", report.runs_unrecovered},
               {"lines_of_unstruck_faults", report.lines_of_idle_faults},
               {"fails_when_calm", report.fails_when_calm}};
  AddPolicy(column.test_case, json, /*programs=*/false);
  return json;
}

std::string YearlySvg(const std::vector<YearlyColumn>& columns) {
  std::vector<std::string> rows;
  rows.reserve(columns.size());
  for (const YearlyColumn& column : columns) rows.push_back(column.title);
  std::vector<BarPanel> panels;
  for (const Figure& figure : kFigures) {
    BarPanel& panel = panels.emplace_back(BarPanel{figure.title});
    for (const YearlyColumn& column : columns) {
      const auto [mean, low, high] = column.report.*figure.estimate;
      panel.bars.push_back(
          {mean, mean == 0 ? "none seen" : Amount(figure, mean, mean), low,
           high});
    }
  }
  return SvgBars(
      "Figures for a year: " + columns.front().test_case.scenario.name, rows,
      panels, Notes(columns));
}

}  // namespace tenure::report
