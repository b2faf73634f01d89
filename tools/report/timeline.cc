#include "tools/report/timeline.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "nlohmann/json.hpp"
#include "tools/report/explain.h"
#include "tools/report/figures.h"
#include "tools/report/json.h"
#include "tools/report/policy.h"
#include "tools/report/programs.h"
#include "tools/report/timeline_page.h"
#include "tools/report/unchecked.h"
#include "tools/report/words.h"
#include "tools/report/xml.h"

namespace tenure::report {
namespace {

using model::Event;
using model::EventKind;

constexpr size_t kMaxRuns = 20;
constexpr size_t kMaxBytes = size_t{32} << 20;
constexpr size_t kMaxLanes = 40;
constexpr size_t kMaxRequests = 200'000;
constexpr size_t kMaxViolations = 200;
constexpr size_t kViolationsExplained = 20;

// A lane in which one label at a time holds.
class Spans {
 public:
  // An empty label leaves a gap.
  void Change(sim::Time at, const std::string& label) {
    if (label == label_) return;
    if (!label_.empty() && at > since_) {
      json_.push_back(Json::array({since_, at, label_}));
    }
    since_ = at;
    label_ = label;
  }

  const Json& Close(sim::Time end) {
    Change(end, "");
    return json_;
  }

 private:
  sim::Time since_;
  std::string label_;
  Json json_ = Json::array();
};

struct Exchange {
  const Event* sent = nullptr;
  const Event* applied = nullptr;
  const Event* ended = nullptr;
};

// Sent, applied, ended, how it went (ok, failed or lost), and in words.
Json ExchangeJson(const Exchange& exchange, Duration round_trip) {
  const auto time = [](const Event* event) {
    return event == nullptr ? Json() : Json(event->at);
  };
  const bool answered =
      exchange.ended != nullptr && exchange.ended->kind == EventKind::kAnswered;
  const int status = answered ? exchange.ended->value : 0;
  std::string text = absl::StrCat(VerbName(exchange.sent->verb), ": ",
                                  answered ? StatusName(status) : "no answer");
  if (!answered && exchange.applied != nullptr) {
    absl::StrAppend(&text, " (the server said ",
                    StatusName(exchange.applied->value), ")");
  }
  // A watch event can bring the news a moment before the reply would.
  const bool overtaken = !answered && exchange.ended != nullptr &&
                         exchange.applied != nullptr &&
                         exchange.applied->value == http::kOk &&
                         exchange.ended->at - exchange.sent->at <= round_trip;
  const char* result = overtaken   ? "ok"
                       : !answered ? "lost"
                       : status == http::kOk || status == http::kCreated
                           ? "ok"
                           : "failed";
  return Json::array({exchange.sent->at, time(exchange.applied),
                      time(exchange.ended), result, text});
}

class Lane {
 public:
  explicit Lane(bool of_service) : of_service_(of_service) {}

  void Take(const Event& event, bool with_requests) {
    using enum EventKind;
    if (event.kind == kSent && with_requests && event.verb != Verb::kWatch) {
      exchanges_[event.request].sent = &event;
    }
    if (const auto found = exchanges_.find(event.request);
        found != exchanges_.end()) {
      if (event.kind == kApplied) found->second.applied = &event;
      if (event.kind == kAnswered || event.kind == kCancelled) {
        found->second.ended = &event;
      }
      return;
    }
    if (event.kind == kStarted) up_ = true;
    if (event.kind == kStarted || event.kind == kReady)
      ready_ = event.kind == kReady;
    if (event.kind == kExited || event.kind == kCrashed) up_ = frozen_ = false;
    if (event.kind == kFrozen || event.kind == kThawed) {
      frozen_ = event.kind == kFrozen;
    }
    if (event.kind == kWorkStarted) ++working_;
    if (event.kind == kWorkEnded) --working_;
    if (event.kind == kWorkPaused) paused_.insert(event.value);
    if (event.kind == kWorkResumed || event.kind == kWorkEnded)
      paused_.erase(event.value);
    states_.Change(event.at, State());
  }

  Json Close(const std::string& name, sim::Time end, Duration round_trip) {
    Json requests = Json::array();
    for (const auto& [number, exchange] : exchanges_) {
      requests.push_back(ExchangeJson(exchange, round_trip));
    }
    return Json{
        {"name", name}, {"states", states_.Close(end)}, {"requests", requests}};
  }

 private:
  const char* State() const {
    if (!up_) return "down";
    if (frozen_) return "frozen";
    if (of_service_) return ready_ ? "serving" : "starting";
    if (working_ == 0) return "following";
    return std::cmp_greater(working_, paused_.size()) ? "acting" : "paused";
  }

  const bool of_service_;
  bool up_ = false;
  bool ready_ = false;
  bool frozen_ = false;
  int working_ = 0;
  // Which of that work.
  std::set<int> paused_;
  Spans states_;
  std::map<uint32_t, Exchange> exchanges_;
};

// Of a large fleet, those who led come first.
std::map<int, Lane> ChooseLanes(const RunResult& run) {
  std::map<int, Lane> lanes;
  const auto add = [&](int index) {
    lanes.try_emplace(index, run.scenario().candidates[index].is_service);
  };
  for (const model::Span& term : run.outcome.history.terms) {
    if (lanes.size() < kMaxLanes) add(term.candidate);
  }
  for (size_t i = 0;
       i < run.scenario().candidates.size() && lanes.size() < kMaxLanes; ++i) {
    if (run.scenario().candidates[i].runs_from_start()) {
      add(static_cast<int>(i));
    }
  }
  for (const Event& event : run.log.events) {
    if (event.kind == EventKind::kStarted && lanes.size() < kMaxLanes) {
      add(event.candidate);
    }
  }
  return lanes;
}

Json FaultsJson(const RunResult& run, const std::map<int, Lane>& lanes) {
  struct Round {
    const Event* start;
    std::optional<sim::Time> end;
    Json lanes = Json::array();
  };
  std::vector<Round> rounds;
  std::map<int, size_t> latest;
  for (const Event& event : run.log.events) {
    if (event.kind == EventKind::kFaultEnded && latest.contains(event.value)) {
      rounds[latest[event.value]].end = event.at;
    }
    if (event.kind != EventKind::kFaultTargeted) continue;
    if (!latest.contains(event.value) ||
        rounds[latest[event.value]].start->at != event.at) {
      latest[event.value] = rounds.size();
      rounds.push_back({&event});
    }
    if (const auto lane = lanes.find(event.candidate); lane != lanes.end()) {
      rounds[latest[event.value]].lanes.push_back(
          static_cast<int>(std::distance(lanes.begin(), lane)));
    }
  }
  Json faults = Json::array();
  for (const Round& round : rounds) {
    const model::Fault& fault = run.scenario().faults[round.start->value];
    const bool lingers =
        fault.has_end() || (fault.kind->extent != model::Extent::kInstant &&
                            !fault.kind->may_be_endless && fault.count == 0);
    faults.push_back(Json{
        {"from", round.start->at},
        {"to", lingers ? round.end.value_or(run.outcome.history.end)
                       : round.start->at},
        {"row", round.start->value},
        {"name",
         FaultName(run.scenario(), fault) + FarEndsText(run, *round.start)},
        {"lanes", round.lanes}});
  }
  return faults;
}

Json ViolationsJson(const RunResult& run) {
  Json violations = Json::array();
  const std::vector<model::Violation>& all = run.outcome.verdict.violations;
  for (size_t i = 0; i < std::min(all.size(), kMaxViolations); ++i) {
    violations.push_back(
        Json{{"from", all[i].from},
             {"to", all[i].to},
             {"kind", Name(all[i].kind)},
             {"headline", run.Headline(all[i])},
             {"why", i < kViolationsExplained ? Explain(run, all[i]) : ""}});
  }
  return violations;
}

Json RunJson(const RunResult& run) {
  const model::Scenario& scenario = run.scenario();
  const sim::Time end =
      run.log.truncated ? run.log.events.back().at : run.outcome.history.end;
  std::map<int, Lane> lanes = ChooseLanes(run);
  std::map<size_t, Spans> holders;
  if (!scenario.able_to_lead) holders[0] = {};
  size_t requests = 0;
  for (const Event& event : run.log.events) {
    if (event.kind == EventKind::kLeaseChanged) {
      holders[event.value].Change(
          event.at, HolderName(scenario, event.lease.spec.holder));
    }
    if (event.kind == EventKind::kLeaseDeleted) {
      holders[event.value].Change(event.at, "");
    }
    const auto lane = lanes.find(event.candidate);
    if (lane == lanes.end()) continue;
    requests += event.kind == EventKind::kSent;
    lane->second.Take(event, requests <= kMaxRequests);
  }
  Json candidates = Json::array();
  for (auto& [index, lane] : lanes) {
    candidates.push_back(lane.Close(scenario.candidates[index].name, end,
                                    2 * scenario.latency.High()));
  }
  Json leases = Json::array();
  for (auto& [key, spans] : holders) {
    const std::string name = key == 0 ? "Lease"
                             : key < scenario.lease_names.size()
                                 ? scenario.lease_names[key]
                                 : "forked copy";
    leases.push_back(Json{{"name", name}, {"holders", spans.Close(end)}});
  }
  const model::SeedRanges figures = RangesOf(run);
  Json notes = Json::array();
  notes.push_back(absl::StrCat("Figures: ", FiguresSummary(figures), "."));
  if (!run.real()) notes.push_back("Settings: " + PolicyText(scenario) + ".");
  if (const std::string text = UncheckedText(scenario.candidates, run.real());
      !text.empty()) {
    notes.push_back(text);
  }
  if (!run.test_case->changed.empty()) {
    notes.push_back(ChangedText(*run.test_case));
  }
  if (run.outcome.history.work_cut_short > 0) {
    notes.push_back("Its Term ended work that had not finished stopping.");
  }
  if (!run.outcome.verdict.fenced_overlaps.empty()) {
    notes.push_back(
        "Leaders of different terms overlap, for no longer than fenced_overlap "
        "allows.");
  }
  if (!scenario.inferred.empty()) {
    notes.push_back("Inferred: " + scenario.inferred);
  }
  for (const std::string& mismatch : run.mismatches) {
    notes.push_back("Not as expected: " + mismatch + ".");
  }
  if (run.real()) notes.push_back(DeterminismText(run));
  if (lanes.size() < scenario.candidates.size()) {
    notes.push_back(absl::StrCat(lanes.size(), " of ",
                                 scenario.candidates.size(),
                                 " candidates are shown."));
  }
  if (requests > kMaxRequests) {
    notes.push_back(
        absl::StrCat("The first ", kMaxRequests, " requests are shown."));
  }
  if (run.log.thinned()) {
    notes.push_back("Later requests are too many to show.");
  }
  if (run.log.truncated) {
    notes.push_back("The run is too long to show after " +
                    sim::FormatSeconds(end) + ".");
  }
  if (run.outcome.verdict.violations.size() > kMaxViolations) {
    notes.push_back(
        absl::StrCat("The first ", kMaxViolations, " violations are shown."));
  }
  return Json{
      {"scenario", scenario.name},
      {"source", scenario.source},
      {"description", scenario.description},
      {"title",
       absl::StrCat(CaseName(run),
                    run.live() ? "" : absl::StrCat(", seed ", run.seed))},
      {"verdict", VerdictSummary(figures)},
      {"notes", notes},
      {"end", run.outcome.history.end},
      {"candidates", candidates},
      {"leases", leases},
      {"faults", FaultsJson(run, lanes)},
      {"violations", ViolationsJson(run)}};
}

}  // namespace

bool TimelinePage::full() const {
  return runs_.size() == kMaxRuns || bytes_ > kMaxBytes;
}

void TimelinePage::Add(const RunResult& run) {
  AddPanel(full() ? Json() : RunJson(run));
}

void TimelinePage::AddPanel(const Json& panel) {
  if (full()) {
    ++left_out_;
    return;
  }
  if (runs_.empty()) title_ = panel["scenario"];
  // With no "<" in it, nothing in the data can end its script element.
  runs_.push_back(absl::StrReplaceAll(Dump(panel), {{"<", "\\u003c"}}));
  bytes_ += runs_.back().size();
}

std::string TimelinePage::LeftOut() const {
  if (left_out_ == 0) return "";
  return absl::StrCat("The timeline has room for only the first ", runs_.size(),
                      " of ", runs_.size() + left_out_, " runs.");
}

std::string TimelinePage::Html() const {
  const std::string data = absl::StrCat("[", absl::StrJoin(runs_, ","), "]");
  pugi::xml_document title;
  AddElement(title, "title", {}, title_ + " - Tenure timeline");
  return absl::StrReplaceAll(kTimelinePage,
                             {{"@TITLE@", Dump(title)}, {"@DATA@", data}});
}

}  // namespace tenure::report
