#include "tools/bench/bench_command.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <iostream>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "model/format/scenario_file.h"
#include "model/measure/failover.h"
#include "sim/status_macros.h"
#include "tools/bench/charts.h"
#include "tools/cli/files.h"
#include "tools/cli/flags.h"
#include "tools/report/json.h"
#include "tools/report/story.h"
#include "tools/report/words.h"

DEFINE_bool(csv, false, "print CSV, one row for each elector");
DEFINE_string(svg, "", "write the histogram to this file");

namespace tenure::cli {
namespace {

using model::FailoverReport;
using report::Json;

constexpr uint64_t kDefaultRuns = 10'000;
constexpr uint64_t kMostRuns = 10'000'000;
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

Json AsJson(const sim::Distribution& sample) {
  Json json;
  for (const char* name : kStatistics) {
    const std::optional<Duration> value = Statistic(sample, name);
    json.Set(name, value ? Json(*value) : Json());
  }
  return json;
}

Json AsJson(const std::string& scenario, const FailoverReport& report) {
  return Json()
      .Set("scenario", scenario)
      .Set("elector", report.elector)
      .Set("runs", report.runs)
      .Set("runs_with_overlap", report.runs_with_overlap)
      .Set("runs_without_successor", report.runs_without_successor)
      .Set("runs_leader_stayed", report.runs_leader_stayed)
      .Set("runs_with_unstruck_fault", report.runs_with_unstruck_fault)
      .Set("failover_s", AsJson(report.failover))
      .Set("since_last_renewal_s", AsJson(report.since_last_renewal))
      .Set("losses", report.losses)
      .Set("needless_losses", report.needless_losses)
      .Set("requests_per_minute", report.requests_per_minute);
}

// Quoted, and never a formula to a spreadsheet.
std::string CsvText(const std::string& text) {
  const bool formula = text.find_first_of("=+-@\t\r") == 0;
  if (!formula && text.find_first_of(",\"\r\n") == std::string::npos) {
    return text;
  }
  return absl::StrCat("\"", formula ? "'" : "",
                      absl::StrReplaceAll(text, {{"\"", "\"\""}}), "\"");
}

std::string AsCsv(const std::string& scenario,
                  const std::vector<FailoverReport>& reports) {
  std::string csv =
      "scenario,elector,runs,runs_with_overlap,runs_without_successor,losses,"
      "needless_losses,requests_per_minute";
  for (const char* measure : {"failover", "since_last_renewal"}) {
    for (const char* name : kStatistics) {
      absl::StrAppend(&csv, ",", measure, "_", name, "_s");
    }
  }
  for (const FailoverReport& report : reports) {
    absl::StrAppendFormat(&csv, "\n%s,%s,%d,%d,%d,%d,%d,%.3f",
                          CsvText(scenario), CsvText(report.elector),
                          report.runs, report.runs_with_overlap,
                          report.runs_without_successor, report.losses,
                          report.needless_losses, report.requests_per_minute);
    for (const sim::Distribution* sample :
         {&report.failover, &report.since_last_renewal}) {
      for (const char* name : kStatistics) {
        const std::optional<Duration> value = Statistic(*sample, name);
        absl::StrAppend(
            &csv, ",",
            value ? absl::StrFormat("%.6f", sim::Seconds(*value)) : "");
      }
    }
  }
  return csv + "\n";
}

std::string AsTable(const std::vector<FailoverReport>& reports) {
  std::vector<std::vector<std::string>> rows;
  const auto row = [&](const std::string& label, const auto& cell) {
    rows.push_back({label});
    for (const FailoverReport& report : reports) {
      rows.back().push_back(cell(report));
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
      return value ? report::Secs(*value) : "-";
    });
  };
  row("", [](const FailoverReport& r) { return r.elector; });
  row("runs", [](const FailoverReport& r) { return absl::StrCat(r.runs); });
  for (const char* name : kStatistics) {
    statistic("failover ", &FailoverReport::failover, name);
  }
  for (const char* name : {"p50", "max"}) {
    statistic("since last renewal ", &FailoverReport::since_last_renewal, name);
  }
  share("runs with no successor", &FailoverReport::runs_without_successor);
  share("  the leader stayed on", &FailoverReport::runs_leader_stayed);
  share("runs with two leaders", &FailoverReport::runs_with_overlap);
  row("needless losses",
      [](const FailoverReport& r) { return absl::StrCat(r.needless_losses); });
  row("requests per minute", [](const FailoverReport& r) {
    return absl::StrFormat("%.1f", r.requests_per_minute);
  });
  return report::Table(rows);
}

// "" stands for the fleet as written.
std::vector<std::string> ElectorsFor(const model::ScenarioFile& file) {
  std::vector<std::string> electors;
  for (const absl::string_view name :
       absl::StrSplit(FLAGS_elector, ',', absl::SkipWhitespace())) {
    electors.emplace_back(absl::StripAsciiWhitespace(name));
  }
  const auto& fleet = file.written.candidates;
  const bool named =
      std::any_of(fleet.begin(), fleet.end(),
                  [](const model::Candidate& c) { return c.elector_written; });
  if (!electors.empty()) return electors;
  for (const model::Play& play : file.expected) {
    const std::string& elector = play.scenario.candidates.front().elector;
    if (!named && std::count(electors.begin(), electors.end(), elector) == 0) {
      electors.push_back(elector);
    }
  }
  return electors.empty() ? std::vector<std::string>{""} : electors;
}

absl::StatusOr<int> Run(const std::vector<std::string>& arguments) {
  if (arguments.size() != 1) {
    return absl::InvalidArgumentError(
        "bench needs one scenario file; try `tenure bench benchmarks/crash`");
  }
  if (FLAGS_json && FLAGS_csv) {
    return absl::InvalidArgumentError("choose --json or --csv, not both");
  }
  TENURE_ASSIGN_OR_RETURN(const uint64_t runs, Runs(kDefaultRuns, kMostRuns));
  TENURE_ASSIGN_OR_RETURN(const int jobs, Jobs());
  TENURE_ASSIGN_OR_RETURN(const model::ScenarioFile file,
                          model::LoadScenario(Locate(arguments[0])));
  TENURE_RETURN_IF_ERROR(CheckWritable(FLAGS_svg, {file.path}));
  if (file.written.faults.empty()) {
    std::cerr << file.path
              << " has no fault, so there is no failover to measure\n";
  }
  std::vector<model::Scenario> scenarios;
  for (const std::string& elector : ElectorsFor(file)) {
    TENURE_ASSIGN_OR_RETURN(scenarios.emplace_back(), file.With(elector));
  }
  int exit_status = kExitOk;
  std::vector<FailoverReport> reports;
  for (const model::Scenario& scenario : scenarios) {
    TENURE_ASSIGN_OR_RETURN(
        reports.emplace_back(),
        MeasureFailover(scenario, WasGiven("seed") ? FLAGS_seed : scenario.seed,
                        runs, jobs));
    if (FLAGS_json) {
      std::cout << AsJson(scenario.name, reports.back()).Dump() << "\n";
    }
    if (reports.back().runs_with_unstruck_fault == 0) continue;
    std::cerr << file.path << ": under " << reports.back().elector
              << " a fault never struck in "
              << reports.back().runs_with_unstruck_fault
              << " of the runs; `tenure run` says which\n";
    exit_status = kExitCheckFailed;
  }
  if (FLAGS_csv) {
    std::cout << AsCsv(file.written.name, reports);
  } else if (!FLAGS_json) {
    std::cout << report::Introduction(file.written) << "\n"
              << AsTable(reports) << "\n"
              << TerminalHistogram(reports);
  }
  if (!FLAGS_svg.empty()) {
    const std::string& what =
        file.written.symptom.empty() ? file.written.name : file.written.symptom;
    TENURE_RETURN_IF_ERROR(WriteWhole(
        FLAGS_svg, SvgHistogram(absl::StrCat("Failover: ", what, " (", runs,
                                             " runs each)"),
                                reports)));
  }
  return exit_status;
}

}  // namespace

const Command& BenchCommand() {
  static const auto* const kCommand = new Command{
      .name = "bench",
      .arguments = "FILE [FLAG...]",
      .summary =
          "Measure failover over many seeds, with electors side by side.",
      .details = R"(
Failover runs from the first fault to the start of the next term. --elector
takes a list. Without it, the fleet runs as written or, if the file names no
elector, under those of its expectations. The default is 10,000 runs.

  tenure bench benchmarks/crash
  tenure bench benchmarks/partition --elector=tenure,client-go@0.34 --csv)",
      .flags = {"elector", "runs", "seed", "jobs", "json", "csv", "svg"},
      .run = Run};
  return *kCommand;
}

}  // namespace tenure::cli
