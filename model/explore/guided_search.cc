#include "model/explore/guided_search.h"

#include <algorithm>
#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "model/explore/schedule.h"
#include "sim/parallel.h"

namespace tenure::model {
namespace {

// The models get this many seeds for each that the programs would.
constexpr uint64_t kModelRunsPerRun = 200;
constexpr uint64_t kMaxModelRuns = 100'000;
constexpr uint64_t kMaxLeads = 200;
// A lead's share is estimated on this many seeds of the models.
constexpr uint64_t kSeedsPerEstimate = 100;
// Runs of the programs: on one scenario, on all leads, and in shrinking.
constexpr uint64_t kMaxAttempts = 20;
constexpr uint64_t kMaxRunsOnLeads = 100;
constexpr uint64_t kMaxRunsToShrink = 400;
constexpr uint64_t kAttemptsUnguided = 3;

struct Lead {
  Finding finding;
  Share share;
};

// A program's jitter is not its model's, so only the share carries over. With
// this many seeds, one shows it about 95 times in 100.
uint64_t AttemptsFor(Share share) {
  constexpr uint64_t kExpectedHits = 3;
  return std::min(
      kExpectedHits * share.runs / std::max<uint64_t>(share.shown, 1),
      kMaxAttempts);
}

// Those of the lowest seeds, whatever the number of jobs.
std::vector<Lead> FindLeads(const Runner& models, const Scenario& fleet,
                            const SearchOptions& options,
                            const KeepGoing& keep_going, Guidance& guidance) {
  constexpr uint64_t kBlock = 1000;
  const uint64_t total =
      std::min(options.runs, kMaxModelRuns / kModelRunsPerRun) *
      kModelRunsPerRun / options.shard.count;
  std::vector drawers(options.jobs, ScheduleDrawer(fleet, options));
  std::map<uint64_t, Finding> found;
  std::mutex mutex;
  while (guidance.model_runs < total && found.size() < kMaxLeads &&
         (!keep_going || keep_going(0))) {
    const uint64_t size = std::min(kBlock, total - guidance.model_runs);
    sim::ParallelFor(size, options.jobs, [&](uint64_t offset, int worker) {
      const uint64_t index = guidance.model_runs + offset;
      const Scenario& scenario = drawers[worker].Draw(options.SeedAt(index));
      const std::optional<ViolationKind> kind = options.hunt.Catch(
          models, scenario, scenario.seed, models.Run(scenario, scenario.seed));
      if (kind) {
        const std::lock_guard lock(mutex);
        found.emplace(index, Finding{*kind, scenario});
      }
      return true;
    });
    guidance.model_runs += size;
  }
  guidance.leads = found.size();
  std::vector<Lead> leads;
  for (auto& [index, finding] : found) {
    if (leads.size() == kMaxLeads) break;
    const Share share = ShareOfSeeds(models, finding.scenario, finding.kind,
                                     kSeedsPerEstimate, options.jobs);
    leads.push_back({std::move(finding), share});
  }
  std::ranges::stable_sort(leads, std::greater(),
                           [](const Lead& lead) { return lead.share.shown; });
  return leads;
}

// Sets the result's finding or its error, or neither if the programs do not
// follow the lead. Returns how many runs that took.
uint64_t TryLead(const Runner& programs, Lead lead, uint64_t attempts,
                 const SearchOptions& options, SearchResult& result) {
  Scenario& scenario = lead.finding.scenario;
  std::vector<Outcome> outcomes(attempts);
  // The programs may fail in another way than the models did.
  std::vector<std::optional<ViolationKind>> kinds(attempts);
  const uint64_t hit = sim::ParallelFor(
      attempts, options.jobs, [&](uint64_t attempt, int /*worker*/) {
        const uint64_t seed = scenario.seed + attempt;
        const Outcome& outcome = outcomes[attempt] =
            programs.Run(scenario, seed);
        if (!outcome.status.ok()) return false;
        kinds[attempt] = options.hunt.Catch(programs, scenario, seed, outcome);
        return !kinds[attempt];
      });
  if (hit == attempts) return attempts;
  scenario.seed += hit;
  result.coverage = outcomes[hit].coverage;
  if (kinds[hit]) {
    result.Report(programs, {*kinds[hit], scenario}, outcomes[hit]);
  } else {
    result.error = AtSeed(outcomes[hit].status, scenario.seed);
  }
  return hit + 1;
}

}  // namespace

SearchResult SearchGuided(const Runner& models, const Runner& programs,
                          const Scenario& fleet, const SearchOptions& options,
                          const KeepGoing& keep_going, Guidance& guidance) {
  const uint64_t budget = std::min(kMaxRunsOnLeads, options.runs);
  for (Lead& lead : FindLeads(models, fleet, options, keep_going, guidance)) {
    const uint64_t attempts =
        std::min(AttemptsFor(lead.share), budget - guidance.program_runs);
    if (attempts == 0 || (keep_going && !keep_going(0))) break;
    SearchResult result;
    ++guidance.leads_tried;
    guidance.program_runs +=
        TryLead(programs, std::move(lead), attempts, options, result);
    result.runs = guidance.program_runs;
    guidance.confirmed = result.finding.has_value();
    if (guidance.confirmed || !result.error.ok()) return result;
  }
  return Search(programs, fleet, options, keep_going);
}

ShrinkEffort EffortOnPrograms(const Runner* models, const Finding& finding,
                              int jobs) {
  ShrinkEffort effort{[](const Scenario&) { return kAttemptsUnguided; },
                      kMaxRunsToShrink, jobs};
  if (models == nullptr) return effort;
  const auto estimate = [=, kind = finding.kind](const Scenario& scenario) {
    return ShareOfSeeds(*models, scenario, kind, kSeedsPerEstimate, jobs);
  };
  const uint64_t at_first = estimate(finding.scenario).shown;
  // The models know nothing of this failure.
  if (at_first == 0) return effort;
  effort.seeds = [=](const Scenario& simpler) -> uint64_t {
    const Share share = estimate(simpler);
    return 2 * share.shown >= at_first ? AttemptsFor(share) : 0;
  };
  return effort;
}

Share ShareOfSeeds(const Runner& runner, const Scenario& scenario,
                   ViolationKind kind, uint64_t runs, int jobs) {
  std::atomic<uint64_t> shown = 0;
  std::atomic<uint64_t> played = 0;
  sim::ParallelFor(runs, jobs, [&](uint64_t index, int /*worker*/) {
    const Outcome outcome = runner.Run(scenario, index + 1);
    if (outcome.Failed()) return true;
    ++played;
    if (outcome.verdict.Has(kind)) ++shown;
    return true;
  });
  return {shown, played};
}

}  // namespace tenure::model
