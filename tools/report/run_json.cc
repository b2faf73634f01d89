#include "tools/report/run_json.h"

#include <string>

#include "absl/strings/str_format.h"
#include "lib/cli/version.h"
#include "nlohmann/json.hpp"
#include "tools/report/policy.h"
#include "tools/report/programs.h"

namespace tenure::report {

Json RunJson(const RunResult& run) {
  const model::Scenario& scenario = run.scenario();
  const model::History& history = run.outcome.history;
  const model::Verdict& verdict = run.outcome.verdict;
  Json terms = Json::array();
  for (const model::Span& term : history.terms) {
    terms.push_back(
        Json{{"candidate", scenario.candidates[term.candidate].name},
             {"from_s", term.from},
             {"to_s", term.to}});
  }
  Json fenced = Json::array();
  for (const model::Violation& overlap : verdict.fenced_overlaps) {
    fenced.push_back(Json{{"from_s", overlap.from}, {"to_s", overlap.to}});
  }
  Json violations = Json::array();
  for (const model::Violation& violation : verdict.violations) {
    violations.push_back(Json{{"kind", Name(violation.kind)},
                              {"from_s", violation.from},
                              {"to_s", violation.to},
                              {"ongoing", violation.ongoing}});
  }
  Json mismatches = Json::array();
  for (const std::string& mismatch : run.mismatches) {
    mismatches.push_back(mismatch);
  }
  Json json;
  json.update({{"scenario", scenario.name},
               {"elector", FleetName(scenario)},
               {"expect", run.test_case->name},
               {"seed", run.seed},
               {"ok", run.ok()},
               {"deterministic", run.deterministic()},
               {"digest", absl::StrFormat("%016x", run.outcome.digest)},
               {"requests", run.outcome.requests},
               {"events", run.outcome.events},
               {"max_overlap_s", verdict.max_overlap},
               {"max_leaderless_s", verdict.max_leaderless},
               {"terms", terms},
               {"violations", violations},
               {"losses", history.losses.size()},
               {"restarts", history.restarts},
               {"holder_changes", history.holder_changes},
               {"mismatches", mismatches},
               {"version", cli::kVersion},
               {"availability", verdict.availability},
               {"max_unserved_s", verdict.max_unserved},
               {"work_cut_short", history.work_cut_short}});
  const bool programs = run.hosting == model::Hosting::kPrograms;
  AddPolicy(*run.test_case, json, programs);
  if (scenario.checks.fenced_overlap) json["fenced_overlaps"] = fenced;
  if (const auto time = TimeNotJudged(run)) json["not_judged_s"] = *time;
  if (run.real()) json["not_served"] = run.outcome.not_served;
  if (run.live()) json["unchecked_models"] = Json::array();
  if (programs) {
    json.update(
        {{"programs", ProgramNames(scenario)},
         {"system_calls", run.outcome.trace->length},
         {"preempted", run.outcome.preempted},
         {"divergence", run.divergence ? Json(*run.divergence) : Json()}});
  }
  return json;
}

}  // namespace tenure::report
