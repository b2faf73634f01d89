#include "model/explore/failover.h"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "model/runner/runner.h"
#include "sim/parallel.h"

namespace tenure::model {
namespace {

constexpr double kBillion = 1e9;

bool SameProcessStayedOn(const History& history) {
  if (!history.first_fault || history.acting.empty()) return false;
  const Span& last = history.acting.back();
  if (last.to != history.end) return false;
  const auto latest_before = std::ranges::find_if(
      history.acting.rbegin(), history.acting.rend(), [&](const Span& span) {
        return span.candidate != last.candidate ||
               span.from <= *history.first_fault;
      });
  return latest_before != history.acting.rend() &&
         latest_before->candidate == last.candidate &&
         latest_before->from >= history.candidates[last.candidate].started_at;
}

std::optional<Duration> RecoveryTime(const History& history) {
  if (!history.last_fault_ended) return std::nullopt;
  const std::vector<Span> gaps =
      history.Gaps(history.acting, *history.last_fault_ended);
  return gaps.empty() ? Duration(0)
                      : gaps.back().to - *history.last_fault_ended;
}

struct Tally {
  FailoverReport counts;
  uint64_t requests = 0;
  std::vector<Duration> failover;
  std::vector<Duration> since_last_renewal;
  std::vector<Duration> max_unserved;
  std::vector<Duration> recovery;
  // In parts per billion: a sum of integers does not depend on the order.
  int64_t availability = 0;

  void Add(const Scenario& scenario, const Expectation& expectation,
           const Outcome& outcome) {
    const History& history = outcome.history;
    counts.ranges.Add(outcome,
                      Mismatches(expectation, scenario, outcome).empty());
    max_unserved.push_back(outcome.verdict.max_unserved);
    availability += std::llround(outcome.verdict.availability * kBillion);
    requests += outcome.requests;
    counts.runs_same_process += SameProcessStayedOn(history);
    if (const auto time = RecoveryTime(history)) recovery.push_back(*time);
    counts.losses += history.losses.size();
    counts.needless_losses += NeedlessLosses(history);
    counts.runs_with_overlap +=
        outcome.verdict.Has(ViolationKind::kTwoLeaders) ||
        !outcome.verdict.fenced_overlaps.empty();
    counts.runs_with_ineffective_fault += std::any_of(
        outcome.ineffective_faults.begin(), outcome.ineffective_faults.end(),
        [&](int fault) { return !scenario.faults[fault].optional; });
    if (const std::optional<size_t> next = SuccessorTerm(history)) {
      failover.push_back(history.terms[*next].from - *history.first_fault);
      if (*next > 0 && !scenario.able_to_lead) {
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
  const auto is_needless = [&](const Span& loss) {
    bool rival_eligible = false;
    for (const Span& span : history.eligible) {
      if (span.to < loss.from || span.from > std::max(loss.from, loss.to)) {
        continue;
      }
      if (span.candidate == loss.candidate) return true;
      rival_eligible = true;
    }
    return !rival_eligible;
  };
  return std::ranges::count_if(history.losses, is_needless);
}

absl::StatusOr<FailoverReport> MeasureFailover(const Runner& runner,
                                               const Scenario& scenario,
                                               uint64_t first_seed,
                                               uint64_t runs, int jobs,
                                               const Expectation& expectation) {
  Tally all{.counts = {.elector = FleetName(scenario), .runs = runs}};
  std::mutex mutex;
  absl::Status error;
  const uint64_t done =
      sim::ParallelFor(runs, jobs, [&](uint64_t index, int /*worker*/) {
        const Outcome outcome = runner.Run(scenario, first_seed + index);
        const std::lock_guard lock(mutex);
        if (outcome.Failed()) {
          error.Update(AtSeed(outcome.status, first_seed + index));
          return false;
        }
        all.Add(scenario, expectation, outcome);
        return outcome.status.ok();
      });
  if (!error.ok()) return error;
  if (done < runs) {
    return absl::ResourceExhaustedError(
        absl::StrCat("seed ", first_seed + done,
                     " exceeds the simulator's limits; `tenure run` with that "
                     "--seed says which"));
  }
  FailoverReport& report = all.counts;
  report.requests_per_minute = static_cast<double>(all.requests) /
                               static_cast<double>(runs) * 60 /
                               sim::Seconds(scenario.duration);
  report.mean_availability = static_cast<double>(all.availability) / kBillion /
                             static_cast<double>(runs);
  report.max_unserved = sim::Distribution(std::move(all.max_unserved));
  report.recovery = sim::Distribution(std::move(all.recovery));
  report.failover = sim::Distribution(std::move(all.failover));
  report.since_last_renewal =
      sim::Distribution(std::move(all.since_last_renewal));
  return report;
}

}  // namespace tenure::model
