#include <algorithm>
#include <cstdint>
#include <iostream>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "lib/os/printable.h"
#include "lib/os/status_macros.h"
#include "model/explore/failover.h"
#include "model/format/scenario_file.h"
#include "nlohmann/json.hpp"
#include "tools/cli/choose_runner.h"
#include "tools/cli/files.h"
#include "tools/cli/flags.h"
#include "tools/cli/replay.h"
#include "tools/cli/test_cases.h"
#include "tools/commands/commands.h"
#include "tools/report/charts.h"
#include "tools/report/columns.h"
#include "tools/report/comparison_chart.h"
#include "tools/report/programs.h"
#include "tools/report/story.h"
#include "tools/report/words.h"
#include "tools/report/yearly.h"

DEFINE_bool(csv, false, "print CSV, one row for each elector");

namespace tenure::cli {
namespace {

constexpr uint64_t kDefaultRuns = 10'000;
constexpr uint64_t kDefaultProgramRuns = 100;
constexpr uint64_t kMaxRuns = 10'000'000;

std::string NameOf(const model::TestCase& test_case) {
  return report::FleetTitle(test_case.scenario, FLAGS_programs) +
         report::SetSuffix(test_case);
}

std::string Title(const model::TestCase& test_case,
                  const std::vector<model::TestCase>& all) {
  const std::string fleet = NameOf(test_case);
  if (!test_case.name.empty()) {
    return absl::StrCat(fleet, " (", test_case.name, ")");
  }
  const auto alike =
      std::ranges::count_if(all, [&](const model::TestCase& other) {
        return other.name.empty() && NameOf(other) == fleet;
      });
  return alike == 1 ? fleet
                    : absl::StrCat(fleet, " (expect ", test_case.number, ")");
}

// Says so, if some of the runs measured nothing.
bool MeasuredSomething(const std::string& path, const report::Column& column) {
  const uint64_t ineffective_faults = column.report.runs_with_ineffective_fault;
  const uint64_t leaderless = column.test_case.expectation.violations.empty()
                                  ? column.report.ranges.runs_without_leader
                                  : 0;
  if (ineffective_faults > 0) {
    Warn(absl::StrCat(path, ": under ", column.title,
                      " a fault never took effect in ", ineffective_faults,
                      " of the runs; `tenure run` says which"));
  }
  if (leaderless > 0) {
    Warn(absl::StrCat(path, ": under ", column.title, " nobody ever led in ",
                      leaderless, " of the runs"));
  }
  return ineffective_faults + leaderless == 0;
}

// Plays one seed of real programs twice, and says so if the runs differ.
absl::StatusOr<bool> Repeats(const std::string& path,
                             const model::TestCase& test_case, uint64_t seed) {
  TENURE_ASSIGN_OR_RETURN(const Replayed replayed,
                          Replay(path, test_case, {seed}, /*with_log=*/false));
  if (replayed.run.deterministic()) return true;
  Warn(absl::StrCat(path, ": ", report::DeterminismText(replayed.run)));
  return false;
}

absl::StatusOr<std::vector<report::Column>> Measure(
    const model::ScenarioFile& file, uint64_t runs, int jobs) {
  TENURE_ASSIGN_OR_RETURN(const std::vector<model::TestCase> test_cases,
                          ChooseTestCases(file));
  if (file.written.faults.empty()) {
    Warn(file.path + " has no fault, so there is no failover to measure");
  }
  const uint64_t seed = FirstSeed(file.written.seed);
  std::vector<report::Column> columns;
  for (const model::TestCase& test_case : test_cases) {
    bool deterministic = true;
    if (FLAGS_programs) {
      TENURE_ASSIGN_OR_RETURN(deterministic,
                              Repeats(file.path, test_case, seed));
    }
    absl::StatusOr<model::FailoverReport> report =
        MeasureFailover(*ChooseRunner(file.path), test_case.scenario, seed,
                        runs, jobs, test_case.expectation);
    if (!report.ok()) {
      if (!absl::IsResourceExhausted(report.status())) return report.status();
      return absl::InvalidArgumentError(
          absl::StrCat(file.path, ": ", report.status().message()));
    }
    deterministic &= report->ranges.runs_preempted == 0;
    columns.push_back({Title(test_case, test_cases), test_case,
                       *std::move(report), FLAGS_programs, deterministic});
  }
  return columns;
}

absl::StatusOr<int> BenchYear(const model::ScenarioFile& file, uint64_t runs,
                              int jobs) {
  if (FLAGS_programs || FLAGS_csv) {
    return model::ErrorAt(file.path, 1,
                          FLAGS_csv
                              ? "its faults have rates, and yearly figures "
                                "have no CSV; use --json"
                              : "its faults have rates, and yearly figures are "
                                "too many runs for --programs");
  }
  TENURE_RETURN_IF_ERROR(CheckRates(file.path, file.written));
  TENURE_ASSIGN_OR_RETURN(const std::vector<model::TestCase> test_cases,
                          ChooseTestCases(file));
  std::vector<report::YearlyColumn> columns;
  int exit_status = kExitOk;
  for (const model::TestCase& test_case : test_cases) {
    const absl::StatusOr<model::YearlyReport> year = MeasureYear(
        model::ModelRunner(), test_case.scenario, FirstSeed(file.written.seed),
        WasGiven("runs") ? std::optional(runs) : std::nullopt, jobs);
    if (!year.ok()) {
      return model::ErrorAt(file.path, 1, std::string(year.status().message()));
    }
    columns.push_back({Title(test_case, test_cases), test_case, *year});
    if (!year->lines_of_idle_faults.empty()) exit_status = kExitCheckFailed;
    if (FLAGS_json) {
      std::cout << report::Dump(YearlyJson(columns.back())) << "\n";
    }
  }
  if (!FLAGS_json) {
    std::cout << report::Introduction(file.written) << "\n"
              << YearlyTable(columns) << "\n";
  }
  if (!FLAGS_svg.empty()) {
    TENURE_RETURN_IF_ERROR(WriteWhole(FLAGS_svg, YearlySvg(columns)));
  }
  return exit_status;
}

// `compared`, if not null, gathers the columns for one chart of several files.
absl::StatusOr<int> BenchFile(const model::ScenarioFile& file, uint64_t runs,
                              int jobs, std::vector<report::Column>* compared) {
  const std::string& path = file.path;
  if (compared != nullptr &&
      (HasRates(file.written) || file.written.faults.empty())) {
    return model::ErrorAt(path, 1,
                          "a chart of several files compares failover, so each "
                          "needs a fault, and none with a rate");
  }
  if (HasRates(file.written)) return BenchYear(file, runs, jobs);
  TENURE_ASSIGN_OR_RETURN(const std::vector<report::Column> columns,
                          Measure(file, runs, jobs));
  int exit_status = kExitOk;
  for (const report::Column& column : columns) {
    if (FLAGS_json) std::cout << report::Dump(report::AsJson(column)) << "\n";
    if (FLAGS_csv) std::cout << report::AsCsv(column);
    if (!MeasuredSomething(path, column)) exit_status = kExitCheckFailed;
  }
  if (!FLAGS_json && !FLAGS_csv) {
    std::cout << report::Introduction(file.written) << "\n"
              << report::AsTable(columns) << "\n"
              << report::TerminalHistogram(columns) << "\n";
  }
  if (compared != nullptr) {
    compared->insert(compared->end(), columns.begin(), columns.end());
  } else if (!FLAGS_svg.empty()) {
    const std::string& what =
        file.written.symptom.empty() ? file.written.name : file.written.symptom;
    const std::string title =
        absl::StrCat("Failover: ", what, " (", runs, " runs each)");
    TENURE_RETURN_IF_ERROR(
        WriteWhole(FLAGS_svg, report::SvgHistogram(title, columns)));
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
  TENURE_ASSIGN_OR_RETURN(
      const uint64_t runs,
      Runs(FLAGS_programs ? kDefaultProgramRuns : kDefaultRuns, kMaxRuns));
  TENURE_RETURN_IF_ERROR(CheckRunner());
  TENURE_ASSIGN_OR_RETURN(const int jobs, Jobs());
  TENURE_ASSIGN_OR_RETURN(const std::vector<std::string> files,
                          ScenarioFilesAt(arguments));
  TENURE_RETURN_IF_ERROR(CheckReports({FLAGS_svg}, files));
  const bool compares = !FLAGS_svg.empty() && files.size() > 1;
  std::vector<report::Column> compared;
  if (FLAGS_csv) std::cout << report::CsvHeader();
  int exit_status = kExitOk;
  size_t passed_over = 0;
  for (const std::string& path : files) {
    const absl::StatusOr<model::ScenarioFile> file = model::LoadScenario(path);
    if (file.ok() && PassOverInFolder(*file, arguments)) {
      ++passed_over;
      continue;
    }
    const absl::StatusOr<int> status =
        file.ok() ? BenchFile(*file, runs, jobs, compares ? &compared : nullptr)
                  : file.status();
    if (!status.ok()) {
      std::cerr << os::PrintableLines(std::string(status.status().message()))
                << "\n";
    }
    exit_status = std::max(exit_status, status.value_or(kExitBadInput));
  }
  if (passed_over == files.size()) {
    return absl::InvalidArgumentError("nothing was played; add --programs");
  }
  if (compares && exit_status != kExitBadInput) {
    TENURE_RETURN_IF_ERROR(
        WriteWhole(FLAGS_svg, report::SvgComparison(compared)));
  }
  return exit_status;
}

}  // namespace

Command BenchCommand() {
  return {
      .name = "bench",
      .arguments = "PATH... [FLAG...]",
      .summary =
          "Measure failover over many seeds, with electors side by side.",
      .details = R"(
  tenure bench benchmarks/crash
  tenure bench benchmarks/crash --set=lease_duration=15s,30s,60s --svg=sweep.svg
  tenure bench benchmarks/partition --elector=tenure,client-go@0.34 --csv
  tenure bench odds/year

It prints a column for each `expect` block of the file. Failover is the time from
the first fault until a new term starts. Recovery is the time from the end of the
last fault until someone leads without a further break.

If the file's faults have rates, it prints the overlaps, restarts and downtime of
an average year instead. With several files, --svg draws them all in one chart.
The exit status is 1 if a fault never took effect in some run, or nobody led.)",
      .flags = {"elector", "keep_settings", "expect", "set", "runs", "seed",
                "jobs", "programs", "json", "csv", "svg"},
      .run = Run,
      .repeatable = {"set"},
      .flag_help = {
          {"elector",
           "use this elector for every candidate, or compare a list of them "
           "(A,B,...)"},
          {"runs",
           "how many seeds to play (default 10000, or 100 with --programs)"}}};
}

}  // namespace tenure::cli
