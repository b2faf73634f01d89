#include <algorithm>
#include <cstdint>
#include <iostream>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "lib/os/printable.h"
#include "lib/os/status_macros.h"
#include "model/format/scenario_file.h"
#include "model/runner/program_runner.h"
#include "tools/cli/choose_runner.h"
#include "tools/cli/files.h"
#include "tools/cli/flags.h"
#include "tools/cli/replay.h"
#include "tools/cli/test_cases.h"
#include "tools/cli/verdict_table.h"
#include "tools/commands/commands.h"
#include "tools/report/junit.h"
#include "tools/report/story.h"
#include "tools/report/words.h"
#include "tools/timeline/page.h"

namespace tenure::cli {
namespace {

using report::RunResult;

constexpr uint64_t kMaxRuns = 1'000'000'000;

class Replayer {
 public:
  Replayer(uint64_t runs, int jobs, bool tell_stories)
      : runs_(runs), jobs_(jobs), tell_stories_(tell_stories) {}

  void RunFile(const std::string& path,
               const std::vector<std::string>& arguments) {
    if (const absl::Status status = TryFile(path, arguments); !status.ok()) {
      Refuse(path, status);
    }
  }

  void Refuse(const std::string& path, const absl::Status& status) {
    const std::string message =
        os::PrintableLines(std::string(status.message()));
    std::cerr << message << "\n";
    cases_.push_back(
        {path, "load", report::JunitCase::Result::kError, message});
    exit_status_ = kExitBadInput;
  }

  absl::StatusOr<int> Finish() {
    std::cout << table_.Text();
    const auto skipped =
        std::ranges::count(cases_, report::JunitCase::Result::kSkipped,
                           &report::JunitCase::result);
    if (skipped > 0) {
      (FLAGS_json ? std::cerr : std::cout)
          << "Expectations NOT played, for want of a program: " << skipped
          << ".\n";
    }
    TENURE_RETURN_IF_ERROR(WriteTimeline(FLAGS_html, page_));
    if (!FLAGS_junit.empty()) {
      TENURE_RETURN_IF_ERROR(WriteWhole(FLAGS_junit, report::JunitXml(cases_)));
    }
    if (std::cmp_equal(skipped, cases_.size())) {
      return absl::InvalidArgumentError("nothing was played; add --programs");
    }
    return exit_status_;
  }

 private:
  absl::Status TryFile(const std::string& path,
                       const std::vector<std::string>& arguments) {
    TENURE_ASSIGN_OR_RETURN(const model::ScenarioFile file,
                            model::LoadScenario(path));
    if (PassOverInFolder(file, arguments)) {
      cases_.push_back({file.written.name, "load",
                        report::JunitCase::Result::kSkipped,
                        "it needs --programs"});
      return absl::OkStatus();
    }
    TENURE_ASSIGN_OR_RETURN(const std::vector<model::TestCase> test_cases,
                            ChooseTestCases(file, /*live=*/false, &cases_));
    const uint64_t seed = FirstSeed(file.written.seed);
    if (tell_stories_) std::cout << report::Introduction(file.written);
    for (const model::TestCase& test_case : test_cases) {
      if (FLAGS_show_output) {
        // The worker is a fork, and would print what is buffered once more.
        std::cout.flush();
        model::ProgramRunner(path, &std::cerr).Run(test_case.scenario, seed);
      }
      const bool draw = !FLAGS_html.empty() && !page_.full();
      TENURE_ASSIGN_OR_RETURN(
          const Replayed replayed,
          Replay(path, test_case, {seed, runs_, jobs_}, tell_stories_ || draw,
                 FLAGS_json ? &std::cout : nullptr));
      Report(path, replayed, &test_case == &test_cases.front());
    }
    return absl::OkStatus();
  }

  void Report(const std::string& path, const Replayed& replayed,
              bool first_of_file) {
    const RunResult& run = replayed.run;
    cases_.push_back(AsJunitCase(path, replayed));
    if (!FLAGS_html.empty()) page_.Add(run);
    if (!run.ok()) exit_status_ = std::max(exit_status_, kExitCheckFailed);
    const std::string replay =
        run.ok() ? "" : "Replay: " + ReplayCommand(path, replayed) + "\n";
    if (FLAGS_json) {
      std::cerr << replay;
    } else if (tell_stories_) {
      std::cout << "\n" << report::Story(run, FLAGS_verbose) << replay;
      if (replayed.ranges.runs > 1) std::cout << SeedsSummary(replayed) << "\n";
    } else {
      table_.Add(path, replayed, first_of_file);
    }
  }

  const uint64_t runs_;
  const int jobs_;
  const bool tell_stories_;
  int exit_status_ = kExitOk;
  VerdictTable table_;
  std::vector<report::JunitCase> cases_;
  timeline::Page page_;
};

absl::StatusOr<int> Run(const std::vector<std::string>& arguments) {
  if (arguments.empty()) {
    return absl::InvalidArgumentError(
        "run needs a scenario file or a folder; try `tenure run incidents`");
  }
  if (FLAGS_show_output && !FLAGS_programs) {
    return absl::InvalidArgumentError(
        "--show_output is for real programs; add --programs");
  }
  TENURE_RETURN_IF_ERROR(CheckElectors());
  TENURE_RETURN_IF_ERROR(CheckRunner());
  TENURE_ASSIGN_OR_RETURN(const uint64_t runs, Runs(1, kMaxRuns));
  TENURE_ASSIGN_OR_RETURN(const int jobs, Jobs());
  std::vector<std::string> files;
  std::vector<absl::Status> empty_folders;
  for (const std::string& argument : arguments) {
    const absl::StatusOr<std::vector<std::string>> found =
        ScenarioFilesAt(Locate(argument));
    if (found.ok()) {
      files.insert(files.end(), found->begin(), found->end());
    } else {
      empty_folders.push_back(found.status());
    }
  }
  TENURE_RETURN_IF_ERROR(CheckReports({FLAGS_junit, FLAGS_html}, files));
  const bool one_file = arguments.size() == 1 && files.size() == 1 &&
                        files[0] == Locate(arguments[0]);
  const bool sweeps = absl::StrContains(FLAGS_set, ',');
  Replayer replayer(runs, jobs,
                    !FLAGS_json && ((one_file && !sweeps) || FLAGS_verbose));
  for (const absl::Status& status : empty_folders) {
    replayer.Refuse("folder", status);
  }
  for (const std::string& file : files) replayer.RunFile(file, arguments);
  return replayer.Finish();
}

}  // namespace

Command RunCommand() {
  return {.name = "run",
          .arguments = "PATH... [FLAG...]",
          .summary = "Play scenarios, and check that they do what they expect.",
          .details = R"(
  tenure run incidents
  tenure run incidents/kubernetes-125530 --html=timeline.html
  tenure run my-outage.txtpb --elector=client-go@0.34 --runs=1000
  tenure run my-outage.txtpb --set=release=true,false --set=lease_duration=15s,30s
  tenure run incidents/volcano-3835 --programs   (runs the real tenure exec)

A scenario is played once for each of its `expect` blocks. For one file, it prints
what happened, line by line. For a folder, or several values in --set, it prints a
table. A path that does not exist is looked for among the bundled scenarios
(`tenure list scenarios`). The path - is standard input.

With --programs it runs the commands that the file names, so read the file first.)",
          .flags = {"elector", "keep_settings", "expect", "set", "seed", "runs",
                    "jobs", "programs", "show_output", "verbose", "json",
                    "junit", "html"},
          .run = Run,
          .repeatable = {"set"},
          .flag_help = {
              {"elector",
               "use this elector for every candidate, or each of a list "
               "(A,B,...) in turn"},
              {"runs",
               "how many seeds each expectation must hold on (default 1)"}}};
}

}  // namespace tenure::cli
