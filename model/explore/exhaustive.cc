#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include "model/explore/schedule.h"
#include "model/explore/search.h"
#include "model/runner/runner.h"
#include "sim/parallel.h"

namespace tenure::model {
namespace {

using sim::Range;

// Only::kAll stands for a timer.
using Place = std::tuple<sim::Time, int, Only>;

// Each kind at the lengths that fall on either side of its deadlines.
std::vector<Fault> MenuFor(const Scenario& fleet,
                           const SearchOptions& options) {
  Duration period{0};
  Duration deadline{0};
  const Duration lease = LongestLease(fleet);
  for (const Candidate& candidate : fleet.candidates) {
    period = std::max(period, candidate.settings.retry_period);
    deadline = std::max(deadline, candidate.settings.renew_deadline);
  }
  const auto bounded = [&](Duration length) {
    return Range::Exactly(
        std::min(length, options.max_length.value_or(length)));
  };
  const Menu lengths{.fleet = fleet,
                     .brief = bounded(period * 3 / 2),
                     .past_deadline = bounded((deadline + lease) / 2),
                     .past_lease = bounded(lease + 3 * period)};
  std::vector<Fault> menu;
  for (const FaultKind* kind : options.KindsFor(fleet)) {
    const Fault plain{.only = kind->selects,
                      .count = kind->extent == Extent::kRequests ? 1 : 0};
    for (const Fault& fault :
         kind->menu ? kind->menu(lengths) : std::vector{plain}) {
      menu.push_back(MakeFault(kind->name, fault));
    }
  }
  return menu;
}

// Faults go in the file's duration; the run goes on until they have healed and
// a leader has had time to return.
Scenario PrepareForEnumeration(const Scenario& fleet,
                               const SearchOptions& options) {
  Scenario base = fleet;
  Duration longest{0};
  for (const Fault& fault : MenuFor(fleet, options)) {
    longest = std::max(longest, fault.length.value_or(Range{}).high);
  }
  base.heal = fleet.duration + longest;
  base.seed = options.first_seed;
  return PrepareForSearch(base);
}

std::set<Place> PlacesIn(const EventLog& log, sim::Time from, sim::Time to) {
  std::set<Place> places;
  for (const Event& event : log.events) {
    if (event.at < from || event.at >= to) continue;
    if (event.kind == EventKind::kTimer) {
      places.emplace(event.at, event.candidate, Only::kAll);
    }
    if (event.kind == EventKind::kSent && event.verb != Verb::kPing) {
      places.emplace(event.at, event.candidate,
                     IsRead(event.verb) ? Only::kRead : Only::kWrite);
    }
  }
  return places;
}

// A fault on one request takes that request. Any other starts just before a
// timer fires, or while a request is in flight.
std::vector<Fault> PlaceAll(const std::vector<Fault>& menu,
                            const std::set<Place>& places) {
  std::vector<Fault> placed;
  for (const auto& [time, process, what] : places) {
    for (Fault fault : menu) {
      Duration at = time.time_since_epoch();
      if (fault.count > 0) {
        if (what == Only::kAll ||
            (fault.only != Only::kAll && fault.only != what)) {
          continue;
        }
        fault.only = what;
      } else if (what != Only::kAll) {
        at += std::chrono::microseconds(1);
      }
      fault.at = Range::Exactly(at);
      fault.on = {process};
      fault.optional = true;
      placed.push_back(std::move(fault));
    }
  }
  return placed;
}

class Enumerator {
 public:
  Enumerator(const Runner& runner, const Scenario& fleet,
             const SearchOptions& options, const KeepGoing& keep_going)
      : runner_(runner),
        options_(options),
        keep_going_(keep_going),
        window_(fleet.duration),
        menu_(MenuFor(fleet, options)) {}

  // Runs `scenario`, and returns the faults that could come next.
  std::vector<Fault> Visit(const Scenario& scenario, sim::Time from,
                           bool extend, SearchResult& tally) {
    if (keep_going_ && !keep_going_(runs_++)) stopped_ = true;
    if (stopped_) return {};
    EventLog log;
    const Outcome outcome =
        runner_.Run(scenario, scenario.seed, extend ? &log : nullptr);
    tally.Count(scenario, window_, outcome, options_.hunt);
    if (const auto kind =
            options_.hunt.Catch(runner_, scenario, scenario.seed, outcome)) {
      tally.Report(runner_, {*kind, scenario}, outcome);
    }
    return PlaceAll(menu_, PlacesIn(log, from, window_));
  }

  void Descend(Scenario& scenario, const Fault& fault, int depth,
               SearchResult& tally) {
    scenario.faults.push_back(fault);
    // From the same moment on, so that two faults can share it.
    const sim::Time from(fault.at.low - std::chrono::microseconds(1));
    for (const Fault& next :
         Visit(scenario, from, depth < options_.max_faults, tally)) {
      if (tally.finding || stopped_) break;
      Descend(scenario, next, depth + 1, tally);
    }
    scenario.faults.pop_back();
  }

  bool stopped() const { return stopped_; }

 private:
  const Runner& runner_;
  const SearchOptions& options_;
  const KeepGoing& keep_going_;
  const sim::Time window_;
  const std::vector<Fault> menu_;
  std::atomic<uint64_t> runs_ = 0;
  std::atomic<bool> stopped_ = false;
};

}  // namespace

Placements DescribePlacements(const Runner& runner, const Scenario& fleet,
                              const SearchOptions& options) {
  EventLog log;
  runner.Run(PrepareForEnumeration(fleet, options), options.first_seed, &log);
  const std::set<Place> places = PlacesIn(log, {}, sim::Time(fleet.duration));
  const std::vector<Fault> menu = MenuFor(fleet, options);
  return {fleet.duration, places.size(),
          places.size() > kMaxMoments ? 0 : PlaceAll(menu, places).size(),
          menu};
}

SearchResult SearchExhaustively(const Runner& runner, const Scenario& fleet,
                                const SearchOptions& options,
                                const KeepGoing& keep_going) {
  const Scenario base = PrepareForEnumeration(fleet, options);
  Enumerator enumerator(runner, fleet, options, keep_going);
  SearchResult result;
  const std::vector<Fault> firsts = enumerator.Visit(base, {}, true, result);
  // The run without faults belongs to the first shard.
  if (options.shard.index > 0) result = {};
  if (result.finding) return result;

  std::vector<SearchResult> tallies(firsts.size());
  const uint64_t hit = sim::ParallelFor(
      firsts.size(), options.jobs, [&](uint64_t index, int /*worker*/) {
        if (index % options.shard.count != options.shard.index) return true;
        Scenario scenario = base;
        enumerator.Descend(scenario, firsts[index], 1, tallies[index]);
        return !tallies[index].finding;
      });
  for (size_t index = 0; index < tallies.size() && index <= hit; ++index) {
    result.AddCounts(tallies[index]);
    result.finding = tallies[index].finding;
    result.diverged = tallies[index].diverged;
  }
  result.stopped = enumerator.stopped();
  return result;
}

}  // namespace tenure::model
