#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "lib/os/status_macros.h"
#include "model/explore/search.h"
#include "model/format/scenario_file.h"
#include "tools/cli/checked_search.h"
#include "tools/cli/choose_runner.h"
#include "tools/cli/files.h"
#include "tools/cli/flags.h"
#include "tools/cli/replay.h"
#include "tools/cli/shard.h"
#include "tools/cli/shrunk_finding.h"
#include "tools/cli/test_cases.h"
#include "tools/commands/commands.h"
#include "tools/report/findings.h"
#include "tools/report/policy.h"
#include "tools/report/programs.h"
#include "tools/report/unchecked.h"
#include "tools/report/words.h"
#include "tools/timeline/page.h"
#include "tools/timeline/run_panel.h"

DEFINE_uint64(search_runs, 0,
              "after the replays, search this many seeds for faults that break "
              "the election");

namespace tenure::cli {
namespace {

using report::JunitCase;

// The flag's file, or else the one that Bazel's variable gives, or else "".
std::string OutputPath(const std::string& flag, const char* variable,
                       const std::string& suffix = "") {
  const char* path = std::getenv(variable);
  return !flag.empty() || path == nullptr ? flag : path + suffix;
}

// Each finding after the first gets its number, as in shrunk-2.txtpb.
std::string ShrunkPath(int number) {
  std::filesystem::path path =
      OutputPath(FLAGS_out, "TEST_UNDECLARED_OUTPUTS_DIR", "/shrunk.txtpb");
  if (path.empty() || number == 1) return path;
  return path.replace_filename(absl::StrCat(path.stem().string(), "-", number,
                                            path.extension().string()));
}

absl::Status WriteIfAsked(const std::string& path, const std::string& content) {
  return path.empty() ? absl::OkStatus() : WriteWhole(path, content);
}

class Suite {
 public:
  Suite(model::Shard shard, int jobs) : shard_(shard), jobs_(jobs) {}

  // The shards take the expectations in turn.
  absl::Status Replay(const model::ScenarioFile& file, uint64_t runs) {
    TENURE_ASSIGN_OR_RETURN(
        const std::vector<model::TestCase> test_cases,
        ChooseTestCases(file, /*live=*/false,
                        shard_.index == 0 ? &cases_ : nullptr));
    const uint64_t seed = FirstSeed(file.written.seed);
    for (const model::TestCase& test_case : test_cases) {
      if (turn_++ % shard_.count != shard_.index) continue;
      TENURE_ASSIGN_OR_RETURN(const Replayed replayed,
                              cli::Replay(file.path, test_case,
                                          {seed, runs, jobs_}, !page_.full()));
      page_.Add(replayed.run);
      cases_.push_back(AsJunitCase(file.path, replayed));
    }
    return absl::OkStatus();
  }

  absl::Status Search(const model::ScenarioFile& file) {
    TENURE_ASSIGN_OR_RETURN(const model::TestCase chosen, ChooseFleet(file));
    const model::Scenario& fleet = chosen.scenario;
    TENURE_ASSIGN_OR_RETURN(model::SearchOptions options,
                            SearchOptionsFor(file.path, fleet));
    options.runs = FLAGS_search_runs;
    // The other shards have all the seeds.
    if (options.runs <= shard_.index) return absl::OkStatus();
    const report::Stopwatch stopwatch;
    const auto runner = ChooseRunner(file.path);
    std::optional<model::Guidance> guidance;
    const model::SearchResult result =
        RunSearch(file.path, *runner, fleet, options, nullptr, guidance);
    std::cout << "Searched " << result.runs << " seeds.\n";
    JunitCase& test = cases_.emplace_back(JunitCase{
        .suite = fleet.name,
        .name = "search of " + report::FleetTitle(fleet, FLAGS_programs),
        .output =
            report::PassedOverText(result) +
            (guidance ? report::GuidanceText(*guidance) : "") +
            report::Wrap(report::ChangedText(chosen), "  ") +
            report::Wrap(report::UncheckedText(fleet.candidates,
                                               FLAGS_programs && !guidance),
                         "  "),
        .seconds = stopwatch.seconds()});
    if (const absl::Status status =
            CheckResult(file.path, fleet, result, /*max_cut_short=*/0);
        !status.ok()) {
      test.result = JunitCase::Result::kFailed;
      test.message = std::string(status.message());
      return absl::OkStatus();
    }
    if (!result.finding) return absl::OkStatus();
    TENURE_ASSIGN_OR_RETURN(
        const ShrunkFinding shrunk,
        Shrink(file.path, *runner, *result.finding, options));
    page_.Add(timeline::RunPanel(shrunk.run));
    test.result = JunitCase::Result::kFailed;
    test.message = absl::StrCat(Name(result.finding->kind), " at seed ",
                                result.finding->scenario.seed);
    test.detail = shrunk.Text();
    return WriteIfAsked(ShrunkPath(++shrunk_), shrunk.scenario);
  }

  void Refuse(const std::string& path, const absl::Status& status) {
    if (!status.ok()) {
      cases_.push_back({path, "load", JunitCase::Result::kError,
                        std::string(status.message())});
    }
  }

  absl::StatusOr<int> Finish() {
    int exit_status = kExitOk;
    for (const JunitCase& test : cases_) {
      const bool passed = test.result == JunitCase::Result::kPassed;
      const bool skipped = test.result == JunitCase::Result::kSkipped;
      const char* not_passed = skipped ? "SKIPPED " : "FAILED ";
      std::cout << report::Printable(absl::StrCat(
                       passed ? "PASSED " : not_passed, test.suite, ": ",
                       test.name, passed ? "" : ": ", test.message))
                << "\n"
                << test.output << test.detail;
      if (!passed && !skipped) {
        exit_status =
            std::max(exit_status, test.result == JunitCase::Result::kError
                                      ? kExitBadInput
                                      : kExitCheckFailed);
      }
    }
    TENURE_RETURN_IF_ERROR(WriteTimeline(
        OutputPath(FLAGS_html, "TEST_UNDECLARED_OUTPUTS_DIR", "/timeline.html"),
        page_));
    TENURE_RETURN_IF_ERROR(WriteIfAsked(
        OutputPath(FLAGS_junit, "XML_OUTPUT_FILE"), report::JunitXml(cases_)));
    return exit_status;
  }

 private:
  const model::Shard shard_;
  const int jobs_;
  uint64_t turn_ = 0;
  int shrunk_ = 0;
  timeline::Page page_;
  std::vector<JunitCase> cases_;
};

absl::StatusOr<int> Run(const std::vector<std::string>& arguments) {
  if (arguments.empty()) {
    return absl::InvalidArgumentError("test needs scenario files");
  }
  for (const char* flag :
       {"hunt", "faults", "without", "vary_timings", "guide", "out"}) {
    if (WasGiven(flag) && FLAGS_search_runs == 0) {
      return absl::InvalidArgumentError(absl::StrCat(
          "--", flag,
          " is for a search, and there is none without --search_runs"));
    }
  }
  TENURE_ASSIGN_OR_RETURN(const uint64_t runs,
                          Runs(FLAGS_programs ? 20 : 200, 1'000'000'000));
  TENURE_RETURN_IF_ERROR(CheckRunner());
  TENURE_RETURN_IF_ERROR(
      CheckReports({FLAGS_junit, FLAGS_html}, arguments, FLAGS_out));
  TENURE_ASSIGN_OR_RETURN(const model::Shard shard, CurrentShard());
  TENURE_ASSIGN_OR_RETURN(const int jobs, Jobs());
  Suite suite(shard, jobs);
  for (const std::string& argument : arguments) {
    const absl::StatusOr<model::ScenarioFile> file =
        model::LoadScenario(Locate(argument));
    suite.Refuse(argument,
                 file.ok() ? suite.Replay(*file, runs) : file.status());
    if (file.ok() && FLAGS_search_runs > 0) {
      suite.Refuse(argument, suite.Search(*file));
    }
  }
  return suite.Finish();
}

}  // namespace

Command TestCommand() {
  return {
      .name = "test",
      .arguments = "FILE... [FLAG...]",
      .summary =
          "Test scenarios in CI: replay them on many seeds, then search.",
      .details = R"(
  tenure test manager.txtpb --programs --search_runs=200 --junit=results.xml --out=found.txtpb

Each `expect` block must hold on every seed. With --search_runs, random faults
must then cause no violation. The exit status is 1 if either fails.

tenure_scenario_test runs this command under Bazel. There it follows Bazel's
sharding, and writes its three files where Bazel collects them.)",
      .flags = {"elector", "keep_settings", "expect", "seed", "runs",
                "search_runs", "faults", "without", "hunt", "vary_timings",
                "shard", "jobs", "programs", "guide", "junit", "html", "out"},
      .run = Run,
      .flag_help = {{"runs",
                     "how many seeds each expectation must hold on (default "
                     "200, or 20 with --programs)"},
                    {"out",
                     "if the search finds a violation, save its shrunk "
                     "scenario to this file"}}};
}

}  // namespace tenure::cli
