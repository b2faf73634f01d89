// Plays generated schedules on a real library and on its model, and says how
// far they agree. docs/testing.md has the method and the results.
//
// These differences remain, by library and schedule:
// - client-go 0.20 and 0.28, 1818: two `stop` faults wait for a leader. The
//   model ends its term at once, so the second waits for the next leader. A
//   real process takes a moment, and meets both.
// - client-go with recovery, 1163 and 1326: the library is back 1 s later, as
//   when an attempt starts just as the health check closes a dead connection.
//   These two were not traced.
// - controller-runtime, 1436: the connection dies before its first reply. The
//   model takes that for a failed handshake, and gives up after 30 s. Tenure's
//   handshakes take no time, so the library waits 45 s for its health check.
// - fabric8 6 and 7, 1072: a fault ends just as a request is sent, and the
//   library is later by a fraction of a millisecond.
// - fabric8 6 and 7, 1096: a candidate rejoins while its old work is stopping.
//   A fault waits for the new work to start, which only the model shows.
// - Python 37, 1139 and six more: only the count of requests differs. In 1139
//   the library's last request falls after the end of the run.
// - client-go's start callback races its first renewal. In virtual time the
//   renewal wins, and in the model the callback.
// - controller-runtime's Events use up resource versions, and the model records
//   none. That shows after a `roll_back`.
// - From client-go 0.32, a retry that falls due with the renew deadline races
//   it. The model always sends it, as the library did in 90 of 90 runs in
//   virtual time. In real time it did so in 4 of 6.

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>
#include <string>
#include <system_error>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "gflags/gflags.h"
#include "lib/os/status_macros.h"
#include "model/runner/program_runner.h"
#include "sim/chooser.h"
#include "tests/libraries/compare_agreement.h"
#include "tests/libraries/compare_schedule.h"

DEFINE_string(elector, "", "the library, as a scenario names it");
DEFINE_string(model, "", "another elector to stand as its model");
DEFINE_string(fixed, "", "candidate fields not to draw: 'on_loss: PAUSE'");
DEFINE_uint64(first, 1, "the number of the first schedule");
DEFINE_uint64(schedules, 100, "how many to play");
DEFINE_uint64(seeds, 20'000, "the most seeds of the model for one schedule");
DEFINE_double(agreement, 99, "the percentage of schedules that must agree");
DEFINE_string(outcomes, "",
              "a file that keeps what the library did, so that no schedule is "
              "played on it twice; delete it when the program or Tenure's "
              "server changes");
DEFINE_string(out, "", "a folder for the schedules that differ; else stdout");

namespace tenure::model {
namespace {

// The real library, behind its recorded outcomes.
class Library {
 public:
  explicit Library(const std::string& path) : path_(path) {
    std::ifstream file(path);
    uint64_t key = 0;
    for (Observation seen; file >> key >> seen;) recorded_[key] = seen;
    damaged_ = file.is_open() && !file.eof();
  }

  bool damaged() const { return damaged_; }
  int recalled() const { return recalled_; }

  absl::StatusOr<Observation> Play(const Schedule& schedule) {
    const uint64_t key = sim::HashName(schedule.text);
    if (const auto it = recorded_.find(key); it != recorded_.end()) {
      ++recalled_;
      return it->second;
    }
    TENURE_ASSIGN_OR_RETURN(
        const Observation seen,
        Observe(runner_, schedule.scenario, schedule.scenario.seed));
    if (!path_.empty() &&
        !(std::ofstream(path_, std::ios::app) << key << ' ' << seen << '\n'
                                              << std::flush)) {
      return absl::UnavailableError("cannot write " + path_);
    }
    return seen;
  }

 private:
  const std::string path_;
  const ProgramRunner runner_{"schedule"};
  std::map<uint64_t, Observation> recorded_;
  bool damaged_ = false;
  int recalled_ = 0;
};

absl::Status ShowDifference(const Schedule& schedule,
                            const Observation& library, const Match& match) {
  const uint64_t number = schedule.scenario.seed;
  const std::string heading = absl::StrFormat(
      "# Schedule %d differs.\n# The library: %s\n# The model:   %s (nearest, "
      "seed %d)\n",
      number, Describe(library), Describe(match.nearest), match.seed);
  std::cout << heading << (FLAGS_out.empty() ? schedule.text : "") << '\n'
            << std::flush;
  const std::string path = absl::StrCat(FLAGS_out, "/", number, ".txtpb");
  if (FLAGS_out.empty() || std::ofstream(path)
                               << heading << schedule.text << std::flush) {
    return absl::OkStatus();
  }
  return absl::UnavailableError("cannot write " + path);
}

// How many of the library's runs had something to compare.
struct Tally {
  int led = 0;
  int lost = 0;
  int violated = 0;
};

bool Report(const Agreement& agreement, const Tally& tally) {
  const double percent = 100.0 * agreement.agreed() / agreement.schedules();
  std::cout << absl::StrFormat(
      "%s agrees with %s on %d of %d schedules (%.1f%%).\n"
      "It led in %d, lost a term in %d, and had a violation in %d.\n",
      FLAGS_elector,
      FLAGS_model.empty() ? "the model" : "the model of " + FLAGS_model,
      agreement.agreed(), agreement.schedules(), percent, tally.led, tally.lost,
      tally.violated);
  const bool eventful = 2 * tally.led > agreement.schedules() && tally.lost > 0;
  if (!eventful) std::cout << "Too little happened to compare.\n";
  bool passes = eventful && percent >= FLAGS_agreement;
  const std::vector<RankTest> tests = agreement.RankTests();
  bool ranked = !tests.empty();
  for (const RankTest& test : tests) {
    // With fewer, the limit is too wide for a pass to mean much.
    constexpr size_t kEnoughToRank = 30;
    const char* remark =
        test.schedules < kEnoughToRank ? "  too few to tell" : "";
    std::cout << absl::StrFormat(
        "Ranks of %-10s in %4d schedules: %.3f from uniform, limit %.3f%s\n",
        test.measure, test.schedules, test.distance, test.limit,
        test.passes() ? remark : "  TOO FAR");
    passes = passes && test.passes();
    ranked = ranked && test.schedules >= kEnoughToRank;
  }
  const char* pass =
      ranked ? "PASS\n"
             : "PASS, but on too few schedules for every rank test\n";
  std::cout << (passes ? pass : "FAIL\n");
  return passes;
}

absl::StatusOr<bool> Compare() {
  if (FLAGS_elector.empty() || FLAGS_schedules == 0 || FLAGS_seeds == 0) {
    return absl::InvalidArgumentError(
        "it needs --elector, a schedule and a seed");
  }
  if (!(FLAGS_agreement > 0 && FLAGS_agreement <= 100)) {
    return absl::InvalidArgumentError("--agreement is a percentage");
  }
  std::error_code error;
  if (!FLAGS_out.empty()) std::filesystem::create_directories(FLAGS_out, error);
  if (error) return absl::UnavailableError("cannot create " + FLAGS_out);
  TENURE_RETURN_IF_ERROR(CheckTracing());
  Library library(FLAGS_outcomes);
  if (library.damaged()) {
    return absl::InvalidArgumentError(FLAGS_outcomes +
                                      " is not a file of outcomes");
  }
  Agreement agreement(FLAGS_seeds);
  Tally tally;
  for (uint64_t i = 0; i < FLAGS_schedules; ++i) {
    TENURE_ASSIGN_OR_RETURN(
        const Schedule schedule,
        DrawSchedule(FLAGS_elector, FLAGS_fixed, FLAGS_first + i));
    TENURE_ASSIGN_OR_RETURN(
        const Scenario model,
        WithElector(schedule.scenario,
                    FLAGS_model.empty() ? FLAGS_elector : FLAGS_model));
    const absl::StatusOr<Observation> seen = library.Play(schedule);
    if (!seen.ok()) {
      std::cout << schedule.text;
      return AtSeed(seen.status(), schedule.scenario.seed);
    }
    tally.led += seen->terms > 0;
    tally.lost += seen->losses > 0;
    tally.violated += seen->violations != 0;
    TENURE_ASSIGN_OR_RETURN(const Match match, agreement.Add(model, *seen));
    if (!match.agrees) {
      TENURE_RETURN_IF_ERROR(ShowDifference(schedule, *seen, match));
    }
  }
  if (library.recalled() > 0) {
    std::cout << library.recalled()
              << " of the library's outcomes were read from " << FLAGS_outcomes
              << ".\n";
  }
  return Report(agreement, tally);
}

}  // namespace
}  // namespace tenure::model

int main(int argc, char** argv) {
  gflags::SetUsageMessage("--elector=LIBRARY@VERSION [--schedules=N]");
  gflags::ParseCommandLineFlags(&argc, &argv, /*remove_flags=*/true);
  const absl::StatusOr<bool> passes = tenure::model::Compare();
  if (passes.ok()) return *passes ? 0 : 1;
  std::cerr << "compare: " << passes.status().message() << '\n';
  return 2;
}
