#include "model/evidence/fit.h"

#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "lib/os/printable.h"
#include "model/evidence/hypotheses.h"
#include "model/runner/simulation.h"

namespace tenure::evidence {
namespace {

// Every hypothesis gets the first, and one that only chance keeps from agreeing
// gets the second.
constexpr uint64_t kFewSeeds = 4;
constexpr uint64_t kManySeeds = 100;
// For one incident, in the simulator's events.
constexpr uint64_t kBudget = 5'000'000;

// Longer runs than this are made fewer.
constexpr uint64_t kEventsPerRun = 5'000;

// Less is better.
struct Misfit {
  explicit Misfit(const Measures& measures) {
    for (const Comparison& each : measures.comparisons) {
      if (each.agrees) continue;
      ++(each.by_chance ? by_chance : firm);
      difference += each.difference;
    }
  }
  auto operator<=>(const Misfit&) const = default;

  int firm = 0;
  int by_chance = 0;
  Duration difference{0};
};

// Leaves the best seed in the scenario.
std::optional<Measures> TrySeeds(const Diagnosis& diagnosis,
                                 const Incident& incident,
                                 model::Scenario& scenario, uint64_t& spent) {
  std::optional<Measures> best;
  for (uint64_t seed = 1; seed <= kManySeeds && spent < kBudget; ++seed) {
    model::EventLog log;
    const model::Outcome outcome =
        model::ModelRunner().Run(scenario, seed, &log);
    spent += outcome.events;
    if (!outcome.status.ok() || !outcome.ineffective_faults.empty() ||
        outcome.history.terms.empty()) {
      break;
    }
    Measures measures = Compare(diagnosis, incident, outcome, log);
    if (!best || Misfit(measures) < Misfit(*best)) {
      best = std::move(measures);
      scenario.seed = seed;
    }
    const Misfit misfit(*best);
    if (misfit.firm > 0 ? seed >= kFewSeeds : misfit.by_chance == 0) break;
  }
  return best;
}

Odds OddsOf(const model::Scenario& scenario, uint64_t runs) {
  Odds odds;
  uint64_t spent = 0;
  while (odds.runs < runs && (odds.runs == 0 || spent < runs * kEventsPerRun)) {
    const model::Outcome outcome =
        model::ModelRunner().Run(scenario, ++odds.runs);
    const model::Verdict& verdict = outcome.verdict;
    spent += outcome.events;
    odds.two_leaders += verdict.Has(model::ViolationKind::kTwoLeaders);
    odds.stuck_follower += verdict.Has(model::ViolationKind::kStuckFollower);
    odds.longest_overlap = std::max(odds.longest_overlap, verdict.max_overlap);
  }
  return odds;
}

void Finish(const Diagnosis& diagnosis, Fit& fit) {
  model::Scenario& scenario = fit.test_case.scenario;
  scenario.name = "explained";
  scenario.description = absl::StrCat(
      "Fitted to logs", diagnosis.election.lock.empty() ? "" : " of the lock ",
      os::Printable(diagnosis.election.lock), ". ",
      fit.measures.comparisons.empty()
          ? "They give nothing to hold its replay to."
      : fit.agrees()
          ? "On this seed its replay agrees with them."
          : "On this seed its replay does NOT agree with them in full.");
  const model::Verdict verdict =
      model::ModelRunner().Run(scenario, scenario.seed).verdict;
  for (const model::ViolationKind kind : model::kViolationKinds) {
    if (verdict.Has(kind)) fit.test_case.expectation.violations.push_back(kind);
  }
}

}  // namespace

std::optional<Fit> FitScenario(const Evidence& evidence,
                               const Diagnosis& diagnosis, uint64_t runs) {
  const std::optional<Incident> incident = ChooseIncident(evidence, diagnosis);
  if (!incident) return std::nullopt;
  std::optional<Fit> best;
  uint64_t spent = 0;
  for (const schema::Scenario& hypothesis : Hypotheses(diagnosis, *incident)) {
    // A guess may be one that the library refuses.
    const absl::StatusOr<model::ScenarioFile> file =
        model::CompileScenario(hypothesis);
    if (!file.ok()) continue;
    absl::StatusOr<model::TestCase> test_case = file->Fleet();
    if (!test_case.ok()) continue;
    std::optional<Measures> measures =
        TrySeeds(diagnosis, *incident, test_case->scenario, spent);
    if (measures && (!best || Misfit(*measures) < Misfit(best->measures))) {
      best = {*incident, *std::move(test_case), *std::move(measures)};
    }
    if (spent >= kBudget || (best && best->agrees())) break;
  }
  if (!best) return std::nullopt;
  Finish(diagnosis, *best);
  // A leader that vanished may be frozen, which no line would show.
  if (best->agrees() && incident->cause != nullptr &&
      incident->cause != CauseNamed("leader_vanished")) {
    best->odds = OddsOf(best->test_case.scenario, runs);
  }
  return best;
}

}  // namespace tenure::evidence
