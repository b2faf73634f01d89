#include "tools/run/replay.h"

#include <algorithm>
#include <compare>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "model/format/text_cleanup.h"
#include "sim/parallel.h"
#include "sim/status_macros.h"
#include "tools/cli/command.h"
#include "tools/cli/files.h"
#include "tools/cli/flags.h"
#include "tools/cli/plays.h"
#include "tools/report/figures.h"
#include "tools/report/policy.h"
#include "tools/report/story.h"
#include "tools/report/words.h"

namespace tenure::cli {

absl::Status CheckSize(const std::string& path, const model::Outcome& outcome) {
  if (!outcome.too_big) return absl::OkStatus();
  return model::ErrorAt(
      path, 1,
      absl::StrCat(
          "at ", report::Secs(outcome.history.end),
          " the run passed the limit of ", model::kMostEvents,
          " events, or of a million things to keep track of; "
          "shorten it, or look for something that repeats without a pause"));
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
                                const model::Play& play, uint64_t first_seed,
                                uint64_t runs, int jobs, bool traced) {
  // The least is the one to show.
  struct Sample {
    bool fits = true;
    bool ok = true;
    uint64_t index = std::numeric_limits<uint64_t>::max();
    uint64_t digest = 0;

    auto operator<=>(const Sample&) const = default;
  };
  struct alignas(64) Worker {
    model::SeedRanges ranges;
    Sample shown;
  };
  const report::Stopwatch stopwatch;
  std::vector<Worker> workers(jobs);
  sim::ParallelFor(runs, jobs, [&](uint64_t index, int worker) {
    const report::Played played =
        report::PlayOnce(play, first_seed + index, false);
    const model::Outcome& outcome = played.outcome;
    workers[worker].ranges.Add(outcome, played.ok());
    workers[worker].shown = std::min(
        workers[worker].shown,
        Sample{!outcome.too_big, played.ok(), index, outcome.history.digest});
    return !outcome.too_big;
  });
  Replayed replayed;
  Sample shown;
  for (const Worker& worker : workers) {
    replayed.ranges.Merge(worker.ranges);
    shown = std::min(shown, worker.shown);
  }
  replayed.played = report::PlayOnce(play, first_seed + shown.index,
                                     shown.fits && (traced || !shown.ok));
  TENURE_RETURN_IF_ERROR(CheckSize(path, replayed.played.outcome));
  if (replayed.played.outcome.history.digest != shown.digest) {
    return NotDeterministic(path, play.scenario, replayed.played.seed);
  }
  replayed.seconds = stopwatch.seconds();
  return replayed;
}

std::string ReplayCommand(const std::string& path,
                          const report::Played& played) {
  std::string command = absl::StrCat(ProgramName(), " run ", ShellWord(path));
  if (played.play->number > 0) {
    absl::StrAppend(&command, " --expect=", played.play->number);
  }
  if (!FLAGS_elector.empty()) {
    absl::StrAppend(&command,
                    " --elector=", ShellWord(FleetName(played.scenario())));
  }
  if (FLAGS_keep_settings) command += " --keep_settings";
  return absl::StrCat(command, " --seed=", played.seed,
                      path == "-" ? "  # with the same input" : "");
}

std::string SeedsSummary(const model::SeedRanges& ranges) {
  const uint64_t failed = ranges.runs - ranges.runs_as_expected;
  return absl::StrCat(failed == 0 ? "As expected on " : "FAILED on ",
                      failed == 0 ? ranges.runs : failed, " of ", ranges.runs,
                      " seeds: ", report::VerdictSummary(ranges), "; ",
                      report::FiguresSummary(ranges));
}

report::TestCase AsTestCase(const std::string& path, const Replayed& replayed) {
  const report::Played& played = replayed.played;
  const model::SeedRanges& ranges = replayed.ranges;
  report::TestCase test{
      .suite = played.scenario().name,
      .name = report::PlayName(played),
      .output = report::Wrap(SeedsSummary(ranges), "  ") +
                report::Wrap(report::PolicyText(played.scenario()), "  ") +
                report::Wrap(report::ChangedText(*played.play), "  "),
      .seconds = replayed.seconds};
  if (played.ok()) return test;
  test.result = report::TestCase::Result::kFailed;
  test.message = absl::StrJoin(played.mismatches, "; ");
  if (ranges.runs > 1) {
    absl::StrAppend(&test.message, " (on seed ", played.seed, "; ",
                    ranges.runs - ranges.runs_as_expected, " of ", ranges.runs,
                    " seeds fail)");
  }
  test.detail = absl::StrCat(report::Story(played, false),
                             "Replay: ", ReplayCommand(path, played), "\n");
  return test;
}

absl::Status WriteTimeline(const std::string& path,
                           const report::TimelinePage& page) {
  if (path.empty() || page.empty()) return absl::OkStatus();
  if (const std::string note = page.LeftOut(); !note.empty()) Warn(note);
  return WriteWhole(path, page.Html());
}

}  // namespace tenure::cli
