#include "tools/report/timeline.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "tools/report/explain.h"
#include "tools/report/figures.h"
#include "tools/report/json.h"
#include "tools/report/junit.h"
#include "tools/report/policy.h"
#include "tools/report/timeline_page.h"
#include "tools/report/words.h"

namespace tenure::report {
namespace {

using model::TraceEntry;
using model::TraceKind;

constexpr size_t kMaxRuns = 20;
constexpr size_t kMaxBytes = size_t{32} << 20;
constexpr size_t kMostLanes = 40;
constexpr size_t kMostRequests = 200'000;
constexpr size_t kMostViolations = 200;
constexpr size_t kViolationsExplained = 20;

// A lane in which one label at a time holds.
class Spans {
 public:
  // An empty label leaves a gap.
  void Change(sim::Time at, const std::string& label) {
    if (label == label_) return;
    if (!label_.empty() && at > since_) {
      json_.Add(Json().Add(since_).Add(at).Add(label_));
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
  Json json_ = Json::Array();
};

struct Exchange {
  const TraceEntry* sent = nullptr;
  const TraceEntry* applied = nullptr;
  const TraceEntry* ended = nullptr;
};

// Sent, applied, ended, how it went (ok, failed or lost), and in words.
Json ExchangeJson(const Exchange& exchange, Duration round_trip) {
  const auto time = [](const TraceEntry* entry) {
    return entry == nullptr ? Json() : Json(entry->at);
  };
  const bool answered =
      exchange.ended != nullptr && exchange.ended->kind == TraceKind::kAnswered;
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
  return Json()
      .Add(exchange.sent->at)
      .Add(time(exchange.applied))
      .Add(time(exchange.ended))
      .Add(result)
      .Add(text);
}

class Lane {
 public:
  void Take(const TraceEntry& entry, bool with_requests) {
    switch (entry.kind) {
      case TraceKind::kStarted:
        up_ = true;
        break;
      case TraceKind::kExited:
      case TraceKind::kCrashed:
        up_ = frozen_ = false;
        break;
      case TraceKind::kFrozen:
      case TraceKind::kThawed:
        frozen_ = entry.kind == TraceKind::kFrozen;
        break;
      case TraceKind::kWorkStarted:
      case TraceKind::kWorkEnded:
        working_ = entry.kind == TraceKind::kWorkStarted;
        break;
      case TraceKind::kSent:
        if (with_requests && entry.verb != Verb::kWatch) {
          exchanges_[entry.request].sent = &entry;
        }
        return;
      case TraceKind::kApplied:
      case TraceKind::kAnswered:
      case TraceKind::kCancelled:
        if (const auto found = exchanges_.find(entry.request);
            found != exchanges_.end()) {
          (entry.kind == TraceKind::kApplied ? found->second.applied
                                             : found->second.ended) = &entry;
        }
        return;
      default:
        return;
    }
    states_.Change(entry.at, !up_       ? "down"
                             : frozen_  ? "frozen"
                             : working_ ? "acting"
                                        : "following");
  }

  Json Close(const std::string& name, sim::Time end, Duration round_trip) {
    Json requests = Json::Array();
    for (const auto& [number, exchange] : exchanges_) {
      requests.Add(ExchangeJson(exchange, round_trip));
    }
    return Json()
        .Set("name", name)
        .Set("states", states_.Close(end))
        .Set("requests", requests);
  }

 private:
  bool up_ = false;
  bool frozen_ = false;
  bool working_ = false;
  Spans states_;
  std::map<uint32_t, Exchange> exchanges_;
};

// Of a large fleet, those who led come first.
std::map<int, Lane> ChooseLanes(const Played& played) {
  std::map<int, Lane> lanes;
  for (const model::Span& term : played.outcome.history.terms) {
    if (lanes.size() < kMostLanes) lanes[term.candidate];
  }
  for (size_t i = 0;
       i < played.scenario().candidates.size() && lanes.size() < kMostLanes;
       ++i) {
    lanes[static_cast<int>(i)];
  }
  return lanes;
}

Json FaultsJson(const Played& played, const std::map<int, Lane>& lanes) {
  struct Round {
    const TraceEntry* start;
    std::optional<sim::Time> end;
    Json lanes = Json::Array();
  };
  std::vector<Round> rounds;
  std::map<int, size_t> latest;
  for (const TraceEntry& entry : played.trace.entries) {
    if (entry.kind == TraceKind::kFaultEnded && latest.contains(entry.value)) {
      rounds[latest[entry.value]].end = entry.at;
    }
    if (entry.kind != TraceKind::kFaultStarted) continue;
    if (!latest.contains(entry.value) ||
        rounds[latest[entry.value]].start->at != entry.at) {
      latest[entry.value] = rounds.size();
      rounds.push_back({&entry});
    }
    if (const auto lane = lanes.find(entry.candidate); lane != lanes.end()) {
      rounds[latest[entry.value]].lanes.Add(
          static_cast<int>(std::distance(lanes.begin(), lane)));
    }
  }
  Json faults = Json::Array();
  for (const Round& round : rounds) {
    const model::Fault& fault = played.scenario().faults[round.start->value];
    const bool lingers = fault.kind == model::FaultKind::kForkStore ||
                         fault.kind == model::FaultKind::kPause ||
                         fault.length || fault.until ||
                         (Info(fault.kind).extent == model::Extent::kRequests &&
                          fault.count == 0);
    faults.Add(
        Json()
            .Set("from", round.start->at)
            .Set("to", lingers ? round.end.value_or(played.outcome.history.end)
                               : round.start->at)
            .Set("row", round.start->value)
            .Set("name", FaultName(played.scenario(), fault))
            .Set("lanes", round.lanes));
  }
  return faults;
}

Json ViolationsJson(const Played& played) {
  Json violations = Json::Array();
  const std::vector<model::Violation>& all = played.outcome.verdict.violations;
  for (size_t i = 0; i < std::min(all.size(), kMostViolations); ++i) {
    violations.Add(Json()
                       .Set("from", all[i].from)
                       .Set("to", all[i].to)
                       .Set("kind", Name(all[i].kind))
                       .Set("headline", Headline(played, all[i]))
                       .Set("why", i < kViolationsExplained
                                       ? Explain(played, all[i])
                                       : ""));
  }
  return violations;
}

Json RunJson(const Played& played) {
  const model::Scenario& scenario = played.scenario();
  const sim::Time end = played.trace.truncated ? played.trace.entries.back().at
                                               : played.outcome.history.end;
  std::map<int, Lane> lanes = ChooseLanes(played);
  std::map<size_t, Spans> holders = {{0, {}}};
  size_t requests = 0;
  for (const TraceEntry& entry : played.trace.entries) {
    if (entry.kind == TraceKind::kLeaseChanged) {
      holders[entry.value].Change(
          entry.at, HolderName(scenario, entry.lease.spec.holder));
    }
    if (entry.kind == TraceKind::kLeaseDeleted) {
      holders[entry.value].Change(entry.at, "");
    }
    const auto lane = lanes.find(entry.candidate);
    if (lane == lanes.end()) continue;
    requests += entry.kind == TraceKind::kSent;
    lane->second.Take(entry, requests <= kMostRequests);
  }
  Json candidates = Json::Array();
  for (auto& [index, lane] : lanes) {
    candidates.Add(lane.Close(scenario.candidates[index].name, end,
                              2 * scenario.latency.High()));
  }
  Json leases = Json::Array();
  for (auto& [key, spans] : holders) {
    const std::string name = key == 0 ? "Lease"
                             : key < scenario.lease_names.size()
                                 ? scenario.lease_names[key]
                                 : "forked copy";
    leases.Add(Json().Set("name", name).Set("holders", spans.Close(end)));
  }
  const model::SeedRanges figures = RangesOf(played);
  Json notes = Json::Array();
  notes.Add(absl::StrCat("Figures: ", FiguresSummary(figures), "."));
  if (!played.live) notes.Add("Settings: " + PolicyText(scenario) + ".");
  if (!played.play->changed.empty()) notes.Add(ChangedText(*played.play));
  if (played.outcome.history.work_cut_short > 0) {
    notes.Add("Its Term ended work that had not finished stopping.");
  }
  if (!scenario.inferred.empty()) notes.Add("Inferred: " + scenario.inferred);
  for (const std::string& mismatch : played.mismatches) {
    notes.Add("Not as expected: " + mismatch + ".");
  }
  if (played.live) {
    notes.Add(
        "Real programs ran in real time, so this run is not deterministic.");
  }
  if (lanes.size() < scenario.candidates.size()) {
    notes.Add(absl::StrCat(lanes.size(), " of ", scenario.candidates.size(),
                           " candidates are shown."));
  }
  if (requests > kMostRequests) {
    notes.Add(
        absl::StrCat("The first ", kMostRequests, " requests are shown."));
  }
  if (played.trace.thinned()) notes.Add("Later requests are too many to show.");
  if (played.trace.truncated) {
    notes.Add("The run is too long to show after " + Secs(end) + ".");
  }
  if (played.outcome.verdict.violations.size() > kMostViolations) {
    notes.Add(
        absl::StrCat("The first ", kMostViolations, " violations are shown."));
  }
  return Json()
      .Set("scenario", scenario.name)
      .Set("source", scenario.source)
      .Set("description", scenario.description)
      .Set(
          "title",
          absl::StrCat(PlayName(played),
                       played.live ? "" : absl::StrCat(", seed ", played.seed)))
      .Set("verdict", VerdictSummary(figures))
      .Set("notes", notes)
      .Set("end", played.outcome.history.end)
      .Set("candidates", candidates)
      .Set("leases", leases)
      .Set("faults", FaultsJson(played, lanes))
      .Set("violations", ViolationsJson(played));
}

}  // namespace

bool TimelinePage::full() const {
  return runs_.size() == kMaxRuns || bytes_ > kMaxBytes;
}

void TimelinePage::Add(const Played& played) {
  if (full()) {
    ++left_out_;
    return;
  }
  if (runs_.empty()) title_ = played.scenario().name;
  // With no "<" in it, nothing in the data can end its script element.
  runs_.push_back(
      absl::StrReplaceAll(RunJson(played).Dump(), {{"<", "\\u003c"}}));
  bytes_ += runs_.back().size();
}

std::string TimelinePage::LeftOut() const {
  if (left_out_ == 0) return "";
  return absl::StrCat("The timeline has room for only the first ", runs_.size(),
                      " of ", runs_.size() + left_out_, " runs.");
}

std::string TimelinePage::Html() const {
  const std::string data = absl::StrCat("[", absl::StrJoin(runs_, ","), "]");
  return absl::StrReplaceAll(
      kTimelinePage, {{"@TITLE@", EscapeMarkup(title_)}, {"@DATA@", data}});
}

}  // namespace tenure::report
