#include "model/measure/failover.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "model/world/world.h"
#include "sim/parallel.h"

namespace tenure::model {
namespace {

constexpr double kBillion = 1e9;

// One for each thread, each on cache lines of its own.
struct alignas(64) Tally {
  FailoverReport counts;
  uint64_t requests = 0;
  std::vector<Duration> failover;
  std::vector<Duration> since_last_renewal;
  std::vector<Duration> max_unserved;
  // In parts per billion: a sum of integers does not depend on the threads.
  int64_t availability = 0;

  void Add(const Scenario& scenario, const Expectation& expectation,
           const Outcome& outcome) {
    const History& history = outcome.history;
    counts.ranges.Add(outcome, Mismatches(expectation, scenario, history,
                                          outcome.verdict, outcome.unstruck)
                                   .empty());
    max_unserved.push_back(outcome.verdict.max_unserved);
    availability += std::llround(outcome.verdict.availability * kBillion);
    requests += history.requests;
    counts.losses += history.losses.size();
    counts.needless_losses += NeedlessLosses(history);
    counts.runs_with_overlap += outcome.verdict.Has(ViolationKind::kTwoLeaders);
    counts.runs_with_unstruck_fault += std::any_of(
        outcome.unstruck.begin(), outcome.unstruck.end(),
        [&](int fault) { return !scenario.faults[fault].optional; });
    if (const std::optional<size_t> next = SuccessorTerm(history)) {
      failover.push_back(history.terms[*next].from - *history.first_fault);
      if (*next > 0) {
        since_last_renewal.push_back(history.terms[*next].from -
                                     history.predecessor_renewed[*next]);
      }
      return;
    }
    ++counts.runs_without_successor;
    counts.runs_leader_stayed +=
        !history.terms.empty() && history.terms.back().to == history.end;
  }
};

}  // namespace

std::optional<size_t> SuccessorTerm(const History& history) {
  if (!history.first_fault ||
      history.terms.size() == history.terms_before_first_fault) {
    return std::nullopt;
  }
  return history.terms_before_first_fault;
}

uint64_t NeedlessLosses(const History& history) {
  return std::count_if(
      history.losses.begin(), history.losses.end(), [&](const Span& loss) {
        bool rival_able = false;
        for (const Span& able : history.available) {
          if (able.to < loss.from || able.from > std::max(loss.from, loss.to)) {
            continue;
          }
          if (able.candidate == loss.candidate) return true;
          rival_able = true;
        }
        return !rival_able;
      });
}

absl::StatusOr<FailoverReport> MeasureFailover(const Scenario& scenario,
                                               uint64_t first_seed,
                                               uint64_t runs, int jobs,
                                               const Expectation& expectation) {
  std::vector<Tally> tallies(jobs);
  const uint64_t done =
      sim::ParallelFor(runs, jobs, [&](uint64_t index, int worker) {
        const Outcome outcome = Simulate(scenario, first_seed + index);
        tallies[worker].Add(scenario, expectation, outcome);
        return !outcome.too_big;
      });
  if (done < runs) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "seed ", first_seed + done, " passes the simulator's limits"));
  }
  FailoverReport report{.elector = FleetName(scenario), .runs = runs};
  Tally all;
  for (const Tally& tally : tallies) {
    report.runs_with_overlap += tally.counts.runs_with_overlap;
    report.runs_without_successor += tally.counts.runs_without_successor;
    report.runs_leader_stayed += tally.counts.runs_leader_stayed;
    report.runs_with_unstruck_fault += tally.counts.runs_with_unstruck_fault;
    report.losses += tally.counts.losses;
    report.needless_losses += tally.counts.needless_losses;
    report.ranges.Merge(tally.counts.ranges);
    all.availability += tally.availability;
    all.max_unserved.insert(all.max_unserved.end(), tally.max_unserved.begin(),
                            tally.max_unserved.end());
    all.requests += tally.requests;
    all.failover.insert(all.failover.end(), tally.failover.begin(),
                        tally.failover.end());
    all.since_last_renewal.insert(all.since_last_renewal.end(),
                                  tally.since_last_renewal.begin(),
                                  tally.since_last_renewal.end());
  }
  report.requests_per_minute = static_cast<double>(all.requests) /
                               static_cast<double>(runs) * 60 /
                               sim::Seconds(scenario.duration);
  report.mean_availability = static_cast<double>(all.availability) / kBillion /
                             static_cast<double>(runs);
  report.max_unserved = sim::Distribution(std::move(all.max_unserved));
  report.failover = sim::Distribution(std::move(all.failover));
  report.since_last_renewal =
      sim::Distribution(std::move(all.since_last_renewal));
  return report;
}

}  // namespace tenure::model
