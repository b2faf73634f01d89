#include "tools/report/findings.h"

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "model/explore/shrinker.h"
#include "nlohmann/json.hpp"
#include "tools/report/words.h"

namespace tenure::report {
namespace {

std::vector<std::pair<std::string, uint64_t>> Probes(
    const model::Coverage& coverage, size_t core_probes) {
  std::vector<std::pair<std::string, uint64_t>> probes;
  probes.reserve(core_probes + coverage.world.size());
  for (size_t i = 0; i < core_probes; ++i) {
    probes.emplace_back("core." + std::string(kProbeNames[i]),
                        coverage.core[i]);
  }
  for (size_t i = 0; i < coverage.world.size(); ++i) {
    probes.emplace_back("world." + std::string(model::kWorldProbeNames[i]),
                        coverage.world[i]);
  }
  return probes;
}

}  // namespace

model::TestCase ShrunkTestCase(const model::Runner& runner,
                               const model::Finding& finding, bool endless,
                               const model::KeepGoing& keep_going,
                               const model::ShrinkEffort& effort) {
  model::Shrunk shrunk =
      ShrinkFinding(runner, finding, endless, keep_going, effort);
  model::TestCase test_case{std::move(shrunk.scenario),
                            std::move(shrunk.expectation)};
  const RunResult run =
      RunOnce(runner, test_case, test_case.scenario.seed, false);
  test_case.scenario.name = finding.scenario.name + "-shrunk";
  test_case.scenario.source = test_case.scenario.symptom =
      test_case.scenario.inferred = test_case.scenario.description = "";
  for (const model::Violation& violation : run.outcome.verdict.violations) {
    if (violation.kind != finding.kind ||
        !test_case.scenario.description.empty()) {
      continue;
    }
    test_case.scenario.description =
        absl::StrCat("Found by tenure search: ", run.Headline(violation), ".");
  }
  return test_case;
}

std::string GuidanceText(const model::Guidance& guidance) {
  const std::string text =
      absl::StrCat("The model went first, and failed on ", guidance.leads,
                   " of ", guidance.model_runs, " schedules.");
  if (guidance.leads_tried == 0) return Wrap(text, "");
  return Wrap(
      absl::StrCat(text, " The programs played ", guidance.leads_tried,
                   " of those, the likeliest first, for ",
                   guidance.program_runs, " runs, and ",
                   guidance.confirmed
                       ? "failed too."
                       : "did NOT fail: the model may be wrong about them."),
      "");
}

Json GuidanceJson(const model::Guidance& guidance) {
  return Json{{"model_runs", guidance.model_runs},
              {"leads", guidance.leads},
              {"leads_tried", guidance.leads_tried},
              {"program_runs", guidance.program_runs},
              {"confirmed", guidance.confirmed}};
}

std::string PassedOverText(const model::SearchResult& result) {
  if (result.passed_over == 0) return "";
  return Wrap(
      absl::StrCat(
          "In ", result.passed_over,
          " runs a violation was not counted, because the faults were outside "
          "what Tenure's elector guarantees: a candidate started just after "
          "the Lease was replaced, or slow requests had to be sent again."),
      "");
}

std::string CoverageText(const model::Coverage& coverage, size_t core_probes) {
  std::vector<std::vector<std::string>> rows;
  std::vector<std::string> never;
  for (const auto& [name, count] : Probes(coverage, core_probes)) {
    if (count == 0) {
      never.push_back(name);
      continue;
    }
    if (rows.empty() || rows.back().size() > 2) rows.emplace_back();
    rows.back().insert(rows.back().end(), {"  " + name, absl::StrCat(count)});
  }
  return absl::StrCat(
      "Rare paths reached:\n", Table(rows),
      never.empty()
          ? "Every probe was reached.\n"
          : "Never reached:\n" + Wrap(absl::StrJoin(never, ", "), "  "));
}

void AddCoverage(const model::Coverage& coverage, size_t core_probes,
                 Json& json) {
  Json probes;
  Json never = Json::array();
  for (const auto& [name, count] : Probes(coverage, core_probes)) {
    probes[name] = count;
    if (count == 0) never.push_back(name);
  }
  json.update({{"probes", probes}, {"probes_never_reached", never}});
}

std::string PlacementsText(const model::Scenario& fleet,
                           const model::SearchOptions& options) {
  const model::Placements placements =
      DescribePlacements(model::ModelRunner(), fleet, options);
  std::vector<std::string> menu;
  menu.reserve(placements.menu.size());
  for (const model::Fault& fault : placements.menu) {
    menu.push_back(
        FaultName(fleet, fault) +
        (fault.length ? " for " + sim::FormatSeconds(fault.length->low) : ""));
  }
  return Wrap(absl::StrCat("Placements: up to ", options.max_faults,
                           " faults, each on a request or timer in the first ",
                           sim::FormatSeconds(placements.window),
                           " of the run that the faults before it produce, and "
                           "aimed at the "
                           "candidate it belongs to. Without faults there are ",
                           placements.moments, " such moments, and ",
                           placements.first_faults,
                           " ways to place one fault. Jitter and the order of "
                           "simultaneous events "
                           "are those of seed ",
                           options.first_seed, " alone. The faults:"),
              "") +
         Wrap(absl::StrJoin(menu, "; "), "  ");
}

}  // namespace tenure::report
