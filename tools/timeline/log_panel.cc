#include "tools/timeline/log_panel.h"

#include <algorithm>
#include <chrono>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "tools/report/log_words.h"
#include "tools/timeline/run_panel.h"

namespace tenure::timeline {
namespace {

using evidence::Election;
using evidence::Observation;
using evidence::Term;
using report::Explanation;

// The part of the logs that is drawn.
struct Window {
  sim::Time At(absl::Time time) const {
    return sim::Time(
        std::clamp(evidence::Between(origin, time), Duration(0), length));
  }
  bool Shows(const Observation& line) const {
    return line.at >= origin && evidence::Between(origin, line.at) <= length;
  }

  absl::Time origin;
  Duration length;
};

Window WindowOf(const Explanation& explanation) {
  if (const evidence::Fit* fit = explanation.fit) {
    return {fit->incident.anchor->at -
                absl::FromChrono(fit->measures.anchor.time_since_epoch()),
            fit->test_case.scenario.duration};
  }
  const evidence::Lines& lines = explanation.diagnosis.election.lines;
  const absl::Time origin = lines.front()->at - absl::Seconds(1);
  return {origin,
          evidence::Between(origin, lines.back()->at + absl::Seconds(1))};
}

// A term is drawn only as far as lines show it.
absl::Time LastSign(const Election& election, const Term& term) {
  if (term.end != nullptr) return term.end->at;
  absl::Time last =
      term.last_renewal != nullptr ? term.last_renewal->at : term.first->at;
  const evidence::Handover* worst = WorstOverlap(election);
  if (worst != nullptr && &term == &election.terms[worst->to]) {
    last = std::max(last, term.start->at + absl::FromChrono(worst->overlap));
  }
  return last;
}

std::string ClockText(absl::Time time) {
  return absl::FormatTime("%m-%d %H:%M:%E3S", time, absl::UTCTimeZone());
}

std::string LineText(const Observation& line) {
  return absl::StrCat("logs \"", report::Quote(line), "\" (",
                      ClockText(line.at), ", ", Place(line), ")");
}

Row LogRow(const Election& election, const std::string& process,
           const Window& window) {
  Row row{.name = process};
  sim::Time reached;
  const auto extend = [&](sim::Time to, const char* style, const char* text) {
    if (to > reached) row.marks.push_back({reached, to, style, text, style});
    reached = std::max(reached, to);
  };
  const auto skip_to = [&](sim::Time to) {
    extend(to, "not shown", "its logs do not show whether it leads");
  };
  for (const Term& term : election.terms) {
    if (term.process != process) continue;
    skip_to(
        window.At((term.attempt != nullptr ? term.attempt : term.first)->at));
    extend(window.At(term.first->at), "following", "is following");
    // Long enough to be seen, if one line is all that there is.
    extend(window.At(std::max(LastSign(election, term),
                              term.first->at + absl::Milliseconds(100))),
           "acting", "is acting as the leader");
  }
  skip_to(sim::Time(window.length));
  for (const Observation* line : election.lines) {
    if (line->process != process || !window.Shows(*line) ||
        line->failure == evidence::Failure::kNone) {
      continue;
    }
    row.marks.push_back(
        {window.At(line->at), window.At(line->at),
         line->failure == evidence::Failure::kNoAnswer ? "no answer" : "error",
         LineText(*line)});
  }
  return row;
}

std::vector<Row> LogRows(const Explanation& explanation, const Window& window) {
  const Election& election = explanation.diagnosis.election;
  std::vector<Row> rows;
  std::set<std::string> drawn;
  const auto draw = [&](const std::string& process) {
    if (drawn.size() < kMaxProcesses && drawn.insert(process).second) {
      rows.push_back(LogRow(election, process, window));
    }
  };
  if (explanation.fit != nullptr) draw(explanation.fit->incident.process);
  for (const Term& term : election.terms) draw(term.process);
  for (const Observation* line : election.lines) {
    if (line->kind != evidence::Kind::kAuditWrite) draw(line->process);
  }
  return rows;
}

// How a term ended, and how the next began.
std::vector<report::StoryLine> KeyLines(const Election& election,
                                        const Term& term,
                                        const Window& window) {
  evidence::Lines lines = {term.gave_up, term.end};
  if (const evidence::Episode* failed = LastEpisode(election, term)) {
    lines.push_back(failed->failures.front());
  }
  if (const Term* next = Successor(election, term))
    lines.push_back(next->start);
  std::vector<report::StoryLine> story;
  for (const Observation* line : election.lines) {
    if (std::ranges::count(lines, line) > 0 && window.Shows(*line)) {
      story.push_back({window.At(line->at), line->process, LineText(*line)});
    }
  }
  return story;
}

// The worst overlap, or else the first lost term that is in the window.
void AddEpisode(const Election& election, const Window& window, Panel& panel) {
  if (const evidence::Handover* worst = WorstOverlap(election)) {
    const absl::Time start = election.terms[worst->to].start->at;
    const std::string headline(absl::StripSuffix(panel.verdict, "."));
    const Mark overlap{window.At(start),
                       window.At(start + absl::FromChrono(worst->overlap)),
                       "violation", headline, headline};
    for (Row& row : panel.rows) row.shades.push_back(overlap);
    panel.rows.insert(panel.rows.begin(), {"TWO_LEADERS", {overlap}});
    panel.episodes.push_back(
        {.from = overlap.from,
         .to = overlap.to,
         .title = headline,
         .is_violation = true,
         .events = KeyLines(election, election.terms[worst->from], window)});
    return;
  }
  for (const Term& term : election.terms) {
    if (term.lost != true) continue;
    std::vector<report::StoryLine> lines = KeyLines(election, term, window);
    if (lines.empty()) continue;
    panel.episodes.push_back({.from = lines.front().at,
                              .to = lines.back().at,
                              .title = term.process + " loses its term",
                              .events = lines});
    return;
  }
}

void AddFigures(const Election& election, Panel& panel) {
  panel.figures = {
      {"Two leaders, longest", election.max_overlap
                                   ? sim::FormatSeconds(*election.max_overlap)
                                   : "not shown"},
      {"Terms seen", absl::StrCat(election.terms.size())},
      {"Terms seen to be lost",
       absl::StrCat(std::ranges::count(election.terms, std::optional(true),
                                       &Term::lost))}};
}

Panel LogPanel(const Explanation& explanation) {
  const Election& election = explanation.diagnosis.election;
  const Window window = WindowOf(explanation);
  Panel panel{
      .scenario = report::LockName(election),
      .title = "The logs",
      .origin = "Real logs",
      .verdict = report::OverlapText(election),
      .notes = {absl::StrCat(
          "Library: ", report::LibraryText(explanation.diagnosis.library),
          ". 0s is ", ClockText(window.origin),
          " (UTC, unless the logs show no zone and none was given). Logs show "
          "only the requests that failed, at the time of the "
          "failure.")},
      .end = sim::Time(window.length),
      .rows = LogRows(explanation, window)};
  for (const evidence::Cause& cause : explanation.diagnosis.causes) {
    panel.notes.push_back("Inferred: " + cause.known->text);
  }
  AddFigures(election, panel);
  AddEpisode(election, window, panel);
  return panel;
}

}  // namespace

void AddLogs(const Explanation& explanation, Page& page) {
  page.Add(LogPanel(explanation));
  if (explanation.fit == nullptr) return;
  model::TestCase replay = explanation.fit->test_case;
  // Panels of one name share a heading.
  replay.scenario.name = report::LockName(explanation.diagnosis.election);
  replay.name = explanation.fit->agrees() ? "a model's replay"
                                          : "a model's nearest replay";
  Panel panel = RunPanel(
      report::RunOnce(replay, replay.scenario.seed, /*with_log=*/true));
  panel.notes.push_back(absl::StrCat(replay.scenario.inferred, " ",
                                     report::OddsText(*explanation.fit)));
  page.Add(panel);
}

}  // namespace tenure::timeline
