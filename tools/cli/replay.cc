#include "tools/cli/replay.h"

#include <algorithm>
#include <compare>
#include <limits>
#include <mutex>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "lib/os/status_macros.h"
#include "sim/parallel.h"
#include "tools/cli/command.h"
#include "tools/cli/files.h"
#include "tools/cli/flags.h"
#include "tools/cli/test_cases.h"
#include "tools/report/figures.h"
#include "tools/report/policy.h"
#include "tools/report/story.h"
#include "tools/report/words.h"

namespace tenure::cli {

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
                                const model::TestCase& test_case,
                                uint64_t first_seed, uint64_t runs, int jobs,
                                bool with_log) {
  // The least is the one to show.
  struct Sample {
    bool fits = true;
    bool ok = true;
    uint64_t index = std::numeric_limits<uint64_t>::max();
    uint64_t digest = 0;

    auto operator<=>(const Sample&) const = default;
  };
  const report::Stopwatch stopwatch;
  Replayed replayed;
  Sample shown;
  std::mutex mutex;
  sim::ParallelFor(runs, jobs, [&](uint64_t index, int /*worker*/) {
    const report::RunResult run =
        report::RunOnce(test_case, first_seed + index, false);
    const bool fits = run.outcome.status.ok();
    const std::lock_guard lock(mutex);
    replayed.ranges.Add(run.outcome, run.ok());
    shown = std::min(shown, Sample{fits, run.ok(), index, run.outcome.digest});
    return fits;
  });
  replayed.run = report::RunOnce(test_case, first_seed + shown.index,
                                 shown.fits && (with_log || !shown.ok));
  TENURE_RETURN_IF_ERROR(InFile(path, replayed.run.outcome.status));
  if (replayed.run.outcome.digest != shown.digest) {
    return NotDeterministic(path, test_case.scenario, replayed.run.seed);
  }
  replayed.seconds = stopwatch.seconds();
  return replayed;
}

std::string ReplayCommand(const std::string& path,
                          const report::RunResult& run) {
  std::string command = absl::StrCat(ProgramName(), " run ", ShellWord(path));
  if (run.test_case->number > 0) {
    absl::StrAppend(&command, " --expect=", run.test_case->number);
  }
  if (!FLAGS_elector.empty()) {
    absl::StrAppend(&command,
                    " --elector=", ShellWord(FleetName(run.scenario())));
  }
  if (FLAGS_keep_settings) command += " --keep_settings";
  return absl::StrCat(command, " --seed=", run.seed,
                      path == "-" ? "  # with the same input" : "");
}

std::string SeedsSummary(const model::SeedRanges& ranges) {
  const uint64_t failed = ranges.runs - ranges.runs_as_expected;
  return absl::StrCat(failed == 0 ? "As expected on " : "FAILED on ",
                      failed == 0 ? ranges.runs : failed, " of ", ranges.runs,
                      " seeds: ", report::VerdictSummary(ranges), "; ",
                      report::FiguresSummary(ranges));
}

report::JunitCase AsJunitCase(const std::string& path,
                              const Replayed& replayed) {
  const report::RunResult& run = replayed.run;
  const model::SeedRanges& ranges = replayed.ranges;
  report::JunitCase test{
      .suite = run.scenario().name,
      .name = report::CaseName(run),
      .output = report::Wrap(SeedsSummary(ranges), "  ") +
                report::Wrap(report::PolicyText(run.scenario()), "  ") +
                report::Wrap(report::ChangedText(*run.test_case), "  "),
      .seconds = replayed.seconds};
  if (run.ok()) return test;
  test.result = report::JunitCase::Result::kFailed;
  test.message = absl::StrJoin(run.mismatches, "; ");
  if (ranges.runs > 1) {
    absl::StrAppend(&test.message, " (on seed ", run.seed, "; ",
                    ranges.runs - ranges.runs_as_expected, " of ", ranges.runs,
                    " seeds fail)");
  }
  test.detail = absl::StrCat(report::Story(run, false),
                             "Replay: ", ReplayCommand(path, run), "\n");
  return test;
}

absl::Status WriteTimeline(const std::string& path,
                           const report::TimelinePage& page) {
  if (path.empty() || page.empty()) return absl::OkStatus();
  if (const std::string note = page.LeftOut(); !note.empty()) Warn(note);
  return WriteWhole(path, page.Html());
}

}  // namespace tenure::cli
