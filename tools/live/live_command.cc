#include "tools/live/live_command.h"

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <iostream>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "model/format/scenario_file.h"
#include "sim/status_macros.h"
#include "tools/cli/files.h"
#include "tools/cli/flags.h"
#include "tools/cli/plays.h"
#include "tools/live/plan.h"
#include "tools/live/prediction.h"
#include "tools/live/real_time.h"
#include "tools/report/figures.h"
#include "tools/report/junit.h"
#include "tools/report/policy.h"
#include "tools/report/run_json.h"
#include "tools/report/story.h"
#include "tools/report/timeline.h"
#include "tools/report/words.h"
#include "tools/run/replay.h"

DEFINE_bool(show_output, false,
            "copy the programs' output to standard error as it comes");

namespace tenure::cli {
namespace {

constexpr char kDetails[] = R"(
Serves the fake API server on loopback, starts each candidate's `program` with a
kubeconfig for it, and applies the scenario's faults in real time. A candidate
whose elector is tenure needs no program: it runs as `tenure exec`. Beside the
result stands what the candidates' models do on --runs seeds (default 200).

The run takes the scenario's duration, and is not deterministic. It runs the
commands in the file, so read the file first.

  tenure live live/hanging-release      (needs kube-scheduler 1.34 on PATH)
  tenure live incidents/volcano-3835    (runs tenure exec))";

constexpr uint64_t kUsualRuns = 200;
constexpr uint64_t kMostRuns = 1'000'000;

struct Job {
  live::Plan plan;
  uint64_t seed = 0;
  std::optional<live::Prediction> prediction;
  std::unique_ptr<live::LiveRun> run;
};

absl::StatusOr<std::vector<Job>> LoadJobs(const std::string& path) {
  TENURE_ASSIGN_OR_RETURN(const uint64_t runs, Runs(kUsualRuns, kMostRuns));
  TENURE_ASSIGN_OR_RETURN(const model::ScenarioFile file,
                          model::LoadScenario(path));
  TENURE_ASSIGN_OR_RETURN(const std::vector<model::Play> plays,
                          ChoosePlays(file));
  TENURE_ASSIGN_OR_RETURN(std::vector<live::Plan> plans,
                          live::MakePlans(file, plays));
  std::vector<Job> jobs;
  for (live::Plan& plan : plans) {
    Job& job = jobs.emplace_back(Job{
        std::move(plan), WasGiven("seed") ? FLAGS_seed : file.written.seed});
    if (!job.plan.has_model) continue;
    TENURE_ASSIGN_OR_RETURN(job.prediction, Predict(job.plan, job.seed, runs));
  }
  return jobs;
}

std::string Account(const Job& job, bool verbose) {
  const report::Played& played = job.run->played;
  return absl::StrCat(
      report::Story(played, verbose),
      played.outcome.history.terms.empty()
          ? "No line matched acts_from; --show_output shows the lines.\n\n"
          : "\n",
      job.prediction ? SideBySide(played, *job.prediction)
                     : "Name the program's `elector` to see what its model "
                       "predicts.\n",
      "\nThis run is not deterministic: real programs ran in real time. The "
      "server was at most ",
      report::Secs(
          std::chrono::ceil<std::chrono::milliseconds>(job.run->worst_lag)),
      " late.\n");
}

// Such a program is no rival, whatever it prints.
void WarnOfSilentPrograms(const Job& job) {
  const report::Played& played = job.run->played;
  const std::vector<model::Candidate>& fleet = played.scenario().candidates;
  std::vector<bool> asked(fleet.size());
  for (const model::TraceEntry& entry : played.trace.entries) {
    if (entry.kind == model::TraceKind::kSent) asked[entry.candidate] = true;
  }
  for (size_t i = 0; i < fleet.size(); ++i) {
    if (asked[i]) continue;
    Warn(absl::StrCat(
        job.plan.path, ":", fleet[i].line, ": warning: candidate \"",
        fleet[i].name,
        "\" never asked for the Lease, so it took no part in the election"));
  }
}

absl::Status Play(Job& job) {
  const model::Scenario& scenario = job.plan.play.scenario;
  if (!FLAGS_json) std::cout << report::Introduction(scenario) << std::flush;
  std::cerr << "Running real programs for "
            << sim::FormatDuration(scenario.duration) << "...\n";
  TENURE_ASSIGN_OR_RETURN(
      job.run,
      PlayLive(job.plan, job.seed, FLAGS_show_output ? &std::cerr : nullptr));
  if (FLAGS_json) {
    report::Json json = report::RunJson(job.run->played);
    // The run's own copy of the fleet was altered to hold real programs.
    report::AddPolicy(job.plan.play, json);
    std::cout << json.Set("worst_lag_s", job.run->worst_lag)
                     .Set("prediction", job.prediction
                                            ? PredictionJson(*job.prediction)
                                            : report::Json())
                     .Dump()
              << "\n";
  } else {
    std::cout << "\n" << Account(job, FLAGS_verbose);
  }
  std::cout.flush();
  WarnOfSilentPrograms(job);
  return absl::OkStatus();
}

report::TestCase AsTestCase(const Job& job) {
  const report::Played& played = job.run->played;
  report::TestCase test{
      .suite = played.scenario().name,
      .name = report::PlayName(played),
      .output = report::FiguresSummary(report::RangesOf(played)) + "\n" +
                report::ChangedText(job.plan.play),
      .seconds = sim::Seconds(played.outcome.history.end)};
  if (played.ok()) return test;
  test.result = report::TestCase::Result::kFailed;
  test.message = absl::StrJoin(played.mismatches, "; ");
  test.detail = Account(job, false);
  return test;
}

// Under each live run goes its model's, on the same seed.
report::TimelinePage Timeline(const std::vector<Job>& jobs) {
  report::TimelinePage page;
  for (const Job& job : jobs) {
    page.Add(job.run->played);
    if (job.prediction)
      page.Add(report::PlayOnce(job.plan.play, job.seed, true));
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
  TENURE_ASSIGN_OR_RETURN(std::vector<Job> jobs, LoadJobs(path));
  int exit_status = kExitOk;
  std::vector<report::TestCase> cases;
  for (Job& job : jobs) {
    TENURE_RETURN_IF_ERROR(Play(job));
    cases.push_back(AsTestCase(job));
    if (!job.run->played.ok()) exit_status = kExitCheckFailed;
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

const Command& LiveCommand() {
  static const auto* const kCommand = new Command{
      .name = "live",
      .arguments = "FILE [FLAG...]",
      .summary = "Play a scenario against real programs, in real time.",
      .details = kDetails,
      .flags = {"elector", "keep_settings", "expect", "seed", "runs", "verbose",
                "show_output", "json", "junit", "html"},
      .run = Live};
  return *kCommand;
}

}  // namespace tenure::cli
