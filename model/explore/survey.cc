#include "model/explore/survey.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <set>
#include <tuple>
#include <utility>

#include "model/explore/schedule.h"
#include "sim/parallel.h"

namespace tenure::model {
namespace {

// A fault may only have nudged the timing. This many other seeds get the chance
// to show the same without it: as many as the shrinker tries, on the models.
constexpr uint64_t kOtherSeeds = 24;
constexpr uint64_t kOtherSeedsOfPrograms = 2;

using Modes =
    std::map<std::pair<ViolationKind, std::vector<std::string>>, FailureMode>;

void AddMode(FailureMode mode, Modes& modes) {
  const auto rank = [](const Scenario& scenario) {
    return std::tuple(scenario.faults.size(), scenario.seed);
  };
  FailureMode& known =
      modes[{mode.example.kind, FaultKindsOf(mode.example.scenario)}];
  if (known.seeds == 0 ||
      rank(mode.example.scenario) < rank(known.example.scenario)) {
    known.example = std::move(mode.example);
  }
  known.seeds += mode.seeds;
}

void DropNeedlessFaults(const Runner& runner, Hunt hunt, uint64_t other_seeds,
                        Finding& finding) {
  hunt.kind = finding.kind;
  Scenario& scenario = finding.scenario;
  const auto still_fails = [&] {
    for (uint64_t attempt = 0; attempt <= other_seeds; ++attempt) {
      const uint64_t seed = attempt == 0 ? scenario.seed : attempt;
      const Outcome outcome = runner.Run(scenario, seed);
      if (outcome.Failed() || !hunt.Catch(runner, scenario, seed, outcome)) {
        continue;
      }
      scenario.seed = seed;
      return true;
    }
    return false;
  };
  std::vector<Fault>& faults = scenario.faults;
  for (size_t before = 0;
       std::exchange(before, faults.size()) != faults.size();) {
    for (size_t i = faults.size(); i-- > 0;) {
      Fault fault = std::move(faults[i]);
      faults.erase(faults.begin() + i);
      if (!still_fails()) faults.insert(faults.begin() + i, std::move(fault));
    }
  }
}

// Joins each group to a simpler one, if its example shows the same with fewer
// faults on another seed.
std::vector<FailureMode> Regroup(const Runner& runner, const Hunt& hunt,
                                 int jobs, Modes groups,
                                 const KeepGoing& keep_going) {
  std::vector<FailureMode> modes;
  for (auto& [key, mode] : groups) modes.push_back(std::move(mode));
  const uint64_t other_seeds = runner.hosting() == Hosting::kModels
                                   ? kOtherSeeds
                                   : kOtherSeedsOfPrograms;
  sim::ParallelFor(modes.size(), jobs, [&](uint64_t index, int /*worker*/) {
    DropNeedlessFaults(runner, hunt, other_seeds, modes[index].example);
    return !keep_going || keep_going(0);
  });
  groups.clear();
  for (FailureMode& mode : std::exchange(modes, {})) {
    AddMode(std::move(mode), groups);
  }
  for (auto& [key, mode] : groups) modes.push_back(std::move(mode));
  return modes;
}

std::vector<ViolationKind> KindsCaught(const Runner& runner, const Hunt& hunt,
                                       const Scenario& scenario,
                                       const Outcome& outcome) {
  std::vector<ViolationKind> kinds;
  for (const ViolationKind kind : kViolationKinds) {
    const Hunt one{kind, hunt.endless, hunt.within_assumptions};
    if (hunt.kind.value_or(kind) == kind &&
        one.Catch(runner, scenario, scenario.seed, outcome)) {
      kinds.push_back(kind);
    }
  }
  return kinds;
}

}  // namespace

Survey SurveyFleet(const Runner& runner, const Scenario& fleet,
                   const SearchOptions& options, bool find_modes,
                   const KeepGoing& keep_going) {
  std::vector drawers(options.jobs, ScheduleDrawer(fleet, options));
  Hunt hunt = options.hunt;
  hunt.within_assumptions = options.vary_timings;
  Survey survey;
  Modes groups;
  std::mutex mutex;
  std::atomic<bool> stopped = false;
  sim::ParallelFor(
      options.RunsOfShard(), options.jobs, [&](uint64_t index, int worker) {
        if (keep_going && !keep_going(index)) stopped = true;
        if (stopped) return false;
        const Scenario& scenario = drawers[worker].Draw(options.SeedAt(index));
        const Outcome outcome = runner.Run(scenario, scenario.seed);
        const std::vector<ViolationKind> kinds =
            KindsCaught(runner, hunt, scenario, outcome);
        std::vector<Finding> findings;
        for (const ViolationKind kind : kinds) {
          if (!find_modes) break;
          findings.push_back({kind, scenario, hunt.within_assumptions});
          DropNeedlessFaults(runner, hunt, /*other_seeds=*/0, findings.back());
        }
        const std::lock_guard lock(mutex);
        if (outcome.Failed()) {
          survey.counts.error.Update(AtSeed(outcome.status, scenario.seed));
          return false;
        }
        survey.counts.Count(scenario, sim::Time(*scenario.heal), outcome, hunt);
        survey.failing += !kinds.empty();
        for (const ViolationKind kind : kinds) {
          ++survey.with_kind[static_cast<size_t>(kind)];
        }
        survey.with_loss += !outcome.history.losses.empty();
        survey.max_overlap =
            std::max(survey.max_overlap, outcome.verdict.max_overlap);
        for (Finding& finding : findings) {
          AddMode({std::move(finding), 1}, groups);
        }
        return true;
      });
  survey.counts.stopped = stopped;
  if (!survey.counts.error.ok()) return survey;
  survey.modes = Regroup(runner, hunt, options.jobs, std::move(groups),
                         stopped ? nullptr : keep_going);
  return survey;
}

std::vector<std::string> FaultKindsOf(const Scenario& scenario) {
  std::set<std::string> names;
  for (const Fault& fault : scenario.faults) names.insert(fault.kind->name);
  return {names.begin(), names.end()};
}

int Implausibility(const Scenario& scenario) {
  // By Rarity. Two routine faults together are likelier than one that is rare.
  constexpr std::array kCosts = {3, 5, 8};
  int total = 0;
  for (const Fault& fault : scenario.faults) {
    total += kCosts[static_cast<size_t>(fault.kind->rarity)] +
             fault.after.has_value() + fault.until.has_value();
  }
  return total;
}

}  // namespace tenure::model
