#include <algorithm>
#include <cerrno>
#include <fstream>
#include <iostream>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "lib/os/posix.h"
#include "lib/os/status_macros.h"
#include "model/evidence/fit.h"
#include "model/format/scenario_writer.h"
#include "tools/cli/files.h"
#include "tools/cli/flags.h"
#include "tools/cli/replay.h"
#include "tools/commands/commands.h"
#include "tools/report/diagnosis.h"
#include "tools/report/log_words.h"
#include "tools/report/unchecked.h"
#include "tools/timeline/log_panel.h"

DEFINE_string(lock, "", "explain only this lock, as NAMESPACE/NAME or NAME");
DEFINE_int32(year, 0,
             "the year of the first line, for logs that do not show one");
DEFINE_string(zone, "",
              "the time zone, for logs that do not show one, such as "
              "Europe/Paris or +08:00");

namespace tenure::cli {
namespace {

using evidence::Diagnosis;

constexpr uint64_t kUsualRuns = 1000;
constexpr uint64_t kMaxRuns = 1'000'000;
// A program can have a lock for each of its objects.
constexpr size_t kMaxFits = 10;

absl::StatusOr<evidence::ClockHints> Hints() {
  evidence::ClockHints hints{.now = absl::Now()};
  if (WasGiven("year")) {
    if (FLAGS_year < 2000 || FLAGS_year > 2200) {
      return absl::InvalidArgumentError("--year must be from 2000 to 2200");
    }
    hints.year = FLAGS_year;
  }
  if (FLAGS_zone.empty()) return hints;
  absl::Time midnight;
  if (absl::ParseTime("%Ez", FLAGS_zone, &midnight, nullptr)) {
    hints.zone =
        absl::FixedTimeZone(static_cast<int>(-absl::ToUnixSeconds(midnight)));
  } else if (!absl::LoadTimeZone(FLAGS_zone, &hints.zone.emplace())) {
    return absl::InvalidArgumentError(
        "--zone must be a name such as Europe/Paris, or an offset such as "
        "+08:00");
  }
  return hints;
}

absl::StatusOr<evidence::Evidence> ReadLogs(
    const std::vector<std::string>& paths) {
  TENURE_ASSIGN_OR_RETURN(const evidence::ClockHints hints, Hints());
  evidence::LogReader reader;
  for (const std::string& path : paths) {
    std::ifstream file(path == "-" ? "/dev/stdin" : path, std::ios::binary);
    if (!file) return absl::NotFoundError(path + ": " + os::ErrnoText(errno));
    TENURE_RETURN_IF_ERROR(reader.Read(path == "-" ? "stdin" : path, file));
  }
  return reader.Finish(hints);
}

// The worst first.
absl::StatusOr<std::vector<Diagnosis>> Choose(
    const evidence::Evidence& evidence) {
  std::vector<Diagnosis> all = Diagnose(evidence);
  if (all.empty()) {
    return absl::NotFoundError(absl::StrCat(
        "found nothing about leader elections in ", evidence.lines,
        evidence.lines == 1 ? " line" : " lines",
        ". Tenure reads the logs of client-go, controller-runtime, "
        "fabric8 and operator-lib, and API server audit logs.",
        evidence.incomplete ? "\n" + evidence.notes.back() : ""));
  }
  std::erase_if(all, [](const Diagnosis& each) {
    const std::string& lock = each.election.lock;
    return !FLAGS_lock.empty() && lock != FLAGS_lock &&
           !lock.ends_with("/" + FLAGS_lock);
  });
  if (all.empty()) {
    return absl::NotFoundError("the logs do not name the lock " + FLAGS_lock);
  }
  std::ranges::stable_sort(all, {}, [](const Diagnosis& each) {
    return std::tuple(!HasCause(each.causes, "two_leaders"),
                      std::ranges::count(each.election.terms, true,
                                         &evidence::Term::lost) == 0,
                      each.causes.empty());
  });
  return all;
}

absl::StatusOr<int> Explain(const std::vector<std::string>& paths) {
  if (paths.empty()) {
    return absl::InvalidArgumentError(
        "explain needs a log file, or - for standard input");
  }
  TENURE_ASSIGN_OR_RETURN(const uint64_t runs, Runs(kUsualRuns, kMaxRuns));
  TENURE_RETURN_IF_ERROR(CheckReports({FLAGS_html}, paths, FLAGS_out));
  TENURE_ASSIGN_OR_RETURN(const evidence::Evidence evidence, ReadLogs(paths));
  TENURE_ASSIGN_OR_RETURN(const std::vector<Diagnosis> all, Choose(evidence));

  report::Document document(FLAGS_markdown);
  timeline::Page page;
  std::vector<std::string> notes = evidence.notes;
  std::optional<model::TestCase> saved;
  for (size_t i = 0; i < all.size(); ++i) {
    std::optional<evidence::Fit> fit;
    if (i < kMaxFits) fit = FitScenario(evidence, all[i], runs);
    if (fit && !saved) saved = fit->test_case;
    const report::Explanation explanation{evidence, all[i],
                                          fit ? &*fit : nullptr};
    if (FLAGS_json) std::cout << ExplanationJson(explanation) << "\n";
    if (!FLAGS_json) AddExplanation(explanation, FLAGS_verbose, document);
    if (!FLAGS_html.empty() && i < kMaxFits) {
      timeline::AddLogs(explanation, page);
    }
  }
  if (all.size() > kMaxFits) {
    notes.push_back(
        absl::StrCat("Only the first ", kMaxFits,
                     " locks are replayed; --lock chooses another."));
  }
  if (!FLAGS_json && !notes.empty()) {
    document.Title("About these logs");
    for (const std::string& note : notes) document.Item(note, {});
  }
  std::cout << document.text();
  TENURE_RETURN_IF_ERROR(WriteTimeline(FLAGS_html, page));
  if (FLAGS_out.empty()) return kExitOk;
  if (!saved) {
    return absl::NotFoundError(
        FLAGS_out + " is not written: the logs show nothing to replay");
  }
  TENURE_RETURN_IF_ERROR(WriteWhole(
      FLAGS_out,
      report::UncheckedComment(saved->scenario.candidates) +
          model::WriteScenario(saved->scenario, saved->expectation)));
  return kExitOk;
}

}  // namespace

Command ExplainCommand() {
  return {.name = "explain",
          .arguments = "FILE... [FLAG...]",
          .summary = "Say what happened in an election, from its logs.",
          .details = R"(
  kubectl logs -l app=my-operator --prefix --tail=-1 | tenure explain -
  tenure explain old-leader.log new-leader.log --out=incident.txtpb --html=incident.html
  tenure explain audit.log --lock=kube-scheduler --markdown

For each lock, it says who led when, whether two leaders overlapped, which library
and settings were in use, and which known causes fit. Then it replays the incident
on a model, and says how often such a fault gives two leaders.

It reads the logs of the replicas, and API server audit logs. Give each process a
file of its own, or use `kubectl logs --prefix`. The file - is standard input.
The exit status is 0 whatever happened. It is 2 if the logs show no election, or
if --out is given and they show nothing to replay.)",
          .flags = {"lock", "year", "zone", "runs", "out", "html", "markdown",
                    "json", "verbose"},
          .run = Explain,
          .flag_help = {
              {"runs", "how many seeds the odds are taken from (default 1000)"},
              {"out", "save the replay of the worst lock as a scenario file"},
              {"html", "draw the logs above their replay, in this file"},
              {"verbose",
               "list every line of the logs that is about the election"}}};
}

}  // namespace tenure::cli
