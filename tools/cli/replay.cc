#include "tools/cli/replay.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <optional>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "lib/os/status_macros.h"
#include "nlohmann/json.hpp"
#include "sim/parallel.h"
#include "tools/cli/choose_runner.h"
#include "tools/cli/dispatch.h"
#include "tools/cli/files.h"
#include "tools/cli/flags.h"
#include "tools/cli/silent_programs.h"
#include "tools/cli/test_cases.h"
#include "tools/report/figures.h"
#include "tools/report/policy.h"
#include "tools/report/programs.h"
#include "tools/report/run_json.h"
#include "tools/report/story.h"
#include "tools/report/unchecked.h"
#include "tools/report/words.h"

namespace tenure::cli {
namespace {

// Of many runs, the least is the one to show.
auto Rank(const report::RunResult& run, const Seeds& seeds,
          const model::ManySeeds& together) {
  return std::tuple(run.outcome.status.ok(), run.ok(), run.deterministic(),
                    !together.Illustrates(run.outcome.verdict),
                    run.seed - seeds.first);
}

// Takes the runs' objects in any order, and prints them in theirs.
class JsonLines {
 public:
  void Print(uint64_t index, report::Json object, std::ostream& out) {
    early_[index] = std::move(object);
    while (const auto due = early_.extract(next_)) {
      // Most seeds are played once, so the first speaks for them.
      report::Json& deterministic = due.mapped()["deterministic"];
      if (next_++ == 0) first_repeats_ = deterministic;
      if (!first_repeats_) deterministic = false;
      out << report::Dump(due.mapped()) << "\n";
    }
  }

 private:
  std::map<uint64_t, report::Json> early_;
  uint64_t next_ = 0;
  bool first_repeats_ = true;
};

// It follows the objects of the runs.
report::Json BoundsJson(const Replayed& replayed) {
  const report::RunResult& run = replayed.run;
  report::Json bounds = report::Json::array();
  for (const auto& [text, holds] : replayed.bounds) {
    bounds.push_back({{"result", text}, {"ok", holds}});
  }
  report::Json json = {{"scenario", run.scenario().name},
                       {"elector", FleetName(run.scenario())},
                       {"expect", run.test_case->name},
                       {"seeds", replayed.ranges.runs},
                       {"ok", run.ok()},
                       {"mismatches", run.mismatches},
                       {"bounds", bounds}};
  report::AddPolicy(*run.test_case, json, run.real());
  return json;
}

}  // namespace

absl::Status RuleOutTheServer(const model::Runner& runner,
                              const report::RunResult& run) {
  const bool in_doubt =
      !run.outcome.not_served.empty() || !run.outcome.unready_service.empty();
  if (!in_doubt || run.scenario().faults.empty()) {
    return absl::OkStatus();
  }
  model::Scenario calm = run.scenario();
  calm.faults.clear();
  const model::Outcome outcome = runner.Run(calm, run.seed);
  if (!outcome.Failed()) return absl::OkStatus();
  return {outcome.status.code(),
          absl::StrCat(outcome.status.message(),
                       "\n(in a run with the scenario's faults left out)")};
}

absl::Status InFile(const std::string& path, const absl::Status& status) {
  if (!absl::IsResourceExhausted(status)) return status;
  return model::ErrorAt(path, 1, std::string(status.message()));
}

absl::Status NotDeterministic(const std::string& path,
                              const model::Scenario& scenario, uint64_t seed) {
  return absl::FailedPreconditionError(absl::StrCat(
      path, ": seed ", seed, " gave two different runs, so ",
      FleetName(scenario),
      " is not deterministic. An elector must take time only from `now`, take "
      "randomness only from its seed, and share no state between instances"));
}

absl::StatusOr<Replayed> Replay(const std::string& path,
                                const model::TestCase& test_case, Seeds seeds,
                                bool with_log, std::ostream* json) {
  seeds.count = std::max(seeds.count, test_case.expectation.seeds);
  model::ManySeeds together(test_case.expectation);
  const auto runner =
      ChooseRunner(path, /*story_follows=*/with_log && FLAGS_html.empty() &&
                             seeds.count == 1);
  const bool real = runner->hosting() != model::Hosting::kModels;
  const report::Stopwatch stopwatch;
  std::optional<Replayed> replayed;
  model::SeedRanges ranges;
  JsonLines lines;
  std::mutex mutex;
  sim::ParallelFor(
      seeds.count, seeds.jobs, [&](uint64_t index, int /*worker*/) {
        report::RunResult run =
            report::RunOnce(*runner, test_case, seeds.first + index, real);
        if (real && run.outcome.status.ok() && (index == 0 || !run.ok())) {
          run.outcome.status = PlayAgain(*runner, test_case, run);
          run.outcome.status.Update(RuleOutTheServer(*runner, run));
        }
        const bool complete = run.outcome.status.ok();
        report::Json object =
            json != nullptr && complete ? report::RunJson(run) : report::Json();
        const std::lock_guard lock(mutex);
        if (!object.is_null()) lines.Print(index, std::move(object), *json);
        if (!run.outcome.Failed()) ranges.Add(run.outcome, run.ok());
        together.Add(run.outcome.verdict);
        if (!replayed ||
            Rank(run, seeds, together) < Rank(replayed->run, seeds, together)) {
          replayed = {std::move(run)};
        }
        return complete;
      });
  report::RunResult& shown = replayed->run;
  if (shown.outcome.Failed() && seeds.count > 1) {
    return model::AtSeed(shown.outcome.status, shown.seed);
  }
  TENURE_RETURN_IF_ERROR(InFile(path, shown.outcome.status));
  if (real) {
    WarnOfSilentPrograms(path, shown);
  } else {
    // A model's log costs more than a second run does.
    const uint64_t digest = shown.outcome.digest;
    shown = report::RunOnce(
        test_case, shown.seed,
        with_log || !shown.ok() || test_case.expectation.is_about_many_seeds());
    if (shown.outcome.digest != digest) {
      return NotDeterministic(path, test_case.scenario, shown.seed);
    }
  }
  replayed->ranges = ranges;
  replayed->bounds = together.Judge(ranges);
  for (const auto& [text, holds] : replayed->bounds) {
    if (!holds) shown.mismatches.push_back(text);
  }
  if (json != nullptr && !replayed->bounds.empty()) {
    *json << report::Dump(BoundsJson(*replayed)) << "\n";
  }
  replayed->first_seed = seeds.first;
  replayed->seconds = stopwatch.seconds();
  return *std::move(replayed);
}

std::string ReplayCommand(const std::string& path, const Replayed& replayed) {
  const report::RunResult& run = replayed.run;
  std::string command = absl::StrCat(ProgramName(), " run ", ShellWord(path));
  if (run.test_case->number > 0) {
    absl::StrAppend(&command, " --expect=", run.test_case->number);
  }
  if (!FLAGS_elector.empty()) {
    absl::StrAppend(&command,
                    " --elector=", ShellWord(FleetName(run.scenario())));
  }
  if (FLAGS_programs) command += " --programs";
  if (FLAGS_keep_settings) command += " --keep_settings";
  for (const auto& [field, value] : run.test_case->set) {
    absl::StrAppend(&command, " ",
                    ShellWord(absl::StrCat("--set=", field, "=", value)));
  }
  // A bound is missed by all of its seeds together.
  const bool all_seeds = !replayed.bounds.empty();
  if (all_seeds) absl::StrAppend(&command, " --runs=", replayed.ranges.runs);
  return absl::StrCat(command,
                      " --seed=", all_seeds ? replayed.first_seed : run.seed,
                      path == "-" ? "  # with the same input" : "");
}

std::string SeedsSummary(const Replayed& replayed) {
  const model::SeedRanges& ranges = replayed.ranges;
  const uint64_t failed = ranges.runs - ranges.runs_as_expected;
  std::string text =
      failed > 0 || replayed.run.ok()
          ? absl::StrCat(failed == 0 ? "As expected on " : "FAILED on ",
                         failed == 0 ? ranges.runs : failed, " of ",
                         ranges.runs, " seeds: ")
          : absl::StrCat("FAILED over ", ranges.runs, " seeds: ");
  for (const auto& bound : replayed.bounds) {
    absl::StrAppend(&text, bound.text, "; ");
  }
  return absl::StrCat(text, report::VerdictSummary(ranges), "\n",
                      report::FiguresSummary(ranges));
}

report::JunitCase AsJunitCase(const std::string& path,
                              const Replayed& replayed) {
  const report::RunResult& run = replayed.run;
  const model::SeedRanges& ranges = replayed.ranges;
  report::JunitCase test{
      .suite = run.scenario().name,
      .name = report::CaseName(run),
      .output = "  " + SeedsSummary(replayed) + "\n" +
                report::Wrap(run.real() ? report::DeterminismText(run)
                                        : report::PolicyText(run.scenario()),
                             "  ") +
                report::Wrap(report::NotJudgedText(run), "  ") +
                report::Wrap(report::ChangedText(*run.test_case), "  ") +
                report::Wrap(report::UncheckedText(run.scenario().candidates,
                                                   run.real()),
                             "  "),
      .seconds = replayed.seconds};
  if (run.ok()) return test;
  test.result = report::JunitCase::Result::kFailed;
  test.message = absl::StrJoin(run.mismatches, "; ");
  if (ranges.runs > 1 && ranges.runs_as_expected < ranges.runs) {
    absl::StrAppend(&test.message, " (on seed ", run.seed, "; ",
                    ranges.runs - ranges.runs_as_expected, " of ", ranges.runs,
                    " seeds fail)");
  }
  test.detail = absl::StrCat(report::Story(run, false),
                             "Replay: ", ReplayCommand(path, replayed), "\n");
  return test;
}

absl::Status WriteTimeline(const std::string& path,
                           const timeline::Page& page) {
  if (path.empty() || page.empty()) return absl::OkStatus();
  if (const std::string note = page.LeftOut(); !note.empty()) Warn(note);
  return WriteWhole(path, page.Html());
}

}  // namespace tenure::cli
