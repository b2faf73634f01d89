#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include "model/search/schedule.h"
#include "model/search/search.h"
#include "model/world/world.h"
#include "sim/parallel.h"

namespace tenure::model {
namespace {

using sim::Range;

// Only::kAll stands for a timer.
using Place = std::tuple<sim::Time, int, Only>;

// Each kind at the lengths that fall on either side of its deadlines.
std::vector<Fault> Menu(const Scenario& fleet, const SearchOptions& options) {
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
  const Range brief = bounded(period * 3 / 2);
  const Range past_deadline = bounded((deadline + lease) / 2);
  const Range past_lease = bounded(lease + 3 * period);
  const int64_t leeway = ClockLeewayPpm(fleet);
  const std::vector<Fault> all = {
      {.kind = FaultKind::kCrash, .length = brief},
      {.kind = FaultKind::kStop, .length = past_lease},
      {.kind = FaultKind::kPause, .length = past_deadline},
      {.kind = FaultKind::kPause, .length = past_lease},
      {.kind = FaultKind::kKillWork},
      {.kind = FaultKind::kKillWork, .silent = true},
      {.kind = FaultKind::kResign},
      {.kind = FaultKind::kClock,
       .step = std::chrono::hours(1),
       .rate_ppm = kTrueRatePpm + leeway},
      {.kind = FaultKind::kClock,
       .step = -std::chrono::hours(1),
       .rate_ppm = kTrueRatePpm - leeway},
      {.kind = FaultKind::kPartition, .length = past_deadline},
      {.kind = FaultKind::kPartition, .length = past_lease},
      {.kind = FaultKind::kDeadConnection},
      {.kind = FaultKind::kFreezeWatch},
      {.kind = FaultKind::kExpireCredentials},
      {.kind = FaultKind::kTraffic, .requests = 100},
      {.kind = FaultKind::kDelay, .count = 1, .request_delay = brief},
      {.kind = FaultKind::kDelay, .count = 1, .reply_delay = brief},
      {.kind = FaultKind::kHold, .length = past_deadline, .count = 1},
      {.kind = FaultKind::kDropReply, .count = 1},
      {.kind = FaultKind::kReject,
       .count = 1,
       .retry_after = std::chrono::seconds(1)},
      {.kind = FaultKind::kRefuse, .count = 1},
      {.kind = FaultKind::kConflict, .only = Only::kWrite, .count = 1},
      {.kind = FaultKind::kStaleReads,
       .only = Only::kRead,
       .count = 1,
       .lag = past_deadline.low},
      {.kind = FaultKind::kDeleteLease},
      {.kind = FaultKind::kReplaceLease},
      {.kind = FaultKind::kEditLease},
      {.kind = FaultKind::kRollBack, .lag = past_deadline.low},
      {.kind = FaultKind::kForkStore, .length = past_lease},
  };
  const std::vector<FaultKind> kinds =
      options.kinds.empty() ? SafeFaultKinds(fleet) : options.kinds;
  // No elector can notice a hang in work that reports no progress.
  const bool all_report = std::all_of(
      fleet.candidates.begin(), fleet.candidates.end(), [](const Candidate& c) {
        return c.settings.progress_timeout.has_value();
      });
  std::vector<Fault> menu;
  for (const Fault& fault : all) {
    if (std::count(kinds.begin(), kinds.end(), fault.kind) > 0 &&
        (all_report || !fault.silent)) {
      menu.push_back(fault);
    }
  }
  return menu;
}

// Faults go in the file's duration; the run goes on until they have healed and
// a leader has had time to return.
Scenario ExhaustiveStage(const Scenario& fleet, const SearchOptions& options) {
  Scenario stage = fleet;
  Duration longest{0};
  for (const Fault& fault : Menu(fleet, options)) {
    longest = std::max(longest, fault.length.value_or(Range{}).high);
  }
  stage.heal = fleet.duration + longest;
  stage.seed = options.first_seed;
  return SearchStage(stage);
}

std::set<Place> PlacesIn(const Trace& trace, sim::Time from, sim::Time to) {
  std::set<Place> places;
  for (const TraceEntry& entry : trace.entries) {
    if (entry.at < from || entry.at >= to) continue;
    if (entry.kind == TraceKind::kTimer) {
      places.emplace(entry.at, entry.candidate, Only::kAll);
    }
    if (entry.kind == TraceKind::kSent && entry.verb != Verb::kPing) {
      places.emplace(entry.at, entry.candidate,
                     IsRead(entry.verb) ? Only::kRead : Only::kWrite);
    }
  }
  return places;
}

// A fault on one request takes that request. Any other strikes just before a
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
  Enumerator(const Scenario& fleet, const SearchOptions& options,
             const KeepGoing& keep_going)
      : options_(options),
        keep_going_(keep_going),
        window_(fleet.duration),
        menu_(Menu(fleet, options)) {}

  // Runs `scenario`, and returns the faults that could come next.
  std::vector<Fault> Visit(const Scenario& scenario, sim::Time from,
                           bool extend, SearchResult& tally) {
    if (keep_going_ && !keep_going_(runs_++)) stopped_ = true;
    if (stopped_) return {};
    Trace trace;
    const Outcome outcome =
        Simulate(scenario, scenario.seed, extend ? &trace : nullptr);
    tally.Count(scenario, window_, outcome, options_.hunt);
    if (const auto kind =
            options_.hunt.Catch(scenario, scenario.seed, outcome)) {
      tally.Report({*kind, scenario}, outcome.history.digest);
    }
    return PlaceAll(menu_, PlacesIn(trace, from, window_));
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
  const SearchOptions& options_;
  const KeepGoing& keep_going_;
  const sim::Time window_;
  const std::vector<Fault> menu_;
  std::atomic<uint64_t> runs_ = 0;
  std::atomic<bool> stopped_ = false;
};

}  // namespace

Placements DescribePlacements(const Scenario& fleet,
                              const SearchOptions& options) {
  Trace trace;
  Simulate(ExhaustiveStage(fleet, options), options.first_seed, &trace);
  const std::set<Place> places = PlacesIn(trace, {}, sim::Time(fleet.duration));
  const std::vector<Fault> menu = Menu(fleet, options);
  return {fleet.duration, places.size(),
          places.size() > kMostMoments ? 0 : PlaceAll(menu, places).size(),
          menu};
}

SearchResult SearchExhaustively(const Scenario& fleet,
                                const SearchOptions& options,
                                const KeepGoing& keep_going) {
  const Scenario stage = ExhaustiveStage(fleet, options);
  Enumerator enumerator(fleet, options, keep_going);
  SearchResult result;
  const std::vector<Fault> firsts = enumerator.Visit(stage, {}, true, result);
  // The run without faults belongs to the first shard.
  if (options.shard.index > 0) result = {};
  if (result.finding) return result;

  std::vector<SearchResult> tallies(firsts.size());
  const uint64_t hit = sim::ParallelFor(
      firsts.size(), options.jobs, [&](uint64_t index, int /*worker*/) {
        if (index % options.shard.count != options.shard.index) return true;
        Scenario scenario = stage;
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
