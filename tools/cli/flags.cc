#include "tools/cli/flags.h"

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "sim/cores.h"

DEFINE_string(
    elector, "",
    "use this elector for every candidate, such as tenure or client-go@0.34");
DEFINE_bool(
    keep_settings, false,
    "when --elector replaces the elector, keep all of the file's settings");
DEFINE_string(
    expect, "",
    "use only the `expect` block with this name or number (the first is 1)");
DEFINE_string(set, "",
              "FIELD=A,B,...: set a candidate field to each value in turn; may "
              "be repeated");
DEFINE_uint64(seed, 0, "the first seed (default: the file's, or 1)");
DEFINE_uint64(runs, 0, "how many seeds to run");
DEFINE_int32(jobs, 0,
             "how many runs to play at once (default: one for each core)");
DEFINE_bool(json, false, "print JSON, one object on each line");
DEFINE_bool(markdown, false, "print Markdown, to paste into a ticket");
DEFINE_bool(
    verbose, false,
    "show every request, and the repeated lines that a story leaves out");
DEFINE_bool(
    programs, false,
    "run each candidate's real program in virtual time, in place of its model");
DEFINE_bool(show_output, false,
            "copy the programs' output to standard error as it comes");
DEFINE_string(
    outage, "",
    "the longest API server outage that the leader must survive, such as 60s");
DEFINE_string(out, "", "the file to write");
DEFINE_string(html, "", "write a timeline page to this file");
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
