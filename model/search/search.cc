#include "model/search/search.h"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "model/search/schedule.h"
#include "model/world/world.h"
#include "sim/parallel.h"

namespace tenure::model {
namespace {

constexpr uint64_t kBlock = 8192;

struct alignas(64) Worker {
  ScheduleDrawer drawer;
  SearchResult tally;
};

}  // namespace

SearchResult Search(const Scenario& fleet, const SearchOptions& options,
                    const KeepGoing& keep_going) {
  std::vector<Worker> workers(options.jobs, {ScheduleDrawer(fleet, options)});
  const Shard shard = options.shard;
  const uint64_t total = options.runs / shard.count +
                         (shard.index < options.runs % shard.count ? 1 : 0);
  const auto seed_of = [&](uint64_t index) {
    return options.first_seed + shard.index + index * shard.count;
  };
  const auto run = [&](uint64_t index, Worker& worker) {
    const Scenario& scenario = worker.drawer.Draw(seed_of(index));
    const Outcome outcome = Simulate(scenario, scenario.seed);
    ++worker.tally.runs;
    worker.tally.coverage += outcome.coverage;
    worker.tally.cut_short += outcome.too_big;
    return options.hunt.Catch(scenario, scenario.seed, outcome);
  };

  SearchResult result;
  std::atomic<bool> stopped = false;
  for (uint64_t first = 0; first < total && !result.finding && !stopped;
       first += kBlock) {
    const auto run_block = [&](uint64_t size) {
      for (Worker& worker : workers) worker.tally = {};
      return sim::ParallelFor(size, options.jobs, [&](uint64_t i, int worker) {
        if (keep_going && !keep_going(first + i)) stopped = true;
        return stopped || !run(first + i, workers[worker]);
      });
    };
    const uint64_t size = std::min(kBlock, total - first);
    if (const uint64_t hit = run_block(size); hit < size) {
      // Other threads ran past the finding, so count again up to it.
      if (!stopped) run_block(hit);
      const std::optional<ViolationKind> kind = run(first + hit, workers[0]);
      result.finding = {*kind, workers[0].drawer.Draw(seed_of(first + hit))};
    }
    for (const Worker& worker : workers) {
      result.runs += worker.tally.runs;
      result.coverage += worker.tally.coverage;
      result.cut_short += worker.tally.cut_short;
    }
  }
  result.stopped = stopped;
  return result;
}

}  // namespace tenure::model
