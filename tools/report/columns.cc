#include "tools/report/columns.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "model/format/settings.h"
#include "nlohmann/json.hpp"
#include "tools/report/figures.h"
#include "tools/report/policy.h"
#include "tools/report/programs.h"
#include "tools/report/unchecked.h"
#include "tools/report/words.h"

namespace tenure::report {
namespace {

using model::FailoverReport;

constexpr std::array kStatistics = {"min", "p10", "p50", "p90",
                                    "p99", "max", "mean"};

std::optional<Duration> Statistic(const sim::Distribution& sample,
                                  const std::string& name) {
  if (sample.empty()) return std::nullopt;
  if (name == "mean") return sample.Mean();
  return sample.Percentile(name == "min"   ? 0
                           : name == "max" ? 100
                                           : std::stod(name.substr(1)));
}

Json StatisticsJson(const sim::Distribution& sample) {
  Json json;
  for (const char* name : kStatistics) {
    const std::optional<Duration> value = Statistic(sample, name);
    json[name] = value ? Json(*value) : Json();
  }
  return json;
}

// Each value follows a comma.
std::string StatisticsCsv(const sim::Distribution& sample) {
  std::string csv;
  for (const char* name : kStatistics) {
    const std::optional<Duration> value = Statistic(sample, name);
    absl::StrAppend(&csv, ",",
                    value ? absl::StrFormat("%.6f", sim::Seconds(*value)) : "");
  }
  return csv;
}

// Quoted, and never a formula to a spreadsheet.
std::string CsvText(const std::string& raw) {
  std::string text = Printable(raw);
  const bool formula = raw.find_first_of("=+-@\t\r") == 0;
  if (!formula && text.find_first_of(",\"") == std::string::npos) return text;
  return absl::StrCat("\"", formula ? "'" : "",
                      absl::StrReplaceAll(text, {{"\"", "\"\""}}), "\"");
}

}  // namespace

Json AsJson(const Column& column) {
  const FailoverReport& report = column.report;
  Json json;
  json.update(
      {{"scenario", column.test_case.scenario.name},
       {"elector", report.elector},
       {"runs", report.runs},
       {"runs_with_overlap", report.runs_with_overlap},
       {"runs_without_successor", report.runs_without_successor},
       {"runs_leader_stayed", report.runs_leader_stayed},
       {"runs_with_unstruck_fault", report.runs_with_ineffective_fault},
       {"failover_s", StatisticsJson(report.failover)},
       {"since_last_renewal_s", StatisticsJson(report.since_last_renewal)},
       {"losses", report.losses},
       {"needless_losses", report.needless_losses},
       {"requests_per_minute", report.requests_per_minute},
       {"expect", column.test_case.name},
       {"runs_as_expected", report.ranges.runs_as_expected},
       {"runs_with_work_cut_short", report.ranges.runs_with_work_cut_short},
       {"max_unserved_s", StatisticsJson(report.max_unserved)},
       {"runs_same_process", report.runs_same_process},
       {"recovery_s", StatisticsJson(report.recovery)},
       {"availability", Json{{"min", report.ranges.availability.min()},
                             {"max", report.ranges.availability.max()},
                             {"mean", report.mean_availability}}}});
  if (column.test_case.scenario.able_to_lead) {
    json["needless_losses"] = json["requests_per_minute"] = Json();
  }
  AddPolicy(column.test_case, json, column.programs);
  if (column.programs) {
    json.update({{"programs", ProgramNames(column.test_case.scenario)},
                 {"deterministic", column.deterministic}});
  }
  return json;
}

std::string CsvHeader() {
  std::string csv =
      "scenario,elector,runs,runs_with_overlap,runs_without_successor,losses,"
      "needless_losses,requests_per_minute";
  for (const char* measure :
       {"failover", "since_last_renewal", "max_unserved"}) {
    for (const char* name : kStatistics) {
      absl::StrAppend(&csv, ",", measure, "_", name, "_s");
    }
  }
  csv +=
      ",availability_mean,runs_as_expected,expect,release,on_loss,"
      "request_timeout,timings,changed,unchecked_models,runs_same_process";
  for (const char* name : kStatistics) {
    absl::StrAppend(&csv, ",recovery_", name, "_s");
  }
  return csv + ",set\n";
}

std::string AsCsv(const Column& column) {
  const FailoverReport& report = column.report;
  std::string csv = absl::StrFormat(
      "%s,%s,%d,%d,%d,%d,%s", CsvText(column.test_case.scenario.name),
      CsvText(report.elector), report.runs, report.runs_with_overlap,
      report.runs_without_successor, report.losses,
      column.test_case.scenario.able_to_lead
          ? ","
          : absl::StrFormat("%d,%.3f", report.needless_losses,
                            report.requests_per_minute));
  for (const sim::Distribution* sample :
       {&report.failover, &report.since_last_renewal, &report.max_unserved}) {
    csv += StatisticsCsv(*sample);
  }
  const Policy policy = PolicyOf(column.test_case.scenario, column.programs);
  absl::StrAppendFormat(
      &csv, ",%.6f,%d,%s,%s,%s,%s,%s,%s,%s", report.mean_availability,
      report.ranges.runs_as_expected, CsvText(column.test_case.name),
      policy.release, policy.on_loss, policy.request_timeout, policy.timings,
      CsvText(absl::StrJoin(column.test_case.changed, "; ")),
      CsvText(
          absl::StrJoin(UncheckedModels(column.test_case.scenario.candidates,
                                        column.programs),
                        "; ")));
  return absl::StrCat(csv, ",", report.runs_same_process,
                      StatisticsCsv(report.recovery), ",",
                      CsvText(SettingsText(column.test_case.set)), "\n");
}

std::string AsTable(const std::vector<Column>& columns) {
  std::vector<std::vector<std::string>> rows = {
      {""}, {"release"}, {"on loss"}, {"request timeout"}, {"timings"}};
  std::string notes;
  for (const Column& column : columns) {
    const Policy policy = PolicyOf(column.test_case.scenario, column.programs);
    rows[0].push_back(column.title);
    rows[1].push_back(policy.release);
    rows[2].push_back(policy.on_loss);
    rows[3].push_back(policy.request_timeout);
    rows[4].push_back(policy.timings);
    notes += Wrap(ChangedText(column.test_case), "");
    const std::string unchecked = Wrap(
        UncheckedText(column.test_case.scenario.candidates, column.programs),
        "");
    if (!absl::StrContains(notes, unchecked)) notes += unchecked;
    if (const uint64_t runs = column.report.ranges.runs_with_work_cut_short) {
      notes +=
          Wrap(absl::StrCat(
                   "Under ", column.title,
                   ", work that had not finished stopping was cut short in ",
                   runs, " runs."),
               "");
    }
  }
  // Without a Lease there are no settings to show, and no renewals to count.
  const bool by_lease = !columns.front().test_case.scenario.able_to_lead;
  if (!by_lease) rows.resize(1);
  const auto row = [&](const std::string& label, const auto& cell) {
    rows.push_back({label});
    for (const Column& column : columns) {
      rows.back().push_back(cell(column.report));
    }
  };
  const auto share = [&](const char* label, uint64_t FailoverReport::* count) {
    row(label, [count](const FailoverReport& r) {
      return r.*count == 0
                 ? "0"
                 : absl::StrFormat("%d (%.3g%%)", r.*count,
                                   100.0 * static_cast<double>(r.*count) /
                                       static_cast<double>(r.runs));
    });
  };
  const auto statistic = [&](const char* label,
                             sim::Distribution FailoverReport::* sample,
                             const char* name) {
    row(absl::StrCat(label, name), [=](const FailoverReport& r) {
      const std::optional<Duration> value = Statistic(r.*sample, name);
      return value ? sim::FormatSeconds(*value) : "-";
    });
  };
  row("runs", [](const FailoverReport& r) { return absl::StrCat(r.runs); });
  for (const char* name : kStatistics) {
    statistic("failover ", &FailoverReport::failover, name);
  }
  for (const char* name : {"p50", "max"}) {
    if (!by_lease) break;
    statistic("since last renewal ", &FailoverReport::since_last_renewal, name);
  }
  for (const char* name : {"p50", "max"}) {
    statistic("longest unserved ", &FailoverReport::max_unserved, name);
  }
  if (std::ranges::any_of(columns, [](const Column& column) {
        return !column.report.recovery.empty();
      })) {
    for (const char* name : {"p50", "p99", "max"}) {
      statistic("recovery ", &FailoverReport::recovery, name);
    }
  }
  row("availability",
      [](const FailoverReport& r) { return RangeText(r.ranges.availability); });
  row("runs as expected", [](const FailoverReport& r) {
    return absl::StrCat(r.ranges.runs_as_expected);
  });
  share("runs with no successor", &FailoverReport::runs_without_successor);
  share("  the leader stayed on", &FailoverReport::runs_leader_stayed);
  share("runs with the same process", &FailoverReport::runs_same_process);
  share("runs with two leaders", &FailoverReport::runs_with_overlap);
  row("losses in a run",
      [](const FailoverReport& r) { return RangeText(r.ranges.losses); });
  if (by_lease) {
    row("needless losses", [](const FailoverReport& r) {
      return absl::StrCat(r.needless_losses);
    });
    row("requests per minute", [](const FailoverReport& r) {
      return absl::StrFormat("%.1f", r.requests_per_minute);
    });
  }
  return Table(rows) + notes;
}

}  // namespace tenure::report
