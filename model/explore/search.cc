#include "model/explore/search.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "model/explore/schedule.h"
#include "model/runner/runner.h"
#include "sim/parallel.h"

namespace tenure::model {
namespace {

// The runs of a block up to a finding are played twice, so a block of real
// programs is short.
constexpr uint64_t kBlockOfModels = 8192;
constexpr uint64_t kProgramRunsPerJob = 8;

struct Hit {
  uint64_t index = 0;
  Outcome outcome;
  Finding finding;
};

struct alignas(64) Worker {
  ScheduleDrawer drawer;
  SearchResult tally;
  std::optional<Hit> hit;
};

}  // namespace

void SearchResult::Count(const Scenario& scenario, sim::Time faults_until,
                         const Outcome& outcome, const Hunt& hunt) {
  ++runs;
  coverage += outcome.coverage;
  cut_short += !outcome.status.ok();
  if (!outcome.status.ok() && !first_seed_cut_short) {
    first_seed_cut_short = scenario.seed;
  }
  with_leader += !outcome.history.terms.empty() &&
                 outcome.history.terms.front().from < faults_until;
  with_fault += outcome.ineffective_faults.size() < scenario.faults.size();
  passed_over += std::ranges::any_of(
      outcome.verdict.violations, [&](const Violation& violation) {
        return hunt.PassesOver(violation, scenario, outcome.history);
      });
}

void SearchResult::AddCounts(const SearchResult& other) {
  runs += other.runs;
  coverage += other.coverage;
  cut_short += other.cut_short;
  if (const std::optional<uint64_t> seed = other.first_seed_cut_short) {
    first_seed_cut_short =
        std::min(*seed, first_seed_cut_short.value_or(*seed));
  }
  with_leader += other.with_leader;
  with_fault += other.with_fault;
  passed_over += other.passed_over;
}

void SearchResult::Report(const Runner& runner, Finding found,
                          const Outcome& outcome) {
  const Outcome again = runner.Run(found.scenario, found.scenario.seed);
  if (again.Failed()) error = AtSeed(again.status, found.scenario.seed);
  diverged = again.digest != outcome.digest || !again.verdict.Has(found.kind);
  if (diverged) {
    where_they_part = runner.WhereTheyPart(found.scenario, outcome, again);
  }
  finding = std::move(found);
}

SearchResult Search(const Runner& runner, const Scenario& fleet,
                    const SearchOptions& options, const KeepGoing& keep_going) {
  std::vector<Worker> workers(options.jobs, {ScheduleDrawer(fleet, options)});
  const uint64_t total = options.RunsOfShard();
  Hunt hunt = options.hunt;
  hunt.within_assumptions = options.vary_timings;
  // Returns whether the run is clean.
  const auto run = [&](uint64_t index, Worker& worker) {
    const Scenario& scenario = worker.drawer.Draw(options.SeedAt(index));
    const Outcome outcome = runner.Run(scenario, scenario.seed);
    worker.tally.Count(scenario, sim::Time(*scenario.heal), outcome, hunt);
    const std::optional<ViolationKind> kind =
        hunt.Catch(runner, scenario, scenario.seed, outcome);
    if (!kind && !outcome.Failed()) return true;
    if (!worker.hit || index < worker.hit->index) {
      worker.hit = {
          index,
          outcome,
          {kind.value_or(ViolationKind{}), scenario, hunt.within_assumptions}};
    }
    return false;
  };

  SearchResult result;
  std::atomic<bool> stopped = false;
  const uint64_t block = runner.hosting() == Hosting::kModels
                             ? kBlockOfModels
                             : kProgramRunsPerJob * options.jobs;
  for (uint64_t first = 0; first < total && !result.finding && !stopped;
       first += block) {
    const auto run_block = [&](uint64_t size) {
      for (Worker& worker : workers) worker.tally = {};
      return sim::ParallelFor(size, options.jobs, [&](uint64_t i, int worker) {
        if (keep_going && !keep_going(first + i)) stopped = true;
        return stopped || run(first + i, workers[worker]);
      });
    };
    const uint64_t size = std::min(block, total - first);
    if (const uint64_t hit = run_block(size); hit < size) {
      for (Worker& worker : workers) {
        if (!worker.hit || worker.hit->index != first + hit) continue;
        const auto& [index, outcome, finding] = *worker.hit;
        if (outcome.Failed()) {
          return {.error = AtSeed(outcome.status, finding.scenario.seed)};
        }
        result.Report(runner, finding, outcome);
      }
      // Other threads ran past the finding, so count again up to it.
      if (!stopped && !result.diverged && options.jobs > 1) {
        SearchResult roughly = result;
        for (const Worker& worker : workers) roughly.AddCounts(worker.tally);
        run_block(hit + 1);
        roughly.stopped = stopped;
        if (stopped) return roughly;
      }
    }
    for (const Worker& worker : workers) result.AddCounts(worker.tally);
  }
  result.stopped = stopped;
  return result;
}

}  // namespace tenure::model
