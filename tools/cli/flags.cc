#include "tools/cli/flags.h"

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "sim/cores.h"

DEFINE_string(elector, "",
              "the elector to use, such as tenure or client-go@0.34");
DEFINE_bool(keep_settings, false,
            "when replacing the elector, change none of the file's settings");
DEFINE_string(expect, "",
              "use only the expectation with this name, or this place from 1");
DEFINE_string(
    set, "",
    "FIELD=A,B,...: play each value of a candidate field; it may repeat");
DEFINE_uint64(seed, 0, "the first seed, in place of the file's");
DEFINE_uint64(runs, 0, "how many seeds to run");
DEFINE_int32(jobs, 0, "how many runs to play at once (default: one a core)");
DEFINE_bool(json, false, "print one JSON object a line");
DEFINE_bool(markdown, false, "print Markdown, to paste into a ticket");
DEFINE_bool(verbose, false, "show every request, or every line of a log");
DEFINE_bool(programs, false,
            "run each candidate's real program in virtual time, not its model");
DEFINE_bool(show_output, false,
            "copy the programs' output to standard error as it comes");
DEFINE_string(outage, "", "the API server outage to ride out");
DEFINE_string(out, "", "the file to write");
DEFINE_string(html, "", "write the timeline to this file");
DEFINE_string(svg, "", "write a chart to this file");
DEFINE_string(junit, "", "write JUnit XML to this file");

namespace tenure::cli {

uint64_t FirstSeed(uint64_t of_file) {
  return WasGiven("seed") ? FLAGS_seed : of_file;
}

absl::StatusOr<int> Jobs() {
  constexpr int kMaxJobs = 1024;
  if (!WasGiven("jobs")) return sim::AvailableCores();
  if (FLAGS_jobs >= 1 && FLAGS_jobs <= kMaxJobs) return FLAGS_jobs;
  return absl::InvalidArgumentError(
      absl::StrCat("--jobs must be from 1 to ", kMaxJobs));
}

absl::StatusOr<uint64_t> Runs(uint64_t otherwise, uint64_t limit) {
  if (!WasGiven("runs")) return otherwise;
  if (FLAGS_runs >= 1 && FLAGS_runs <= limit) return FLAGS_runs;
  return absl::InvalidArgumentError(
      absl::StrCat("--runs must be from 1 to ", limit));
}

}  // namespace tenure::cli
