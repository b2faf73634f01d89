#include "tools/cli/shrunk_finding.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "lib/os/status_macros.h"
#include "model/format/scenario_writer.h"
#include "nlohmann/json.hpp"
#include "tools/cli/test_cases.h"
#include "tools/report/findings.h"
#include "tools/report/programs.h"
#include "tools/report/story.h"
#include "tools/report/unchecked.h"

namespace tenure::cli {
namespace {

constexpr uint64_t kSeedsOnPrograms = 40;
constexpr uint64_t kSeedsOnModels = 1000;

std::string ShareText(const model::Share& share) {
  return absl::StrCat(share.shown, " of ", share.runs, " seeds");
}

report::Json ShareJson(const std::optional<model::Share>& share) {
  if (!share) return {};
  return report::Json{{"shown", share->shown}, {"runs", share->runs}};
}

}  // namespace

std::string ShrunkFinding::Text() const {
  std::string text = absl::StrCat(scenario, "\n", report::Story(run, false));
  if (!on_programs) return text;
  return absl::StrCat(
      text, "The programs show it on ", ShareText(*on_programs),
      on_models ? ", and the model on " + ShareText(*on_models) : "", ".\n");
}

void ShrunkFinding::AddShares(report::Json& json) const {
  if (!on_programs) return;
  json.update({{"deterministic", run.deterministic()},
               {"on_programs", ShareJson(on_programs)},
               {"on_model", ShareJson(on_models)}});
}

absl::StatusOr<ShrunkFinding> Shrink(const std::string& path,
                                     const model::Runner& runner,
                                     const model::Finding& finding,
                                     const model::SearchOptions& options,
                                     const model::KeepGoing& keep_going) {
  const model::Runner* models =
      HasModel(finding.scenario) ? &model::ModelRunner() : nullptr;
  ShrunkFinding shrunk{std::make_unique<model::TestCase>(report::ShrunkTestCase(
      runner, finding, options.hunt.endless, keep_going,
      options.real_programs ? EffortOnPrograms(models, finding, options.jobs)
                            : model::ShrinkEffort()))};
  const model::TestCase& test_case = *shrunk.test_case;
  const model::Scenario& scenario = test_case.scenario;
  shrunk.scenario =
      report::UncheckedComment(scenario.candidates, options.real_programs) +
      WriteScenario(scenario, test_case.expectation);
  shrunk.run = report::RunOnce(runner, test_case, scenario.seed, true);
  if (!options.real_programs) return shrunk;

  TENURE_RETURN_IF_ERROR(shrunk.run.outcome.status);
  TENURE_RETURN_IF_ERROR(PlayAgain(runner, test_case, shrunk.run));
  if (!shrunk.run.outcome.verdict.Has(finding.kind)) {
    return absl::FailedPreconditionError(absl::StrCat(
        path, ": the programs showed ", Name(finding.kind), " twice on seed ",
        finding.scenario.seed, ", but not in the scenario shrunk from it. ",
        report::kCausesOfDivergence));
  }
  if (absl::StrContains(shrunk.scenario, "SCENARIO_DIR")) {
    Warn("the shrunk scenario uses SCENARIO_DIR, so keep it beside " + path);
  } else if (!scenario.manifests.empty()) {
    Warn("the shrunk scenario names manifests, so keep it beside " + path);
  }
  if (keep_going && !keep_going(0)) return shrunk;
  shrunk.on_programs = ShareOfSeeds(runner, scenario, finding.kind,
                                    kSeedsOnPrograms, options.jobs);
  if (models != nullptr) {
    shrunk.on_models = ShareOfSeeds(*models, scenario, finding.kind,
                                    kSeedsOnModels, options.jobs);
  }
  return shrunk;
}

}  // namespace tenure::cli
