#include "tools/run/run_command.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <iostream>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "model/format/scenario_file.h"
#include "sim/status_macros.h"
#include "tools/cli/files.h"
#include "tools/cli/flags.h"
#include "tools/report/junit.h"
#include "tools/report/run_json.h"
#include "tools/report/story.h"
#include "tools/report/timeline.h"
#include "tools/report/words.h"
#include "tools/run/replay.h"

DEFINE_string(expect, "",
              "play only the expectation with this name, or this place from 1");

namespace tenure::cli {
namespace {

using report::Played;

constexpr uint64_t kMostRuns = 1'000'000'000;

constexpr size_t kMostTimelines = 20;

// "" stands for the file's own choice.
std::vector<std::string> Electors() {
  return absl::StrSplit(FLAGS_elector, ',');
}

class Replayer {
 public:
  Replayer(uint64_t runs, int jobs, bool tell_stories)
      : runs_(runs), jobs_(jobs), tell_stories_(tell_stories) {}

  void RunFile(const std::string& path) {
    if (const absl::Status status = TryFile(path); !status.ok()) {
      Refuse(path, status);
    }
  }

  void Refuse(const std::string& path, const absl::Status& status) {
    const std::string message =
        report::Printable(std::string(status.message()));
    std::cerr << message << "\n";
    cases_.push_back({path, "load", report::TestCase::Result::kError, message});
    exit_status_ = kExitBadInput;
  }

  absl::StatusOr<int> Finish() {
    if (rows_.size() > 1) {
      std::cout << report::Table(rows_) << "\n"
                << failures_ << passed_ << " of " << rows_.size() - 1
                << " as expected"
                << (runs_ > 1 ? absl::StrCat(" on each of ", runs_, " seeds")
                              : "")
                << ". Run one file to read its story.\n";
    }
    if (!drawn_.empty()) {
      std::vector<const Played*> runs;
      runs.reserve(drawn_.size());
      for (const Played& played : drawn_) runs.push_back(&played);
      TENURE_RETURN_IF_ERROR(
          WriteWhole(FLAGS_html, report::TimelineHtml(runs)));
      if (cases_.size() > kMostTimelines) {
        std::cerr << FLAGS_html << " has only the first " << kMostTimelines
                  << " runs\n";
      }
    }
    if (!FLAGS_junit.empty()) {
      TENURE_RETURN_IF_ERROR(WriteWhole(FLAGS_junit, report::JunitXml(cases_)));
    }
    return exit_status_;
  }

 private:
  absl::Status TryFile(const std::string& path) {
    TENURE_ASSIGN_OR_RETURN(const model::ScenarioFile file,
                            model::LoadScenario(path));
    std::vector<model::Play> plays;
    for (const std::string& elector : Electors()) {
      TENURE_ASSIGN_OR_RETURN(const std::vector<model::Play> more,
                              file.Plays(elector));
      plays.insert(plays.end(), more.begin(), more.end());
    }
    if (!FLAGS_expect.empty()) {
      std::erase_if(plays, [](const model::Play& play) {
        return play.name != FLAGS_expect &&
               absl::StrCat(play.number) != FLAGS_expect;
      });
      if (plays.empty()) {
        return absl::InvalidArgumentError(
            absl::StrCat(path, ": no expectation is \"", FLAGS_expect, "\""));
      }
    }
    const uint64_t seed = WasGiven("seed") ? FLAGS_seed : file.written.seed;
    if (tell_stories_) std::cout << report::Introduction(file.written);
    for (const model::Play& play : plays) {
      for (uint64_t i = 0; FLAGS_json && i < runs_; ++i) {
        const Played played = report::PlayOnce(play, seed + i, false);
        TENURE_RETURN_IF_ERROR(CheckSize(path, played.outcome));
        std::cout << report::RunJson(played).Dump() << "\n";
      }
      const bool draw = !FLAGS_html.empty() && drawn_.size() < kMostTimelines;
      TENURE_ASSIGN_OR_RETURN(
          Played played,
          Replay(path, draw ? drawn_plays_.emplace_back(play) : play, seed,
                 runs_, jobs_, tell_stories_ || draw));
      Report(path, played, &play == &plays.front());
      if (draw) drawn_.push_back(std::move(played));
    }
    return absl::OkStatus();
  }

  void Report(const std::string& path, const Played& played,
              bool first_of_file) {
    cases_.push_back(AsTestCase(path, played));
    passed_ += played.ok() ? 1 : 0;
    if (!played.ok()) exit_status_ = std::max(exit_status_, kExitCheckFailed);
    const std::string replay =
        played.ok()
            ? ""
            : absl::StrCat("Replay: ", ReplayCommand(path, played), "\n");
    if (FLAGS_json) {
      std::cerr << replay;
    } else if (tell_stories_) {
      std::cout << "\n" << report::Story(played, FLAGS_verbose) << replay;
      if (played.ok() && runs_ > 1) {
        std::cout << "So are the next " << runs_ - 1 << " seeds.\n";
      }
    } else {
      const model::History& history = played.outcome.history;
      rows_.push_back(
          {first_of_file ? report::Printable(played.scenario().name) : "",
           report::PlayName(played), report::VerdictSummary(played.outcome),
           history.terms.empty()
               ? "always"
               : report::Secs(played.outcome.verdict.max_leaderless),
           absl::StrCat(history.restarts), played.ok() ? "yes" : "NO"});
      if (played.ok()) return;
      absl::StrAppend(&failures_, "FAILED ",
                      report::Printable(played.scenario().name), " under ",
                      report::PlayName(played), ": ", cases_.back().message,
                      "\n", replay, "\n");
    }
  }

  const uint64_t runs_;
  const int jobs_;
  const bool tell_stories_;
  int exit_status_ = kExitOk;
  int passed_ = 0;
  std::vector<std::vector<std::string>> rows_ = {
      {"SCENARIO", "ELECTOR", "VERDICT", "NO LEADER", "RESTARTS", "EXPECTED"}};
  std::string failures_;
  std::vector<report::TestCase> cases_;
  // The runs for --html point into these.
  std::deque<model::Play> drawn_plays_;
  std::vector<Played> drawn_;
};

absl::StatusOr<int> Run(const std::vector<std::string>& arguments) {
  if (arguments.empty()) {
    return absl::InvalidArgumentError(
        "run needs a scenario file or a folder; try `tenure run incidents`");
  }
  for (const std::string& elector : Electors()) {
    if (WasGiven("elector")) {
      TENURE_RETURN_IF_ERROR(model::PrepareElector(elector, {}).status());
    }
  }
  TENURE_ASSIGN_OR_RETURN(const uint64_t runs, Runs(1, kMostRuns));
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
  TENURE_RETURN_IF_ERROR(CheckWritable(FLAGS_junit, files));
  TENURE_RETURN_IF_ERROR(CheckWritable(FLAGS_html, files));
  if (!FLAGS_html.empty() && FLAGS_html == FLAGS_junit) {
    return absl::InvalidArgumentError("--html and --junit name the same file");
  }
  const bool one_file = arguments.size() == 1 && files.size() == 1 &&
                        files[0] == Locate(arguments[0]);
  Replayer replayer(runs, jobs, !FLAGS_json && (one_file || FLAGS_verbose));
  for (const absl::Status& status : empty_folders) {
    replayer.Refuse("folder", status);
  }
  for (const std::string& file : files) replayer.RunFile(file);
  return replayer.Finish();
}

}  // namespace

const Command& RunCommand() {
  static const auto* const kCommand =
      new Command{.name = "run",
                  .arguments = "PATH... [FLAG...]",
                  .summary = "Play scenarios and check what they expect.",
                  .details = R"(
One file is told as a story; a folder gives a table of verdicts. A scenario is
played once for each of its expectations. A path that does not exist is looked
for among the bundled scenarios (`tenure list scenarios`). --elector takes a list.

  tenure run incidents
  tenure run incidents/kubernetes-125530 --html=timeline.html
  tenure run my-outage.txtpb --elector=client-go@0.34 --runs=1000)",
                  .flags = {"elector", "expect", "seed", "runs", "jobs",
                            "verbose", "json", "junit", "html"},
                  .run = Run};
  return *kCommand;
}

}  // namespace tenure::cli
