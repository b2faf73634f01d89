#include "tools/test/test_command.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <deque>
#include <iostream>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "model/format/scenario_file.h"
#include "model/format/scenario_writer.h"
#include "model/search/search.h"
#include "sim/status_macros.h"
#include "tools/cli/files.h"
#include "tools/cli/flags.h"
#include "tools/report/story.h"
#include "tools/report/timeline.h"
#include "tools/report/words.h"
#include "tools/run/replay.h"
#include "tools/search/findings.h"
#include "tools/search/shard.h"

DEFINE_uint64(search_runs, 0,
              "how many seeds to search, with the file as the fleet");
DECLARE_string(faults);
DECLARE_string(hunt);

namespace tenure::cli {
namespace {

using report::Played;
using report::TestCase;

absl::Status WriteIfAsked(const char* variable, const std::string& suffix,
                          const std::string& content) {
  const char* path = std::getenv(variable);
  return path == nullptr ? absl::OkStatus()
                         : WriteWhole(path + suffix, content);
}

absl::Status WriteOutput(const std::string& name, const std::string& content) {
  return WriteIfAsked("TEST_UNDECLARED_OUTPUTS_DIR", "/" + name, content);
}

class Suite {
 public:
  Suite(model::Shard shard, int jobs) : shard_(shard), jobs_(jobs) {}

  // The shards take the expectations in turn.
  absl::Status Replay(const model::ScenarioFile& file, uint64_t runs) {
    TENURE_ASSIGN_OR_RETURN(const std::vector<model::Play> plays,
                            file.Plays(FLAGS_elector));
    for (const model::Play& play : plays) {
      if (turn_++ % shard_.count != shard_.index) continue;
      TENURE_ASSIGN_OR_RETURN(
          shown_.emplace_back(),
          cli::Replay(file.path, plays_.emplace_back(play), file.written.seed,
                      runs, jobs_, true));
      cases_.push_back(AsTestCase(file.path, shown_.back()));
    }
    return absl::OkStatus();
  }

  absl::Status Search(const model::ScenarioFile& file) {
    TENURE_ASSIGN_OR_RETURN(const model::Scenario fleet,
                            file.With(FLAGS_elector));
    model::SearchOptions options{.first_seed = fleet.seed,
                                 .runs = FLAGS_search_runs,
                                 .shard = shard_,
                                 .jobs = jobs_};
    TENURE_ASSIGN_OR_RETURN(options.kinds,
                            model::ParseFaultKinds(FLAGS_faults));
    TENURE_ASSIGN_OR_RETURN(options.hunt, model::ParseHunt(FLAGS_hunt));
    const model::SearchResult result = model::Search(fleet, options);
    TestCase& test = cases_.emplace_back(
        TestCase{fleet.name, absl::StrCat("search of ", FleetName(fleet))});
    std::cout << "Searched " << result.runs << " seeds.\n";
    if (result.cut_short > 0) {
      test.result = TestCase::Result::kFailed;
      test.message =
          absl::StrCat(result.cut_short, " runs passed the simulator's limits");
    }
    if (!result.finding) return absl::OkStatus();
    const model::Play& play =
        plays_.emplace_back(ShrunkPlay(*result.finding, options.hunt.endless));
    const std::string scenario = WriteScenario(play.scenario, play.expectation);
    shown_.push_back(report::PlayOnce(play, play.scenario.seed, true));
    test.result = TestCase::Result::kFailed;
    test.message = absl::StrCat(Name(result.finding->kind), " at seed ",
                                result.finding->scenario.seed);
    test.detail =
        absl::StrCat(scenario, "\n", report::Story(shown_.back(), false));
    return WriteOutput(shrunk_++ == 0
                           ? "shrunk.txtpb"
                           : absl::StrCat("shrunk-", shrunk_, ".txtpb"),
                       scenario);
  }

  void Refuse(const std::string& path, const absl::Status& status) {
    if (!status.ok()) {
      cases_.push_back({path, "load", TestCase::Result::kError,
                        std::string(status.message())});
    }
  }

  absl::StatusOr<int> Finish() {
    int exit_status = kExitOk;
    for (const TestCase& test : cases_) {
      const bool passed = test.result == TestCase::Result::kPassed;
      std::cout << report::Printable(absl::StrCat(
                       passed ? "PASSED " : "FAILED ", test.suite, ": ",
                       test.name, passed ? "" : ": ", test.message))
                << "\n"
                << test.detail;
      if (!passed) {
        exit_status =
            std::max(exit_status, test.result == TestCase::Result::kError
                                      ? kExitBadInput
                                      : kExitCheckFailed);
      }
    }
    std::vector<const Played*> runs;
    runs.reserve(shown_.size());
    for (const Played& played : shown_) runs.push_back(&played);
    if (!runs.empty()) {
      TENURE_RETURN_IF_ERROR(
          WriteOutput("timeline.html", report::TimelineHtml(runs)));
    }
    TENURE_RETURN_IF_ERROR(
        WriteIfAsked("XML_OUTPUT_FILE", "", report::JunitXml(cases_)));
    return exit_status;
  }

 private:
  const model::Shard shard_;
  const int jobs_;
  uint64_t turn_ = 0;
  int shrunk_ = 0;
  // The runs point into these.
  std::deque<model::Play> plays_;
  std::vector<Played> shown_;
  std::vector<TestCase> cases_;
};

absl::StatusOr<int> Run(const std::vector<std::string>& arguments) {
  if (arguments.empty()) {
    return absl::InvalidArgumentError("test needs scenario files");
  }
  TENURE_ASSIGN_OR_RETURN(const uint64_t runs, Runs(200, 1'000'000'000));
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

const Command& TestCommand() {
  static const auto* const kCommand = new Command{
      .name = "test",
      .arguments = "FILE... [FLAG...]",
      .summary =
          "Replay and search as a Bazel test; tenure_scenario_test calls this.",
      .details = R"(
Plays each expectation on 200 seeds, then searches if asked to. It honours
Bazel's sharding, and writes JUnit XML, the timeline and any shrunk scenario
where Bazel collects them.)",
      .flags = {"elector", "runs", "search_runs", "faults", "hunt", "shard",
                "jobs"},
      .run = Run};
  return *kCommand;
}

}  // namespace tenure::cli
