#include "tools/report/diagnosis.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "model/format/scenario_writer.h"
#include "tools/report/log_words.h"
#include "tools/report/unchecked.h"
#include "tools/report/words.h"

namespace tenure::report {
namespace {

using evidence::Diagnosis;
using evidence::Kind;
using evidence::Observation;
using evidence::Place;
using evidence::Reading;
using sim::FormatSeconds;

constexpr char kNotShown[] = "not shown";
// Of a longer table, only both ends are printed.
constexpr size_t kMaxRows = 40;

std::string TimeText(const Observation* line) {
  if (line == nullptr) return kNotShown;
  return absl::FormatTime(line->coarse ? "%m-%d %H:%M:%S" : "%m-%d %H:%M:%E3S",
                          line->at, absl::UTCTimeZone());
}

std::string Places(const evidence::Lines& lines) {
  return absl::StrJoin(
      lines, ", ",
      [](std::string* out, const Observation* line) { *out += Place(*line); });
}

void AddShortened(Document::Rows rows, bool verbose, Document& document) {
  if (!verbose && rows.size() > kMaxRows + 1) {
    const auto gap = rows.erase(rows.begin() + kMaxRows / 2 + 1,
                                rows.end() - kMaxRows / 2 - 1);
    *gap = std::vector<std::string>(rows[0].size());
    gap->front() = "...";
    gap->back() = "(--verbose shows the rest)";
  }
  document.Table(rows);
}

// A process's repeats of one message become its first and its last.
Document::Rows SeenRows(const evidence::Lines& lines, bool verbose) {
  struct Run {
    const Observation* first;
    const Observation* last;
    int64_t count = 1;
  };
  std::vector<Run> runs;
  std::map<std::string, std::map<std::string, size_t>> open;
  for (const Observation* line : lines) {
    if (line->kind == Kind::kFlag || line->kind == Kind::kVersion) continue;
    std::map<std::string, size_t>& own = open[line->process];
    const auto same = own.find(Quote(*line));
    if (!verbose && same != own.end()) {
      runs[same->second].last = line;
      runs[same->second].count += 1 + line->folded;
      continue;
    }
    if (!line->is_failed_request() ||
        (!own.empty() &&
         !runs[own.begin()->second].first->is_failed_request())) {
      own.clear();
    }
    own[Quote(*line)] = runs.size();
    runs.push_back({line, line});
  }
  Document::Rows rows = {{"TIME", "PROCESS", "LINE", "WHAT IT SAYS"}};
  for (const auto& [first, last, count] : runs) {
    rows.push_back(
        {TimeText(first), first->process, Place(*first),
         absl::StrCat(Quote(*first),
                      count == 1
                          ? ""
                          : absl::StrCat(" (", count, " times, until ",
                                         TimeText(last).substr(6), ")"))});
  }
  return rows;
}

std::string EndingText(const evidence::Term& term) {
  if (term.end == nullptr) {
    return term.last_renewal == nullptr
               ? ""
               : "last renewed " + TimeText(term.last_renewal);
  }
  if (term.end->is_audit()) return "released; the work's end is not shown";
  std::string text = !term.lost   ? "for a reason not shown"
                     : *term.lost ? "lost"
                                  : "asked to stop";
  if (term.gave_up != nullptr && *term.lost &&
      Between(*term.gave_up, *term.end) >= std::chrono::milliseconds(1)) {
    absl::StrAppend(&text, "; gave up ",
                    FormatSeconds(Between(*term.gave_up, *term.end)),
                    " earlier");
  }
  return term.end_confirmed ? text : text + "; the work may have gone on";
}

void AddTerms(const evidence::Election& election, bool verbose,
              Document& document) {
  document.Heading("Terms");
  if (election.terms.empty()) {
    return document.Paragraph("No line shows a process leading.");
  }
  Document::Rows rows = {{"PROCESS", "FROM", "TO", "ENDING"}};
  for (const evidence::Term& term : election.terms) {
    rows.push_back({term.process, TimeText(term.start), TimeText(term.end),
                    EndingText(term)});
  }
  AddShortened(std::move(rows), verbose, document);
}

std::string ValueText(bool on) { return on ? "on" : "off"; }
std::string ValueText(Duration value) {
  return value == Duration(0) ? "none" : FormatSeconds(value);
}

template <typename Value>
std::vector<std::string> SettingRow(const char* name,
                                    const Reading<Value>& reading) {
  if (reading.line == nullptr) return {name, kNotShown, ""};
  if (reading.conflict != nullptr) {
    return {
        name, kNotShown,
        "these lines disagree: " + Places({reading.line, reading.conflict})};
  }
  const std::string value =
      reading.value ? ValueText(*reading.value)
      : reading.at_least
          ? ValueText(*reading.at_least) + " to " + ValueText(*reading.at_most)
          : "at most " + ValueText(*reading.at_most);
  return {name, value,
          reading.reasoning.empty()
              ? "seen: " + Place(*reading.line)
              : absl::StrCat("inferred: ", Place(*reading.line), "; ",
                             reading.reasoning)};
}

void AddSettings(const Diagnosis& diagnosis, Document& document) {
  const evidence::Identification& library = diagnosis.library;
  evidence::Lines lines = library.version_lines;
  if (lines.empty() && library.library_line != nullptr)
    lines = {library.library_line};
  if (library.controller_runtime_line != nullptr &&
      std::ranges::count(lines, library.controller_runtime_line) == 0) {
    lines.push_back(library.controller_runtime_line);
  }
  Document::Rows rows = {{"SETTING", "VALUE", "EVIDENCE"},
                         {"library", LibraryText(library),
                          lines.empty() ? "" : "inferred: " + Places(lines)}};
  if (library.library != evidence::Library::kLeaderForLife) {
    const evidence::Settings& settings = diagnosis.settings;
    rows.insert(rows.end(),
                {SettingRow("lease duration", settings.lease_duration),
                 SettingRow("renew deadline", settings.renew_deadline),
                 SettingRow("retry period", settings.retry_period),
                 SettingRow("request timeout", settings.request_timeout),
                 SettingRow("release", settings.release)});
  }
  document.Heading("Library and settings");
  document.Table(rows);
}

void AddCauses(const Diagnosis& diagnosis, Document& document) {
  document.Heading("Known causes that fit (inferred)");
  const bool has_fault = std::ranges::any_of(diagnosis.causes, [](auto& cause) {
    return !cause.known->faults.empty();
  });
  const bool has_trouble =
      !diagnosis.election.episodes.empty() ||
      std::ranges::any_of(diagnosis.election.terms, [](auto& term) {
        return term.end != nullptr && term.lost != false;
      });
  if (!has_fault) {
    document.Paragraph(
        has_trouble ? "What failed is not shown."
                    : "No line shows a fault that cost a leader its term.");
  }
  for (const evidence::Cause& cause : diagnosis.causes) {
    const evidence::KnownCause& known = *cause.known;
    document.Item(
        known.text,
        {absl::StrCat("Seen at ", Places(cause.lines),
                      cause.times == 1
                          ? ""
                          : absl::StrCat(", and ", cause.times - 1, " more"),
                      ". ", cause.seen),
         known.doubt.empty() ? "" : "Doubt: " + known.doubt,
         "Cure: " + known.cure});
  }
}

void AddFit(const evidence::Fit& fit, Document& document) {
  const model::Scenario& scenario = fit.test_case.scenario;
  document.Heading("Replay on a model (inferred)");
  std::vector<std::string> faults;
  faults.reserve(scenario.faults.size());
  for (const model::Fault& fault : scenario.faults) {
    faults.push_back(absl::StrCat(
        std::string(fault.kind->name) == "traffic" ? "a burst of other requests"
                                                   : FaultName(scenario, fault),
        fault.on.empty() ? "" : " on " + scenario.candidates[fault.on[0]].name,
        fault.length ? " for " + sim::FormatRange(*fault.length) : ""));
  }
  document.Paragraph(
      absl::StrCat("Scenario: ",
                   faults.empty() ? "a predecessor's record"
                                  : absl::StrJoin(faults, ", then "),
                   ", with ", scenario.candidates[0].elector, ". ",
                   scenario.inferred, " ", UncheckedText(scenario.candidates)));
  Document::Rows rows = {{"MEASURE", "LOGS", "MODEL", "AGREES"}};
  for (const evidence::Comparison& each : fit.measures.comparisons) {
    rows.push_back(
        {each.what, each.in_logs, each.in_model, each.agrees ? "yes" : "NO"});
  }
  if (rows.size() > 1) document.Table(rows);
  document.Paragraph(absl::StrCat(
      rows.size() == 1 ? "The logs give nothing to hold the model to"
      : fit.agrees()
          ? absl::StrCat("The model agrees with the logs on seed ",
                         scenario.seed)
          : "No scenario that was tried agrees with the logs in full",
      "."));
  document.Heading("Odds");
  document.Paragraph(OddsText(fit));
}

}  // namespace

void AddExplanation(const Explanation& explanation, bool verbose,
                    Document& document) {
  const Diagnosis& diagnosis = explanation.diagnosis;
  const evidence::Election& election = diagnosis.election;
  document.Title(LockName(election));
  document.Paragraph(OverlapText(election));
  document.Heading(absl::StrCat(
      "Seen (",
      explanation.evidence.year_shown
          ? absl::FormatTime("%Y, ", election.lines.front()->at,
                             absl::UTCTimeZone())
          : "",
      explanation.evidence.zone_shown ? "UTC" : "zone assumed", ")"));
  AddShortened(SeenRows(election.lines, verbose), verbose, document);
  AddTerms(election, verbose, document);
  AddSettings(diagnosis, document);
  AddCauses(diagnosis, document);
  if (explanation.fit != nullptr) AddFit(*explanation.fit, document);
  if (diagnosis.notes.empty()) return;
  document.Heading("Notes");
  for (const std::string& note : diagnosis.notes) document.Item(note, {});
}

}  // namespace tenure::report
