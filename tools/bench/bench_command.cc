#include "tools/bench/bench_command.h"

#include <algorithm>
#include <cstdint>
#include <iostream>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "model/format/scenario_file.h"
#include "model/measure/failover.h"
#include "sim/status_macros.h"
#include "tools/bench/charts.h"
#include "tools/bench/columns.h"
#include "tools/cli/files.h"
#include "tools/cli/flags.h"
#include "tools/cli/plays.h"
#include "tools/report/story.h"
#include "tools/report/words.h"

DEFINE_bool(csv, false, "print CSV, one row for each elector");
DEFINE_string(svg, "", "write the histogram to this file");

namespace tenure::cli {
namespace {

constexpr uint64_t kDefaultRuns = 10'000;
constexpr uint64_t kMostRuns = 10'000'000;

std::string Title(const model::Play& play,
                  const std::vector<model::Play>& all) {
  const std::string fleet = FleetName(play.scenario);
  if (!play.name.empty()) return absl::StrCat(fleet, " (", play.name, ")");
  const auto alike = std::ranges::count_if(all, [&](const model::Play& other) {
    return other.name.empty() && FleetName(other.scenario) == fleet;
  });
  return alike == 1 ? fleet
                    : absl::StrCat(fleet, " (expect ", play.number, ")");
}

// Says so, if some of the runs measured nothing.
bool MeasuredSomething(const std::string& path, const Column& column) {
  const uint64_t unstruck = column.report.runs_with_unstruck_fault;
  const uint64_t leaderless = column.play.expectation.violations.empty()
                                  ? column.report.ranges.runs_without_leader
                                  : 0;
  if (unstruck > 0) {
    Warn(absl::StrCat(path, ": under ", column.title,
                      " a fault never struck in ", unstruck,
                      " of the runs; `tenure run` says which"));
  }
  if (leaderless > 0) {
    Warn(absl::StrCat(path, ": under ", column.title, " nobody ever led in ",
                      leaderless, " of the runs"));
  }
  return unstruck + leaderless == 0;
}

absl::StatusOr<std::vector<Column>> Measure(const model::ScenarioFile& file,
                                            uint64_t runs, int jobs) {
  TENURE_ASSIGN_OR_RETURN(const std::vector<model::Play> plays,
                          ChoosePlays(file));
  if (file.written.faults.empty()) {
    Warn(file.path + " has no fault, so there is no failover to measure");
  }
  const uint64_t seed = WasGiven("seed") ? FLAGS_seed : file.written.seed;
  std::vector<Column> columns;
  for (const model::Play& play : plays) {
    absl::StatusOr<model::FailoverReport> report =
        MeasureFailover(play.scenario, seed, runs, jobs, play.expectation);
    if (!report.ok()) {
      return absl::InvalidArgumentError(
          absl::StrCat(file.path, ": ", report.status().message()));
    }
    columns.push_back({Title(play, plays), play, *std::move(report)});
  }
  return columns;
}

absl::StatusOr<int> BenchFile(const std::string& path, uint64_t runs,
                              int jobs) {
  TENURE_ASSIGN_OR_RETURN(const model::ScenarioFile file,
                          model::LoadScenario(path));
  TENURE_ASSIGN_OR_RETURN(const std::vector<Column> columns,
                          Measure(file, runs, jobs));
  int exit_status = kExitOk;
  for (const Column& column : columns) {
    if (FLAGS_json) std::cout << AsJson(column).Dump() << "\n";
    if (FLAGS_csv) std::cout << AsCsv(column);
    if (!MeasuredSomething(path, column)) exit_status = kExitCheckFailed;
  }
  if (!FLAGS_json && !FLAGS_csv) {
    std::cout << report::Introduction(file.written) << "\n"
              << AsTable(columns) << "\n"
              << TerminalHistogram(columns) << "\n";
  }
  if (!FLAGS_svg.empty()) {
    const std::string& what =
        file.written.symptom.empty() ? file.written.name : file.written.symptom;
    const std::string title =
        absl::StrCat("Failover: ", what, " (", runs, " runs each)");
    TENURE_RETURN_IF_ERROR(WriteWhole(FLAGS_svg, SvgHistogram(title, columns)));
  }
  return exit_status;
}

absl::StatusOr<int> Run(const std::vector<std::string>& arguments) {
  if (arguments.empty()) {
    return absl::InvalidArgumentError(
        "bench needs a scenario file or a folder; try `tenure bench "
        "benchmarks/crash`");
  }
  if (FLAGS_json && FLAGS_csv) {
    return absl::InvalidArgumentError("choose --json or --csv, not both");
  }
  if (!FLAGS_elector.empty()) TENURE_RETURN_IF_ERROR(CheckElectors());
  TENURE_ASSIGN_OR_RETURN(const uint64_t runs, Runs(kDefaultRuns, kMostRuns));
  TENURE_ASSIGN_OR_RETURN(const int jobs, Jobs());
  TENURE_ASSIGN_OR_RETURN(const std::vector<std::string> files,
                          ScenarioFilesAt(arguments));
  TENURE_RETURN_IF_ERROR(CheckReports({FLAGS_svg}, files));
  if (!FLAGS_svg.empty() && files.size() > 1) {
    return absl::InvalidArgumentError(
        "--svg draws one scenario; name one file");
  }
  if (FLAGS_csv) std::cout << CsvHeader();
  int exit_status = kExitOk;
  for (const std::string& file : files) {
    const absl::StatusOr<int> status = BenchFile(file, runs, jobs);
    if (!status.ok()) Warn(std::string(status.status().message()));
    exit_status = std::max(exit_status, status.value_or(kExitBadInput));
  }
  return exit_status;
}

}  // namespace

const Command& BenchCommand() {
  static const auto* const kCommand = new Command{
      .name = "bench",
      .arguments = "PATH... [FLAG...]",
      .summary =
          "Measure failover over many seeds, with electors side by side.",
      .details = R"(
Failover runs from the first fault to the start of the next term. There is a
column for each expectation, as `tenure run` would play it. --elector takes a
list. The default is 10,000 runs.

  tenure bench benchmarks/crash
  tenure bench benchmarks/partition --elector=tenure,client-go@0.34 --csv)",
      .flags = {"elector", "keep_settings", "expect", "runs", "seed", "jobs",
                "json", "csv", "svg"},
      .run = Run};
  return *kCommand;
}

}  // namespace tenure::cli
