#include "model/explore/search.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <iostream>
#include <limits>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "lib/os/status_macros.h"
#include "model/format/scenario_file.h"
#include "nlohmann/json.hpp"
#include "tools/cli/checked_search.h"
#include "tools/cli/choose_runner.h"
#include "tools/cli/files.h"
#include "tools/cli/flags.h"
#include "tools/cli/merge.h"
#include "tools/cli/shrunk_finding.h"
#include "tools/cli/surveys.h"
#include "tools/cli/test_cases.h"
#include "tools/commands/commands.h"
#include "tools/report/findings.h"
#include "tools/report/policy.h"
#include "tools/report/programs.h"
#include "tools/report/unchecked.h"
#include "tools/report/words.h"

DECLARE_string(hunt);
DEFINE_int32(max_faults, 0,
             "the most faults in one run (default 6, or 2 with --exhaustive)");
DEFINE_string(max_length, "",
              "the longest fault or delay (default: three lease durations)");
DEFINE_string(time, "", "stop after this much real time, such as 5m");
DEFINE_bool(exhaustive, false,
            "try every placement of up to --max_faults faults, in place of "
            "random ones");
DEFINE_bool(all, false, "list every distinct failure, and not only the first");
DEFINE_bool(
    merge, false,
    "combine the JSON files that the shards of an --all search printed");

namespace tenure::cli {
namespace {

using Clock = std::chrono::steady_clock;

constexpr uint64_t kMaxRuns = std::numeric_limits<int64_t>::max();
constexpr int kExitInterrupted = 130;
// With --all or several fleets, where every seed is played.
constexpr uint64_t kUsualSurveyRuns = 10'000;

std::atomic<int> interrupts = 0;

void OnInterrupt(int /*signal*/) { ++interrupts; }

// Keeps the time budget, and a line of progress on a terminal.
class Progress {
 public:
  explicit Progress(std::optional<Duration> budget)
      : deadline_(budget ? started_ + *budget : Clock::time_point::max()) {}
  ~Progress() {
    if (shown_ > 0) std::cerr << "\r\033[K";
  }

  bool KeepGoing(uint64_t runs) {
    const Clock::time_point now = Clock::now();
    const int64_t tick = (now - started_) / std::chrono::milliseconds(250);
    if (terminal_ && tick > shown_ && shown_.exchange(tick) < tick) {
      std::cerr << absl::StrCat("\r", runs, " runs, ", runs * 4 / tick,
                                " a second\033[K");
    }
    return interrupts == 0 && now < deadline_;
  }

 private:
  const Clock::time_point started_ = Clock::now();
  const Clock::time_point deadline_;
  // Real programs have a line of their own.
  const bool terminal_ = !FLAGS_programs && isatty(STDERR_FILENO) != 0;
  std::atomic<int64_t> shown_ = 0;
};

absl::StatusOr<model::SearchOptions> ReadOptions(const std::string& path,
                                                 const model::Scenario& fleet,
                                                 bool is_survey) {
  TENURE_ASSIGN_OR_RETURN(model::SearchOptions options,
                          SearchOptionsFor(path, fleet));
  if (is_survey) options.runs = kUsualSurveyRuns;
  if (FLAGS_exhaustive) options.max_faults = 2;
  if (WasGiven("max_faults")) options.max_faults = FLAGS_max_faults;
  if (options.max_faults < 1 || options.max_faults > 100) {
    return absl::InvalidArgumentError("--max_faults must be from 1 to 100");
  }
  if (WasGiven("max_length")) {
    TENURE_ASSIGN_OR_RETURN(options.max_length, DurationFlag("max_length"));
    if (*options.max_length < std::chrono::milliseconds(1)) {
      return absl::InvalidArgumentError("--max_length must be at least 1ms");
    }
  }
  if (FLAGS_exhaustive && WasGiven("runs")) {
    return absl::InvalidArgumentError(
        "--exhaustive decides its own runs; bound it with --time, --max_faults "
        "or the file's duration");
  }
  if (FLAGS_exhaustive && FLAGS_programs) {
    return absl::InvalidArgumentError(
        "--exhaustive places faults on an elector's timers, which cannot be "
        "seen in a real program; leave out one of them");
  }
  if (FLAGS_programs) options.runs = kUsualProgramRuns;
  if (FLAGS_exhaustive && options.vary_timings) {
    return absl::InvalidArgumentError(
        "--exhaustive tries one set of timings; leave out --vary_timings");
  }
  if (FLAGS_exhaustive &&
      DescribePlacements(model::ModelRunner(), fleet, options).moments >
          model::kMaxMoments) {
    return absl::InvalidArgumentError(absl::StrCat(
        path, ": --exhaustive takes a run of at most ", model::kMaxMoments,
        " requests and timers; shorten its duration"));
  }
  TENURE_ASSIGN_OR_RETURN(
      options.runs, Runs(WasGiven("time") ? kMaxRuns : options.runs, kMaxRuns));
  return options;
}

std::string Summary(const model::SearchOptions& options,
                    const model::SearchResult& result) {
  std::string text = absl::StrCat(
      result.finding
          ? absl::StrCat("Found ", Name(result.finding->kind), " after ")
          : absl::StrCat("No ", FLAGS_hunt.empty() ? "violation" : FLAGS_hunt,
                         " in "),
      result.runs, FLAGS_programs ? " runs of real programs" : " runs");
  if (result.finding && !FLAGS_exhaustive) {
    absl::StrAppend(&text, ", at seed ", result.finding->scenario.seed);
  }
  if (options.shard.count > 1) {
    absl::StrAppend(&text, " of shard ", options.shard.index, "/",
                    options.shard.count);
  }
  if (result.stopped) {
    absl::StrAppend(
        &text, interrupts > 0 ? "; interrupted" : "; the time is up",
        FLAGS_exhaustive ? ", so NOT every placement was tried" : "");
  } else if (FLAGS_exhaustive && !result.finding) {
    text += "; every placement was tried";
  }
  if (result.cut_short > 0) {
    absl::StrAppend(&text, "; ", result.cut_short,
                    " runs passed the simulator's limits and were cut short");
  }
  return text + ".\n" + report::PassedOverText(result);
}

std::string FleetText(const model::Scenario& fleet,
                      const model::SearchOptions& options) {
  std::string title = report::FleetTitle(fleet, options.real_programs);
  if (options.real_programs) return title;
  return absl::StrCat(
      title, ", ",
      options.vary_timings ? "with varied timings" : report::PolicyText(fleet));
}

// Saves it if asked to, and adds it to both forms of the report.
absl::Status ReportFinding(const model::Finding& finding,
                           const ShrunkFinding& shrunk, std::string& text,
                           report::Json& json) {
  if (!FLAGS_out.empty()) {
    TENURE_RETURN_IF_ERROR(WriteWhole(FLAGS_out, shrunk.scenario));
  }
  const model::Scenario& scenario = shrunk.test_case->scenario;
  json.update(
      {{"kind", Name(finding.kind)},
       {"seed", finding.scenario.seed},
       {"faults", scenario.faults.size()},
       {"candidates", scenario.candidates.size() -
                          std::ranges::count_if(scenario.candidates,
                                                &model::Candidate::is_spare)},
       {"scenario", shrunk.scenario}});
  shrunk.AddShares(json);
  absl::StrAppend(&text, "Shrunk from ", finding.scenario.faults.size(),
                  " faults to ", scenario.faults.size(), ":\n\n",
                  shrunk.Text());
  if (FLAGS_out.empty()) {
    text += "Add --out=FILE to save the scenario.\n";
  } else {
    absl::StrAppend(&text, "Replay: ", ProgramName(), " run ",
                    ShellWord(FLAGS_out), FLAGS_programs ? " --programs" : "",
                    "\n");
  }
  return absl::OkStatus();
}

// How many of the core's probes this fleet could reach.
size_t CoreProbes(const model::Scenario& fleet) {
  // A real program's core cannot be seen into.
  if (FLAGS_programs) return 0;
  size_t probes = 0;
  for (const model::Candidate& candidate : fleet.candidates) {
    if (candidate.elector != "tenure") continue;
    if (candidate.settings.on_loss == model::OnLoss::kPause) {
      return kProbeNames.size();
    }
    probes = kProbesWithoutPausing;
  }
  return probes;
}

absl::StatusOr<int> Merge(const std::vector<std::string>& paths) {
  if (paths.empty()) {
    return absl::InvalidArgumentError(
        "--merge needs the files that `search --all --json --shard=...` "
        "printed");
  }
  for (const std::string& flag : SearchCommand().flags) {
    const std::set<std::string> allowed = {"merge", "all", "json",
                                           "out",   "svg", "verbose"};
    if (WasGiven(flag.c_str()) && !allowed.contains(flag)) {
      return absl::InvalidArgumentError(
          absl::StrCat("--merge plays nothing, so leave out --", flag));
    }
  }
  TENURE_ASSIGN_OR_RETURN(const std::vector<report::Json> surveys,
                          MergeSurveys(paths));
  TENURE_RETURN_IF_ERROR(CheckSurveyOutputs(paths));
  return ReportSurveys(surveys);
}

absl::StatusOr<int> Survey(const std::string& path,
                           const std::vector<model::TestCase>& fleets,
                           std::optional<Duration> budget) {
  if (FLAGS_exhaustive) {
    return absl::InvalidArgumentError(
        "--exhaustive takes one elector with one set of settings, and stops at "
        "its first finding");
  }
  if (budget && fleets.size() > 1) {
    return absl::InvalidArgumentError(
        "electors and settings are compared on the same seeds, so give --runs "
        "and not --time");
  }
  if (!FLAGS_out.empty() && !FLAGS_all) {
    return absl::InvalidArgumentError(
        "--out needs --all here, which finds the scenarios to save");
  }
  std::vector<model::SearchOptions> options;
  for (const model::TestCase& fleet : fleets) {
    TENURE_ASSIGN_OR_RETURN(
        options.emplace_back(),
        ReadOptions(path, fleet.scenario, /*is_survey=*/true));
  }
  TENURE_RETURN_IF_ERROR(CheckSurveyOutputs({path}));
  std::vector<report::Json> surveys;
  for (size_t i = 0; i < fleets.size() && interrupts == 0; ++i) {
    Progress progress(budget);
    TENURE_ASSIGN_OR_RETURN(
        surveys.emplace_back(),
        SurveyOne(
            path, fleets[i], options[i], FLAGS_all,
            [&](uint64_t runs) { return progress.KeepGoing(runs); },
            [](uint64_t) { return interrupts < 2; }));
  }
  if (surveys.empty()) return kExitInterrupted;
  TENURE_ASSIGN_OR_RETURN(const int status, ReportSurveys(surveys));
  return status == kExitOk && interrupts > 0 ? kExitInterrupted : status;
}

absl::StatusOr<int> Run(const std::vector<std::string>& arguments) {
  if (FLAGS_merge) return Merge(arguments);
  if (arguments.size() != 1) {
    return absl::InvalidArgumentError(
        "search needs one scenario file; try `tenure search fleets/tenure`");
  }
  TENURE_ASSIGN_OR_RETURN(const model::ScenarioFile file,
                          model::LoadScenario(Locate(arguments[0])));
  TENURE_ASSIGN_OR_RETURN(const std::vector<model::TestCase> fleets,
                          ChooseFleets(file));
  TENURE_RETURN_IF_ERROR(CheckRunner());
  std::optional<Duration> budget;
  if (WasGiven("time")) {
    TENURE_ASSIGN_OR_RETURN(budget, DurationFlag("time"));
  }
  std::signal(SIGINT, OnInterrupt);
  std::signal(SIGTERM, OnInterrupt);
  if (FLAGS_all || fleets.size() > 1 || !FLAGS_svg.empty()) {
    return Survey(file.path, fleets, budget);
  }

  const model::TestCase& chosen = fleets.front();
  const model::Scenario& fleet = chosen.scenario;
  TENURE_ASSIGN_OR_RETURN(const model::SearchOptions options,
                          ReadOptions(file.path, fleet, /*is_survey=*/false));
  TENURE_RETURN_IF_ERROR(CheckWritable(FLAGS_out, {file.path}));
  const auto runner = ChooseRunner(file.path);
  if (FLAGS_exhaustive && !FLAGS_json) {
    std::cout << report::PlacementsText(fleet, options) << "\n" << std::flush;
  }

  model::SearchResult result;
  std::optional<model::Guidance> guidance;
  {
    Progress progress(budget);
    const model::KeepGoing keep_going = [&](uint64_t runs) {
      return progress.KeepGoing(runs);
    };
    result = FLAGS_exhaustive ? SearchExhaustively(model::ModelRunner(), fleet,
                                                   options, keep_going)
                              : RunSearch(file.path, *runner, fleet, options,
                                          keep_going, guidance);
  }
  if (interrupts == 0 || result.finding || !result.error.ok()) {
    TENURE_RETURN_IF_ERROR(
        CheckResult(file.path, fleet, result, result.runs / kRunsPerCutShort));
  }
  const size_t core_probes = CoreProbes(fleet);
  report::Json json;
  json.update({{"elector", FleetName(fleet)},
               {"runs", result.runs},
               {"found", result.finding.has_value()}});
  json.update({{"stopped_early", result.stopped},
               {"runs_cut_short", result.cut_short},
               {"runs_passed_over", result.passed_over}});
  report::AddPolicy(chosen, json, FLAGS_programs);
  // The model also speaks of programs, when it guides or replays a finding.
  const bool no_model =
      FLAGS_programs && !guidance && !(result.finding && HasModel(fleet));
  json["unchecked_models"] =
      report::UncheckedModels(fleet.candidates, no_model);
  std::string text = absl::StrCat(
      Summary(options, result), "Candidates: ", FleetText(fleet, options),
      ".\n", report::Wrap(report::ChangedText(chosen), ""),
      report::Wrap(report::UncheckedText(fleet.candidates, no_model), ""));
  if (!result.finding && !fleet.faults.empty()) {
    text +=
        "The file's own faults were in every run, and may hide what others "
        "would do.\n";
  }
  if (FLAGS_programs) json["programs"] = report::ProgramNames(fleet);
  if (guidance) {
    text += report::GuidanceText(*guidance);
    json["guidance"] = report::GuidanceJson(*guidance);
  }
  if (result.finding) {
    const int before = interrupts;
    TENURE_ASSIGN_OR_RETURN(
        const ShrunkFinding shrunk,
        Shrink(file.path, *runner, *result.finding, options,
               [before](uint64_t) { return interrupts == before; }));
    TENURE_RETURN_IF_ERROR(ReportFinding(*result.finding, shrunk, text, json));
    if (interrupts > before) {
      text += "Shrinking was interrupted, so less may be enough.\n";
      json["shrinking_interrupted"] = true;
    }
  }
  report::AddCoverage(result.coverage, core_probes, json);
  // The rare paths are those of a Lease.
  if ((!result.finding || FLAGS_verbose) && !fleet.able_to_lead) {
    absl::StrAppend(&text, "\n",
                    report::CoverageText(result.coverage, core_probes));
  }
  std::cout << (FLAGS_json ? report::Dump(json) + "\n" : text);
  if (result.finding) return kExitCheckFailed;
  return interrupts > 0 ? kExitInterrupted : kExitOk;
}

}  // namespace

Command SearchCommand() {
  return {.name = "search",
          .arguments = "FILE [FLAG...]",
          .summary =
              "Look for faults that break an election, and shrink them to a "
              "short scenario.",
          .details = R"(
  tenure search fleets/client-go --faults=network --hunt=FOREIGN_RELEASE --out=bug.txtpb
  tenure search fleets/client-go --all --without=delete_lease,edit_lease
  tenure search fleets/client-go --elector=client-go@0.31,client-go@0.37 --set=release=true,false
  tenure search fleets/tenure --vary_timings --time=1m
  tenure search fleets/tenure-short --exhaustive --max_faults=2
  tenure search --merge shard-0.json shard-1.json

FILE describes the candidates. Each seed adds random faults, which end before the
run does. Without --faults, it uses only those that a correct elector survives.
It stops at the first violation, unless you give --all. With several electors, or
several values in --set, it prints one table of how often each fails.

The exit status is 1 if something was found, and 2 if the search could not have
found anything. Ctrl-C reports what there is so far, with status 130 if that is nothing.)",
          .flags = {"elector",  "keep_settings", "expect",     "set",
                    "all",      "merge",         "hunt",       "faults",
                    "without",  "max_faults",    "max_length", "runs",
                    "time",     "seed",          "exhaustive", "vary_timings",
                    "programs", "guide",         "shard",      "jobs",
                    "out",      "svg",           "verbose",    "json"},
          .run = Run,
          .repeatable = {"set"},
          .flag_help = {
              {"elector",
               "use this elector for every candidate, or compare a list of "
               "them (A,B,...)"},
              {"runs",
               "how many seeds to try (default 100000; 10000 with --all or a "
               "table; 500 with --programs)"},
              {"out",
               "save the shrunk scenario to this file, or with --all each one "
               "to this empty folder"},
              {"verbose",
               "show every request, or with --all explain every finding"}}};
}

}  // namespace tenure::cli
