#include "model/explore/yearly.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <set>
#include <utility>
#include <vector>

#include "model/checks/stuck_follower.h"
#include "model/faults/fault_kind.h"
#include "sim/parallel.h"

namespace tenure::model {
namespace {

using std::chrono::minutes;

// Keeps a run well inside the simulator's limits.
constexpr double kFaultsInRun = 400;
constexpr double kFaultsInAll = 10'000;
// With fewer, the mean is too far from normal for its interval.
constexpr uint64_t kMinRuns = 30;
constexpr uint64_t kMaxRuns = 10'000;
// Longer than TCP takes to give up a connection.
constexpr Duration kLongestSettling = minutes(30);
// By then the kubelet has forgotten a crash.
constexpr Duration kBackoffMemory = minutes(10);

struct Cut {
  sim::Time at;
  Duration length;
};

struct Period {
  Scenario scenario;
  std::vector<Cut> cuts;
  // By fault: the one of the file's that it is, or is a copy of.
  std::vector<size_t> origins;
};

// Of one run.
struct Costs {
  double overlaps = 0;
  double overlap_seconds = 0;
  double losses = 0;
  double restarts = 0;
  double downtime_seconds = 0;
  Duration played{0};
  bool unrecovered = false;
  std::set<size_t> faults_that_struck;
  absl::Status status;
};

// How long after a fault the fleet should be as if there had been none.
Duration SettlingTime(const Scenario& scenario) {
  Duration longest{0};
  for (const Candidate& candidate : scenario.candidates) {
    const Work& work = candidate.work;
    Duration time =
        work.start_time.high + std::min(work.stop_time.high, kLongestSettling);
    if (const std::optional<Restart>& restart = candidate.restart) {
      time += std::max(restart->after.high, restart->max_backoff) +
              restart->start_time.value_or(sim::Range{}).high;
    }
    if (candidate.pod ||
        (candidate.restart && candidate.restart->max_backoff > Duration(0))) {
      time += kBackoffMemory;
    }
    longest = std::max(longest, time);
  }
  return longest + 4 * StuckBound(scenario, {});
}

// A fault's start ends its last round, so one that may still be going on needs
// a copy beside it.
Fault& FreeCopy(size_t origin, sim::Time at, Period& period) {
  std::vector<Fault>& faults = period.scenario.faults;
  for (size_t i = 0; i < faults.size(); ++i) {
    Fault& fault = faults[i];
    if (period.origins[i] == origin &&
        (!fault.length || fault.arrivals->empty() ||
         fault.arrivals->back() + fault.length->high <= at)) {
      return fault;
    }
  }
  period.origins.push_back(origin);
  Fault& copy = faults.emplace_back(Fault(faults[origin]));
  copy.arrivals->clear();
  copy.stream += "/" + std::to_string(faults.size());
  return copy;
}

Period DrawPeriod(const Scenario& scenario, uint64_t seed, Duration length,
                  Duration settling) {
  sim::SeededChooser chooser(seed);
  std::vector<std::pair<Duration, size_t>> arrivals;
  Period period{scenario};
  for (size_t i = 0; i < scenario.faults.size(); ++i) {
    Fault& fault = period.scenario.faults[i];
    fault.arrivals.emplace();
    period.origins.push_back(i);
    sim::Stream draws(&chooser, "year", fault.stream);
    for (Duration at = {};
         (at += draws.Exponential(MeanInterval(fault))) < length;) {
      arrivals.emplace_back(at, i);
    }
  }
  std::ranges::sort(arrivals);

  Duration busy_until = settling;
  for (const Candidate& candidate : scenario.candidates) {
    busy_until = std::max(busy_until, candidate.start.high + settling);
  }
  Duration skipped{0};
  const auto cut_before = [&](Duration time) {
    // A remainder stays, so that a fault falls anywhere among the renewals.
    const Duration unit = LongestLease(scenario);
    const Duration cut = (time - busy_until) / unit * unit;
    if (cut <= Duration(0)) return;
    period.cuts.push_back({sim::Time(busy_until - skipped), cut});
    skipped += cut;
  };
  for (const auto& [at, index] : arrivals) {
    cut_before(at);
    Fault& fault = FreeCopy(index, sim::Time(at - skipped), period);
    fault.arrivals->emplace_back(at - skipped);
    busy_until = std::max(
        busy_until, at + fault.length.value_or(sim::Range{}).high + settling);
  }
  cut_before(length);
  period.scenario.duration = length - skipped;
  return period;
}

Costs CostsOf(const Outcome& outcome, const Period& period) {
  const History& history = outcome.history;
  const Verdict& verdict = outcome.verdict;
  const sim::Time first_term =
      history.terms.empty() ? sim::Time() : history.terms.front().from;
  Costs costs{.losses = static_cast<double>(history.losses.size()),
              .restarts = static_cast<double>(history.restarts),
              .downtime_seconds = (1 - verdict.availability) *
                                  sim::Seconds(history.end - first_term),
              .played = history.end.time_since_epoch(),
              .status = outcome.status};
  for (size_t i = 0; i < period.origins.size(); ++i) {
    if (std::ranges::count(outcome.ineffective_faults, i) == 0) {
      costs.faults_that_struck.insert(period.origins[i]);
    }
  }
  std::vector<Span> overlaps;
  std::vector<Span> stuck_updates;
  for (const Violation& violation : verdict.violations) {
    const Span span{.from = violation.from, .to = violation.to};
    if (violation.kind == ViolationKind::kStuckRollout) {
      stuck_updates.push_back(span);
    }
    if (violation.kind != ViolationKind::kTwoLeaders) continue;
    overlaps.push_back(span);
    ++costs.overlaps;
    costs.overlap_seconds += sim::Seconds(span.to - span.from);
  }
  const std::vector<Span> outages = history.Gaps(history.serving, first_term);
  const int64_t replicas = std::ranges::count_if(period.scenario.candidates,
                                                 &Candidate::runs_from_start);
  for (const auto& [at, length] : period.cuts) {
    const auto covering = [cut = at](const std::vector<Span>& spans) {
      return std::ranges::count_if(spans, [cut](const Span& span) {
        return span.from < cut && cut <= span.to;
      });
    };
    const bool overlaps_here = covering(overlaps) > 0;
    const bool is_down = covering(outages) > 0;
    if (overlaps_here) costs.overlap_seconds += sim::Seconds(length);
    if (is_down) costs.downtime_seconds += sim::Seconds(length);
    costs.unrecovered |= overlaps_here || is_down ||
                         covering(stuck_updates) > 0 ||
                         covering(history.eligible) < replicas;
  }
  return costs;
}

Estimate PerYear(const std::vector<Costs>& runs, double Costs::* figure,
                 Duration period, bool is_count) {
  // Student's t for 95%, at the fewest runs that are taken by default.
  constexpr double kStandardErrors = 2.05;
  // If none was seen, a Poisson mean is below this with 95% confidence.
  constexpr double kRuleOfThree = 3;
  const auto count = static_cast<double>(runs.size());
  double sum = 0;
  for (const Costs& run : runs) sum += run.*figure;
  const double mean = sum / count;
  double squares = 0;
  for (const Costs& run : runs) squares += std::pow(run.*figure - mean, 2);
  const double error =
      kStandardErrors * std::sqrt(squares / (count - 1) / count);
  const double above =
      is_count ? std::hypot(error, kRuleOfThree / count) : error;
  const double scale = sim::Seconds(kYear) / sim::Seconds(period);
  return {mean * scale, std::max(0.0, mean - error) * scale,
          (mean + above) * scale};
}

bool FailsWhenCalm(const Runner& runner, Scenario scenario, uint64_t seed) {
  scenario.faults.clear();
  scenario.duration = std::chrono::days(1);
  const Outcome outcome = runner.Run(scenario, seed);
  return !outcome.history.losses.empty() || outcome.history.restarts > 0 ||
         !outcome.verdict.violations.empty();
}

}  // namespace

bool HasRates(const Scenario& scenario) {
  return std::ranges::any_of(
      scenario.faults, [](const Fault& fault) { return fault.per_year > 0; });
}

absl::Status CheckRates(const std::string& path, const Scenario& scenario) {
  for (const Fault& fault : scenario.faults) {
    const FaultKind& kind = *fault.kind;
    const bool ends = kind.extent == Extent::kInstant || fault.length ||
                      fault.count > 0 || kind.may_be_endless;
    const char* why = nullptr;
    if (fault.per_year == 0) {
      why = "every fault needs a `rate`";
    } else if (!ends || fault.until) {
      why = "this fault needs `for`, to say how long it lasts";
    } else if (fault.at.high > Duration(0)) {
      why = "a fault recurs all year at its `rate`, so leave out `at`";
    } else if (scenario.resource_names.size() > 1) {
      why =
          "all candidates must guard the same resource, so leave out "
          "`resource` and `elections`";
    } else if (scenario.heal) {
      why = "faults must go on, so leave out `heal`";
    }
    if (why == nullptr) continue;
    return ErrorAt(path, fault.line, std::string("for yearly figures, ") + why);
  }
  return absl::OkStatus();
}

absl::StatusOr<YearlyReport> MeasureYear(const Runner& runner,
                                         const Scenario& scenario,
                                         uint64_t first_seed,
                                         std::optional<uint64_t> runs,
                                         int jobs) {
  if (runs && *runs < kMinRuns) {
    return absl::InvalidArgumentError("yearly figures need at least " +
                                      std::to_string(kMinRuns) + " runs");
  }
  double per_year = 0;
  for (const Fault& fault : scenario.faults) per_year += fault.per_year;
  const double years = std::min(1.0, kFaultsInRun / per_year);
  YearlyReport report{
      .runs = runs.value_or(std::clamp<uint64_t>(
          kFaultsInAll / (per_year * years), kMinRuns, kMaxRuns)),
      .period = std::chrono::duration_cast<Duration>(kYear * years),
      .fails_when_calm = FailsWhenCalm(runner, scenario, first_seed)};
  // A shorter run would be mostly the fleet's start.
  const Duration usual = SettlingTime(scenario);
  report.period = std::clamp(10 * usual, report.period, kYear);

  // A fleet that is merely slow to recover gets a second chance.
  std::vector<Costs> all(report.runs);
  for (const Duration settling : {usual, usual + kLongestSettling}) {
    const uint64_t done = sim::ParallelFor(
        report.runs, jobs, [&](uint64_t index, int /*worker*/) {
          const uint64_t seed = first_seed + index;
          const Period period =
              DrawPeriod(scenario, seed, report.period, settling);
          const Costs& costs = all[index] =
              CostsOf(runner.Run(period.scenario, seed), period);
          return costs.status.ok() && (!costs.unrecovered || settling != usual);
        });
    if (done == report.runs) break;
    if (!all[done].status.ok()) {
      return AtSeed(all[done].status, first_seed + done);
    }
  }

  for (const Costs& run : all) {
    report.played_share += sim::Seconds(run.played) /
                           sim::Seconds(report.period) /
                           static_cast<double>(report.runs);
    report.runs_unrecovered += run.unrecovered;
  }
  for (size_t i = 0; i < scenario.faults.size(); ++i) {
    if (std::ranges::none_of(all, [i](const Costs& run) {
          return run.faults_that_struck.contains(i);
        })) {
      report.lines_of_idle_faults.push_back(scenario.faults[i].line);
    }
  }
  report.overlaps = PerYear(all, &Costs::overlaps, report.period, true);
  report.overlap_seconds =
      PerYear(all, &Costs::overlap_seconds, report.period, false);
  report.losses = PerYear(all, &Costs::losses, report.period, true);
  report.restarts = PerYear(all, &Costs::restarts, report.period, true);
  report.downtime_seconds =
      PerYear(all, &Costs::downtime_seconds, report.period, false);
  return report;
}

}  // namespace tenure::model
