#include <chrono>
#include <cstdint>
#include <iostream>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "lib/os/status_macros.h"
#include "model/format/scenario_file.h"
#include "model/runner/live_runner.h"
#include "nlohmann/json.hpp"
#include "tools/cli/files.h"
#include "tools/cli/flags.h"
#include "tools/cli/replay.h"
#include "tools/cli/silent_programs.h"
#include "tools/cli/test_cases.h"
#include "tools/commands/commands.h"
#include "tools/report/figures.h"
#include "tools/report/junit.h"
#include "tools/report/policy.h"
#include "tools/report/prediction.h"
#include "tools/report/run_json.h"
#include "tools/report/story.h"
#include "tools/report/words.h"
#include "tools/timeline/page.h"

namespace tenure::cli {
namespace {

constexpr char kDetails[] = R"(
  tenure live live/hanging-release      (needs kube-scheduler 1.34 on PATH)
  tenure live incidents/volcano-3835    (runs tenure exec)

Use this only where `tenure run FILE --programs` does not work: a live run takes
the scenario's whole duration, and does not repeat exactly. It serves the fake API
server on loopback, and starts each candidate's `program` with a kubeconfig for it.
It runs the commands that the file names, so read the file first.

After the result, it prints what the candidates' models do with the same file.)";

constexpr uint64_t kUsualRuns = 200;
constexpr uint64_t kMaxRuns = 1'000'000;

struct Job {
  model::TestCase test_case;
  uint64_t seed = 0;
  std::optional<report::Prediction> prediction;
  report::RunResult run;
};

absl::StatusOr<std::vector<Job>> LoadJobs(
    const std::string& path, std::vector<report::JunitCase>* skipped) {
  TENURE_ASSIGN_OR_RETURN(const uint64_t runs, Runs(kUsualRuns, kMaxRuns));
  TENURE_ASSIGN_OR_RETURN(const model::ScenarioFile file,
                          model::LoadScenario(path));
  TENURE_ASSIGN_OR_RETURN(std::vector<model::TestCase> test_cases,
                          ChooseTestCases(file, /*live=*/true, skipped));
  std::vector<Job> jobs;
  for (model::TestCase& test_case : test_cases) {
    Job& job = jobs.emplace_back(
        Job{std::move(test_case), FirstSeed(file.written.seed)});
    if (!HasModel(job.test_case.scenario)) continue;
    const auto prediction = report::Predict(job.test_case, job.seed, runs);
    TENURE_RETURN_IF_ERROR(InFile(path, prediction.status()));
    job.prediction = *prediction;
  }
  return jobs;
}

std::string Account(const Job& job, bool verbose) {
  const report::RunResult& run = job.run;
  return absl::StrCat(
      report::Story(run, verbose), "\n",
      job.prediction ? SideBySide(run, *job.prediction)
                     : "Name the program's `elector` to see what its model "
                       "predicts.\n",
      "\nThis run is not deterministic: real programs ran in real time. The "
      "server was at most ",
      sim::FormatSeconds(std::chrono::ceil<std::chrono::milliseconds>(
          job.run.outcome.worst_lag)),
      " late.\n");
}

absl::Status RunJob(const std::string& path, Job& job) {
  const model::Scenario& scenario = job.test_case.scenario;
  if (!FLAGS_json) std::cout << report::Introduction(scenario) << std::flush;
  std::cerr << "Running real programs for "
            << sim::FormatDuration(scenario.duration) << "...\n";
  const model::LiveRunner runner(path,
                                 FLAGS_show_output ? &std::cerr : nullptr);
  job.run = report::RunOnce(runner, job.test_case, job.seed, true);
  TENURE_RETURN_IF_ERROR(InFile(path, job.run.outcome.status));
  if (FLAGS_json) {
    report::Json json = report::RunJson(job.run);
    json["worst_lag_s"] = job.run.outcome.worst_lag;
    json["prediction"] =
        job.prediction ? PredictionJson(*job.prediction) : report::Json();
    std::cout << report::Dump(json) << "\n";
  } else {
    std::cout << "\n" << Account(job, FLAGS_verbose);
  }
  std::cout.flush();
  WarnOfSilentPrograms(path, job.run);
  return absl::OkStatus();
}

report::JunitCase AsJunitCase(const Job& job) {
  const report::RunResult& run = job.run;
  report::JunitCase test{
      .suite = run.scenario().name,
      .name = report::CaseName(run),
      .output = report::FiguresSummary(report::RangesOf(run)) + "\n" +
                report::ChangedText(job.test_case),
      .seconds = sim::Seconds(run.outcome.history.end)};
  if (run.ok()) return test;
  test.result = report::JunitCase::Result::kFailed;
  test.message = absl::StrJoin(run.mismatches, "; ");
  test.detail = Account(job, false);
  return test;
}

// Under each live run goes its model's, on the same seed.
timeline::Page Timeline(const std::vector<Job>& jobs) {
  timeline::Page page;
  for (const Job& job : jobs) {
    page.Add(job.run);
    if (job.prediction) {
      page.Add(report::RunOnce(job.test_case, job.seed, true));
    }
  }
  return page;
}

absl::StatusOr<int> Live(const std::vector<std::string>& arguments) {
  if (arguments.size() != 1) {
    return absl::InvalidArgumentError(
        "live needs one scenario file; try `tenure live "
        "incidents/volcano-3835`");
  }
  const std::string path = Locate(arguments[0]);
  TENURE_RETURN_IF_ERROR(CheckReports({FLAGS_junit, FLAGS_html}, {path}));
  std::vector<report::JunitCase> cases;
  TENURE_ASSIGN_OR_RETURN(std::vector<Job> jobs, LoadJobs(path, &cases));
  int exit_status = kExitOk;
  for (Job& job : jobs) {
    TENURE_RETURN_IF_ERROR(RunJob(path, job));
    cases.push_back(AsJunitCase(job));
    if (!job.run.ok()) exit_status = kExitCheckFailed;
  }
  if (!FLAGS_junit.empty()) {
    TENURE_RETURN_IF_ERROR(WriteWhole(FLAGS_junit, report::JunitXml(cases)));
  }
  if (!FLAGS_html.empty()) {
    TENURE_RETURN_IF_ERROR(WriteTimeline(FLAGS_html, Timeline(jobs)));
  }
  return exit_status;
}

}  // namespace

Command LiveCommand() {
  return {.name = "live",
          .arguments = "FILE [FLAG...]",
          .summary = "Play a scenario against real programs, in real time.",
          .details = kDetails,
          .flags = {"elector", "keep_settings", "expect", "seed", "runs",
                    "verbose", "show_output", "json", "junit", "html"},
          .run = Live,
          .flag_help = {{"runs",
                         "how many seeds the models play (default 200); the "
                         "programs run once"},
                        {"html",
                         "write a timeline page to this file, with the model's "
                         "run under the real one"}}};
}

}  // namespace tenure::cli
