#include "tools/report/run_json.h"

#include <string>

#include "absl/strings/str_format.h"
#include "tools/cli/version.h"
#include "tools/report/policy.h"

namespace tenure::report {

Json RunJson(const Played& played) {
  const model::Scenario& scenario = played.scenario();
  const model::History& history = played.outcome.history;
  const model::Verdict& verdict = played.outcome.verdict;
  Json terms = Json::Array();
  for (const model::Span& term : history.terms) {
    terms.Add(Json()
                  .Set("candidate", scenario.candidates[term.candidate].name)
                  .Set("from_s", term.from)
                  .Set("to_s", term.to));
  }
  Json violations = Json::Array();
  for (const model::Violation& violation : verdict.violations) {
    violations.Add(Json()
                       .Set("kind", Name(violation.kind))
                       .Set("from_s", violation.from)
                       .Set("to_s", violation.to)
                       .Set("ongoing", violation.ongoing));
  }
  Json mismatches = Json::Array();
  for (const std::string& mismatch : played.mismatches) {
    mismatches.Add(mismatch);
  }
  Json json;
  json.Set("scenario", scenario.name)
      .Set("elector", FleetName(scenario))
      .Set("expect", played.play->name)
      .Set("seed", played.seed)
      .Set("ok", played.ok())
      .Set("deterministic", !played.live)
      .Set("digest", absl::StrFormat("%016x", history.digest))
      .Set("requests", history.requests)
      .Set("events", history.events)
      .Set("max_overlap_s", verdict.max_overlap)
      .Set("max_leaderless_s", verdict.max_leaderless)
      .Set("terms", terms)
      .Set("violations", violations)
      .Set("losses", history.losses.size())
      .Set("restarts", history.restarts)
      .Set("holder_changes", history.holder_changes)
      .Set("mismatches", mismatches)
      .Set("version", cli::kVersion)
      .Set("availability", verdict.availability)
      .Set("max_unserved_s", verdict.max_unserved)
      .Set("work_cut_short", history.work_cut_short);
  AddPolicy(*played.play, json);
  return json;
}

}  // namespace tenure::report
