#include <optional>
#include <string>

#include "model/format/scenario_writer.h"
#include "nlohmann/json.hpp"
#include "tools/report/diagnosis.h"
#include "tools/report/json.h"
#include "tools/report/log_words.h"
#include "tools/report/unchecked.h"

namespace tenure::report {
namespace {

using evidence::Observation;

template <typename Value>
Json OrNull(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}
Json OrNull(const std::string& text) {
  return text.empty() ? Json() : Json(text);
}

Json TimeOf(const Observation* line) {
  if (line == nullptr) return {};
  return absl::FormatTime("%Y-%m-%dT%H:%M:%E6SZ", line->at,
                          absl::UTCTimeZone());
}

Json LinesJson(const evidence::Lines& lines) {
  Json json = Json::array();
  for (const Observation* line : lines) {
    if (line == nullptr) continue;
    json.push_back(Json{{"file", line->file},
                        {"line", line->line},
                        {"time", TimeOf(line)},
                        {"says", Quote(*line)}});
  }
  return json;
}

template <typename Value>
void AddSetting(const char* key, const evidence::Reading<Value>& reading,
                Json& json) {
  json["settings"][key] = OrNull(reading.value);
  if (reading.line == nullptr) return;
  json["evidence"][key] =
      Json{{"lines", LinesJson({reading.line, reading.conflict})},
           {"inferred", OrNull(reading.reasoning)},
           {"at_least", OrNull(reading.at_least)},
           {"at_most", OrNull(reading.at_most)}};
}

Json TermsJson(const evidence::Election& election) {
  Json terms = Json::array();
  for (const evidence::Term& term : election.terms) {
    terms.push_back(Json{{"process", term.process},
                         {"from", TimeOf(term.start)},
                         {"to", TimeOf(term.end)},
                         {"lost", OrNull(term.lost)},
                         {"gave_up", TimeOf(term.gave_up)},
                         {"last_renewal", TimeOf(term.last_renewal)},
                         {"end_confirmed", term.end_confirmed}});
  }
  return terms;
}

Json CausesJson(const evidence::Diagnosis& diagnosis) {
  Json causes = Json::array();
  for (const evidence::Cause& cause : diagnosis.causes) {
    causes.push_back(Json{{"name", cause.known->name},
                          {"faults", cause.known->faults},
                          {"text", cause.known->text},
                          {"seen", cause.seen},
                          {"doubt", OrNull(cause.known->doubt)},
                          {"cure", cause.known->cure},
                          {"times", cause.times},
                          {"lines", LinesJson(cause.lines)}});
  }
  return causes;
}

Json FitJson(const evidence::Fit& fit) {
  const model::Scenario& scenario = fit.test_case.scenario;
  Json measures = Json::array();
  for (const evidence::Comparison& each : fit.measures.comparisons) {
    measures.push_back(Json{{"what", each.what},
                            {"logs", each.in_logs},
                            {"model", each.in_model},
                            {"agrees", each.agrees}});
  }
  const evidence::Odds odds = fit.odds.value_or(evidence::Odds{});
  const auto share = [&](uint64_t count) {
    return odds.runs == 0 ? Json()
                          : Json(static_cast<double>(count) /
                                 static_cast<double>(odds.runs));
  };
  return Json{
      {"agrees", fit.agrees()},
      {"measures", measures},
      {"assumed", OrNull(scenario.inferred)},
      {"unchecked_models", UncheckedModels(scenario.candidates)},
      {"runs", odds.runs},
      {"two_leaders_share", share(odds.two_leaders)},
      {"stuck_follower_share", share(odds.stuck_follower)},
      {"scenario", model::WriteScenario(scenario, fit.test_case.expectation)}};
}

}  // namespace

std::string ExplanationJson(const Explanation& explanation) {
  const auto& [election, library, settings, causes, notes] =
      explanation.diagnosis;
  Json json{
      {"lease", OrNull(election.lock)},
      {"library", OrNull(LibraryName(library.library))},
      {"wrapper", library.controller_runtime_line != nullptr
                      ? Json("controller-runtime")
                      : Json()},
      {"versions", library.lowest.empty()
                       ? Json()
                       : Json::array({library.lowest, library.highest})},
      {"settings", Json::object()},
      {"terms", TermsJson(election)},
      {"max_overlap_s", OrNull(election.max_overlap)},
      {"overlap_at_most_s", nullptr},
      {"missed_by_s", nullptr},
      {"causes", CausesJson(explanation.diagnosis)},
      {"evidence",
       Json{{"library", Json{{"lines", LinesJson({library.library_line})}}},
            {"versions", Json{{"lines", LinesJson(library.version_lines)}}}}},
      {"fit", explanation.fit != nullptr ? FitJson(*explanation.fit) : Json()},
      {"year_shown", explanation.evidence.year_shown},
      {"zone_shown", explanation.evidence.zone_shown},
      {"notes", notes}};
  if (election.closest && election.closest->overlaps()) {
    json["overlap_at_most_s"] = election.closest->overlap;
  } else if (election.closest && election.closest->exact &&
             !election.open_overlap) {
    json["missed_by_s"] = -election.closest->overlap;
  }
  AddSetting("lease_duration_s", settings.lease_duration, json);
  AddSetting("renew_deadline_s", settings.renew_deadline, json);
  AddSetting("retry_period_s", settings.retry_period, json);
  AddSetting("request_timeout_s", settings.request_timeout, json);
  AddSetting("release", settings.release, json);
  for (const std::string& note : explanation.evidence.notes)
    json["notes"].push_back(note);
  return Dump(json);
}

}  // namespace tenure::report
