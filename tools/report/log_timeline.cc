#include "tools/report/log_timeline.h"

#include <algorithm>
#include <chrono>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "nlohmann/json.hpp"
#include "tools/report/log_words.h"

namespace tenure::report {
namespace {

using evidence::Election;
using evidence::Observation;
using evidence::Term;

constexpr size_t kMaxLanes = 40;

// The part of the logs that is drawn.
struct Window {
  Duration At(absl::Time time) const {
    return std::clamp(evidence::Between(origin, time), Duration(0), length);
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

Json LaneJson(const Election& election, const std::string& process,
              const Window& window) {
  Json states = Json::array();
  Duration reached(0);
  const auto extend = [&](Duration to, const char* state) {
    if (to > reached) states.push_back(Json::array({reached, to, state}));
    reached = std::max(reached, to);
  };
  for (const Term& term : election.terms) {
    if (term.process != process) continue;
    if (term.attempt != nullptr)
      extend(window.At(term.attempt->at), "not shown");
    extend(window.At(term.first->at),
           term.attempt != nullptr ? "following" : "not shown");
    // Long enough to be seen, if one line is all that there is.
    extend(window.At(std::max(LastSign(election, term),
                              term.first->at + absl::Milliseconds(100))),
           "acting");
  }
  extend(window.length, "not shown");
  Json requests = Json::array();
  for (const Observation* line : election.lines) {
    if (line->process != process || !window.Shows(*line) ||
        line->failure == evidence::Failure::kNone) {
      continue;
    }
    const Duration at = window.At(line->at);
    requests.push_back(Json::array(
        {at, at, at,
         line->failure == evidence::Failure::kNoAnswer ? "lost" : "failed",
         absl::StrCat(Quote(*line), " (", Place(*line), ")")}));
  }
  return Json{{"name", process}, {"states", states}, {"requests", requests}};
}

Json LogsJson(const Explanation& explanation) {
  const Election& election = explanation.diagnosis.election;
  const Window window = WindowOf(explanation);
  Json lanes = Json::array();
  std::set<std::string> drawn;
  const auto draw = [&](const std::string& process) {
    if (drawn.size() < kMaxLanes && drawn.insert(process).second) {
      lanes.push_back(LaneJson(election, process, window));
    }
  };
  if (explanation.fit != nullptr) draw(explanation.fit->incident.process);
  for (const Term& term : election.terms) draw(term.process);
  for (const Observation* line : election.lines) {
    if (line->kind != evidence::Kind::kAuditWrite) draw(line->process);
  }
  Json violations = Json::array();
  if (const evidence::Handover* worst = WorstOverlap(election)) {
    const absl::Time from = election.terms[worst->to].start->at;
    violations.push_back(
        Json{{"from", window.At(from)},
             {"to", window.At(from + absl::FromChrono(worst->overlap))},
             {"kind", "TWO_LEADERS"},
             {"headline",
              std::string(absl::StripSuffix(OverlapText(election), "."))},
             {"why", ""}});
  }
  Json notes = Json::array({absl::StrCat(
      "Library: ", LibraryText(explanation.diagnosis.library), ". 0s is ",
      absl::FormatTime("%m-%d %H:%M:%E3S UTC", window.origin,
                       absl::UTCTimeZone()),
      ". Logs show only the requests that failed, at the time of the "
      "failure.")});
  for (const evidence::Cause& cause : explanation.diagnosis.causes) {
    notes.push_back("Inferred: " + cause.known->text);
  }
  return Json{{"scenario", LockName(election)},
              {"source", ""},
              {"description",
               explanation.fit == nullptr
                   ? ""
                   : absl::StrCat(explanation.fit->test_case.scenario.inferred,
                                  " ", OddsText(*explanation.fit))},
              {"title", "The logs"},
              {"verdict", OverlapText(election)},
              {"notes", notes},
              {"end", window.length},
              {"candidates", lanes},
              {"leases", Json::array()},
              {"faults", Json::array()},
              {"violations", violations}};
}

}  // namespace

void AddToTimeline(const Explanation& explanation, TimelinePage& page) {
  page.AddPanel(LogsJson(explanation));
  if (explanation.fit == nullptr) return;
  model::TestCase replay = explanation.fit->test_case;
  // Panels of one name share a heading.
  replay.scenario.name = LockName(explanation.diagnosis.election);
  replay.name = explanation.fit->agrees() ? "a model's replay"
                                          : "a model's nearest replay";
  page.Add(RunOnce(replay, replay.scenario.seed, /*with_log=*/true));
}

}  // namespace tenure::report
