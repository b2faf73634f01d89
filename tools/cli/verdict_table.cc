#include "tools/cli/verdict_table.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "tools/report/figures.h"
#include "tools/report/policy.h"
#include "tools/report/programs.h"
#include "tools/report/unchecked.h"
#include "tools/report/words.h"

namespace tenure::cli {

void VerdictTable::Add(const std::string& path, const Replayed& replayed,
                       bool first_of_file) {
  const report::RunResult& run = replayed.run;
  const model::Scenario& scenario = run.scenario();
  const model::SeedRanges& ranges = replayed.ranges;
  const report::Policy policy = report::PolicyOf(scenario, run.real());
  runs_ = rows_.empty() ? ranges.runs : std::min(runs_, ranges.runs);
  all_by_lease_ &= !scenario.able_to_lead;
  passed_ += run.ok() ? 1 : 0;
  std::string expected = run.ok() ? "yes" : "NO";
  if (ranges.runs > 1 && ranges.runs_as_expected < ranges.runs) {
    absl::StrAppend(&expected, ", in ", ranges.runs - ranges.runs_as_expected,
                    " of ", ranges.runs);
  }
  if (first_of_file) names_.clear();
  std::string name = report::CaseName(run);
  if (!names_.insert(name).second) {
    absl::StrAppend(&name, " (expect ", run.test_case->number, ")");
  }
  rows_.push_back(
      {first_of_file ? scenario.name : "", name, report::VerdictSummary(ranges),
       report::Leaderless(ranges), report::RangeText(ranges.restarts),
       report::RangeText(ranges.losses), report::RangeText(ranges.max_unserved),
       report::RangeText(ranges.availability), policy.timings, policy.release,
       policy.on_loss, expected});

  const auto note = [&](const std::string& text) {
    notes_ += report::Wrap(absl::StrCat(scenario.name, ": ", text), "");
  };
  if (first_of_file && !scenario.inferred.empty()) {
    note("Inferred: " + scenario.inferred);
  }
  if (!run.test_case->changed.empty()) {
    note(report::ChangedText(*run.test_case));
  }
  const std::string unchecked =
      report::Wrap(report::UncheckedText(scenario.candidates, run.real()), "");
  if (!absl::StrContains(notes_, unchecked)) notes_ += unchecked;
  if (!run.outcome.verdict.fenced_overlaps.empty()) {
    note(absl::StrCat(
        "Under ", report::CaseName(run),
        ", leaders of different terms overlap, as fenced_overlap allows."));
  }
  if (const std::string text = report::NotJudgedText(run); !text.empty())
    note(text);
  if (!run.deterministic()) note(report::DeterminismText(run));
  if (ranges.runs_with_work_cut_short > 0) {
    note(absl::StrCat("Under ", report::CaseName(run),
                      ", work that had not finished stopping was cut short, "
                      "because a rival could have started."));
  }
  if (run.ok()) return;
  absl::StrAppend(&failures_, "FAILED ", report::Printable(scenario.name),
                  " under ", report::CaseName(run), ": ",
                  AsJunitCase(path, replayed).message,
                  "\nReplay: ", ReplayCommand(path, replayed), "\n\n");
}

std::string VerdictTable::Text() const {
  if (rows_.empty()) return "";
  std::vector<std::vector<std::string>> rows = {
      {"SCENARIO", "ELECTOR", "VERDICT", "NO LEADER", "RESTARTS", "LOSSES",
       "UNSERVED", "AVAILABILITY", "TIMINGS", "RELEASE", "ON LOSS",
       "EXPECTED"}};
  rows.insert(rows.end(), rows_.begin(), rows_.end());
  return absl::StrCat(
      report::Table(rows), "\n",
      "UNSERVED is the longest time with no leader that could reach ",
      all_by_lease_ ? "the API server" : "what it needs", ".\n", notes_, "\n",
      failures_, passed_, " of ", rows_.size(), " as expected",
      runs_ > 1 ? absl::StrCat(" on each of ", runs_, " seeds") : "",
      ". Run one file to read its story.\n");
}

}  // namespace tenure::cli
