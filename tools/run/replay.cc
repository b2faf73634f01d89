#include "tools/run/replay.h"

#include <cstdint>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "model/format/text_cleanup.h"
#include "sim/parallel.h"
#include "sim/status_macros.h"
#include "tools/cli/command.h"
#include "tools/cli/flags.h"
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

absl::StatusOr<report::Played> Replay(const std::string& path,
                                      const model::Play& play,
                                      uint64_t first_seed, uint64_t runs,
                                      int jobs, bool traced) {
  uint64_t shown = 0;
  if (runs > 1) {
    shown = sim::ParallelFor(runs, jobs,
                             [&](uint64_t index, int /*worker*/) {
                               const report::Played played = report::PlayOnce(
                                   play, first_seed + index, false);
                               return played.ok() && !played.outcome.too_big;
                             }) %
            runs;
  }
  report::Played played = report::PlayOnce(play, first_seed + shown, traced);
  TENURE_RETURN_IF_ERROR(CheckSize(path, played.outcome));
  if (!played.ok() && !traced) return report::PlayOnce(play, played.seed, true);
  return played;
}

std::string ReplayCommand(const std::string& path,
                          const report::Played& played) {
  std::string command = absl::StrCat(ProgramName(), " run ", ShellWord(path));
  if (played.play->number > 0) {
    absl::StrAppend(&command, " --expect=", played.play->number);
  } else if (!FLAGS_elector.empty()) {
    absl::StrAppend(&command,
                    " --elector=", ShellWord(FleetName(played.scenario())));
  }
  return absl::StrCat(command, " --seed=", played.seed);
}

report::TestCase AsTestCase(const std::string& path,
                            const report::Played& played) {
  report::TestCase test{.suite = played.scenario().name,
                        .name = report::PlayName(played)};
  if (played.ok()) return test;
  test.result = report::TestCase::Result::kFailed;
  test.message = absl::StrJoin(played.mismatches, "; ");
  test.detail = absl::StrCat(report::Story(played, false),
                             "Replay: ", ReplayCommand(path, played), "\n");
  return test;
}

}  // namespace tenure::cli
