#include "tools/timeline/run_panel.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tools/report/figures.h"
#include "tools/report/policy.h"
#include "tools/report/programs.h"
#include "tools/report/unchecked.h"
#include "tools/report/words.h"
#include "tools/timeline/episodes.h"
#include "tools/timeline/fault_rows.h"
#include "tools/timeline/lease_row.h"
#include "tools/timeline/process_row.h"
#include "tools/timeline/requests.h"

namespace tenure::timeline {
namespace {

using model::Event;
using model::EventKind;
using model::Violation;
using report::RunResult;
using sim::FormatSeconds;

// Requests, renewals and watch events.
constexpr size_t kMaxDetails = 200'000;
constexpr size_t kMaxViolations = 200;

// Of a large fleet, those who led come first, and of those the latest.
std::set<int> ChooseProcesses(const RunResult& run) {
  std::set<int> chosen;
  const auto choose = [&](int process) {
    if (chosen.size() < kMaxProcesses) chosen.insert(process);
  };
  const std::vector<model::Span>& terms = run.outcome.history.terms;
  for (auto term = terms.rbegin(); term != terms.rend(); ++term)
    choose(term->candidate);
  const std::vector<model::Candidate>& all = run.scenario().candidates;
  for (int i = 0; std::cmp_less(i, all.size()); ++i) {
    if (all[i].runs_from_start()) choose(i);
  }
  for (const Event& event : run.log.events) {
    if (event.kind == EventKind::kStarted ||
        event.kind == EventKind::kPodChanged) {
      choose(event.candidate);
    }
  }
  return chosen;
}

// When the details of these processes become too many to show, or else `end`.
sim::Time LastDetail(const RunResult& run, const std::set<int>& processes,
                     sim::Time end) {
  size_t details = 0;
  size_t events = 0;
  for (const Event& event : run.log.events) {
    const bool is_detail = event.kind == EventKind::kLeaseChanged ||
                           ((event.kind == EventKind::kSent ||
                             event.kind == EventKind::kWatchEvent ||
                             event.kind == EventKind::kDialled) &&
                            processes.contains(event.candidate));
    details += is_detail;
    if (details > kMaxDetails || ++events == model::EventLog::kMaxDetailed) {
      return event.at;
    }
  }
  return end;
}

std::map<int, Row> ProcessRows(const RunResult& run,
                               const std::set<int>& processes, sim::Time last,
                               sim::Time end) {
  std::map<int, std::pair<ProcessRow, Requests>> folds;
  for (const int process : processes) {
    folds.try_emplace(process, ProcessRow(run.scenario().candidates[process]),
                      Requests(run.scenario(), last));
  }
  for (const Event& event : run.log.events) {
    const auto fold = folds.find(event.candidate);
    if (fold == folds.end()) continue;
    fold->second.first.Take(event);
    fold->second.second.Take(event);
  }
  std::map<int, Row> rows;
  for (auto& [process, fold] : folds) {
    rows[process] = fold.first.Close(end);
    fold.second.Close(end, rows[process]);
  }
  return rows;
}

// A row for each kind. Also shades the processes that guard the same resource.
std::vector<Row> ViolationRows(const RunResult& run,
                               std::span<const Violation> violations,
                               std::map<int, Row>& processes) {
  const std::vector<model::Candidate>& all = run.scenario().candidates;
  std::vector<Row> rows;
  for (const Violation& violation : violations) {
    const std::string name = Name(violation.kind);
    auto row = std::ranges::find(rows, name, &Row::name);
    if (row == rows.end()) row = rows.insert(row, {.name = name});
    const std::string headline = run.Headline(violation);
    row->marks.push_back(
        {violation.from, violation.to, "violation", headline, headline});
    for (auto& [process, of_process] : processes) {
      if (all[process].resource == all[violation.candidate].resource) {
        of_process.shades.push_back(
            {violation.from, violation.to, "violation"});
      }
    }
  }
  return rows;
}

// Each Lease above the candidates that compete for it, and then the services.
void AddElections(const model::Scenario& scenario,
                  std::map<int, std::vector<Record>> leases,
                  std::map<int, Row> processes, sim::Time last, Panel& panel) {
  for (const auto& [process, row] : processes) {
    const model::Candidate& candidate = scenario.candidates[process];
    if (HasElector(scenario, candidate)) leases.try_emplace(candidate.lease);
  }
  for (const auto& [lease, records] : leases) {
    panel.rows.push_back(LeaseRow(scenario, lease, records, last));
    for (auto row = processes.begin(); row != processes.end();) {
      const model::Candidate& candidate = scenario.candidates[row->first];
      if (candidate.is_service || candidate.lease != lease) {
        ++row;
        continue;
      }
      panel.rows.push_back(std::move(row->second));
      row = processes.erase(row);
    }
  }
  for (auto& [process, row] : processes) panel.rows.push_back(std::move(row));
}

std::string Origin(const RunResult& run) {
  if (run.live()) return "Real programs, in real time";
  if (run.real()) return "Real programs, in virtual time";
  const std::vector<model::Candidate>& all = run.scenario().candidates;
  if (std::ranges::all_of(all, &model::Candidate::makes_promises)) {
    return "Tenure's real core, simulated";
  }
  return report::UncheckedModels(all).empty() ? "Model" : "Unchecked model";
}

void AddFigures(const RunResult& run, Panel& panel) {
  const model::SeedRanges figures = report::RangesOf(run);
  const model::Verdict& verdict = run.outcome.verdict;
  panel.verdict = report::VerdictSummary(figures);
  panel.figures = {
      {"Two leaders, longest", FormatSeconds(verdict.max_overlap)},
      {"No leader, longest", run.outcome.history.terms.empty()
                                 ? "the whole run"
                                 : FormatSeconds(verdict.max_leaderless)},
      {"Unserved (no leader, or cut off), longest",
       FormatSeconds(verdict.max_unserved)},
      {"Availability", report::Percent(verdict.availability)},
      {"Terms lost", report::RangeText(figures.losses)},
      {"Restarts", report::RangeText(figures.restarts)}};
}

void AddRemarks(const RunResult& run, Panel& panel) {
  const model::Scenario& scenario = run.scenario();
  std::vector<std::string>& notes = panel.notes;
  if (!run.real()) {
    notes.push_back("Settings: " + report::PolicyText(scenario) + ".");
  }
  notes.push_back(report::ChangedText(*run.test_case));
  if (run.outcome.history.work_cut_short > 0) {
    notes.emplace_back(
        "Work that had not finished stopping was cut short, because a rival "
        "could have started.");
  }
  if (!run.outcome.verdict.fenced_overlaps.empty()) {
    notes.emplace_back(
        "Leaders of different terms overlap, for no longer than fenced_overlap "
        "allows.");
  }
  std::vector<std::string>& warnings = panel.warnings;
  for (const std::string& mismatch : run.mismatches) {
    warnings.push_back("Not as expected: " + mismatch + ".");
  }
  warnings.push_back(report::UncheckedText(scenario.candidates, run.real()));
  warnings.push_back(report::NotJudgedText(run));
  warnings.push_back(report::NotServedText(run));
  if (run.real()) {
    (run.deterministic() ? notes : warnings)
        .push_back(report::DeterminismText(run));
  }
  std::erase(notes, "");
  std::erase(warnings, "");
}

void NoteWhatIsLeftOut(const RunResult& run, size_t processes, sim::Time last,
                       sim::Time end, Panel& panel) {
  const size_t all = run.scenario().candidates.size();
  if (processes == kMaxProcesses && all > kMaxProcesses) {
    panel.notes.push_back(absl::StrCat("Only ", processes, " of ", all,
                                       " candidates are shown."));
  }
  if (last < end) {
    panel.notes.push_back("After " + FormatSeconds(last) +
                          ", requests and renewals are too many to show.");
  }
  if (run.log.truncated) {
    panel.notes.push_back("The run is too long to show after " +
                          FormatSeconds(end) + ".");
  }
  if (run.outcome.verdict.violations.size() > kMaxViolations) {
    panel.notes.push_back(
        absl::StrCat("The first ", kMaxViolations, " violations are shown."));
  }
}

}  // namespace

Panel RunPanel(const RunResult& run) {
  const model::Scenario& scenario = run.scenario();
  Panel panel{
      .scenario = scenario.name,
      .source = scenario.source,
      .description = absl::StrCat(
          scenario.description,
          scenario.inferred.empty() ? "" : " Inferred: ", scenario.inferred),
      .title =
          absl::StrCat(report::CaseName(run),
                       run.live() ? "" : absl::StrCat(", seed ", run.seed)),
      .origin = Origin(run),
      .end = run.outcome.history.end};
  AddFigures(run, panel);
  AddRemarks(run, panel);

  const sim::Time end =
      run.log.truncated ? run.log.events.back().at : panel.end;
  const std::set<int> chosen = ChooseProcesses(run);
  const sim::Time last = LastDetail(run, chosen, end);
  NoteWhatIsLeftOut(run, chosen.size(), last, end, panel);

  const std::vector<Violation>& all = run.outcome.verdict.violations;
  const auto violations =
      std::span(all).first(std::min(all.size(), kMaxViolations));
  std::map<int, std::vector<Record>> leases = RecordsOf(run, end);
  panel.episodes = EpisodesOf(run, violations, leases);

  std::map<int, Row> processes = ProcessRows(run, chosen, last, end);
  panel.rows = ViolationRows(run, violations, processes);
  std::ranges::move(FaultRows(run, end, processes),
                    std::back_inserter(panel.rows));
  AddElections(scenario, std::move(leases), std::move(processes), last, panel);
  return panel;
}

}  // namespace tenure::timeline
