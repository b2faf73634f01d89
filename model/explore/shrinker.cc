#include "model/explore/shrinker.h"

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "lib/os/check.h"
#include "model/checks/check.h"
#include "model/checks/stuck_follower.h"
#include "model/format/scenario_file.h"
#include "model/format/scenario_writer.h"
#include "model/runner/runner.h"
#include "model/scenario/scenario.pb.h"
#include "sim/parallel.h"
#include "sim/shrink.h"

namespace tenure::model {
namespace {

using sim::Range;
using Offer = std::function<bool(const Scenario&)>;

// The loader makes the spares, so only the others can be changed.
size_t WrittenCandidates(const Scenario& scenario) {
  return std::ranges::find_if(scenario.candidates, &Candidate::is_spare) -
         scenario.candidates.begin();
}

auto Cost(const Scenario& scenario) {
  int features = scenario.heal.has_value() + scenario.lease.has_value() +
                 (scenario.latency.range.low != scenario.latency.High());
  int roughness = sim::Roughness(scenario.duration);
  Duration total = scenario.duration;
  for (Fault fault : scenario.faults) {
    features +=
        2 * fault.after.has_value() + 2 * fault.until.has_value() +
        fault.length.has_value() + (fault.every > Duration(0)) +
        (fault.only != Only::kAll) + (fault.count > 0) + fault.on_followers +
        (fault.kind->IsOnStore() && (fault.on_leader || !fault.on.empty()));
    features += 2 * (fault.per_year > 0) + (fault.chance_ppm < kCertainPpm) +
                fault.on_old_leader + (fault.pick > 0) + fault.to.has_value() +
                (fault.direction != Direction::kBoth);
    if (fault.kind->simpler) features += fault.kind->simpler(fault).size();
    for (const FaultTime& time : TimesOf(fault)) {
      roughness += sim::Roughness(*time.high) + (*time.low != *time.high);
      if (time.high != &fault.every) total += std::chrono::abs(*time.high);
    }
  }
  const size_t candidates = WrittenCandidates(scenario);
  for (const Candidate& candidate :
       std::span(scenario.candidates).first(candidates)) {
    features += candidate.restart.has_value() +
                (candidate.identity != Identity::kNone) + !candidate.can_watch +
                (candidate.start != Range{}) +
                (candidate.work.start_time != Range{}) +
                (candidate.work.stop_time != Range{}) +
                (candidate.work.write_every > Duration(0)) +
                candidate.settings.progress_timeout.has_value();
  }
  return std::tuple(scenario.faults.size(), candidates, features, roughness,
                    total);
}

Scenario WithoutCandidate(Scenario scenario, int gone) {
  TENURE_CHECK(!scenario.has_peers);
  scenario.candidates.erase(scenario.candidates.begin() + gone);
  std::erase_if(scenario.faults, [gone](const Fault& fault) {
    return (fault.on == std::vector{gone} && !fault.by_role()) ||
           fault.server_of == gone;
  });
  for (Fault& fault : scenario.faults) {
    std::erase(fault.on, gone);
    for (int& target : fault.on) target -= target > gone;
    if (fault.server_of > gone) --*fault.server_of;
    for (std::optional<Trigger>* trigger : {&fault.after, &fault.until}) {
      if (!*trigger) continue;
      int& by = (*trigger)->by;
      if (by == gone) by = kAnyone;
      if (by > gone) --by;
    }
  }
  return scenario;
}

// Offers simpler scenarios, one change at a time, until one is taken.
class Simplifier {
 public:
  Simplifier(const Runner& runner, const Scenario& scenario, const Offer& offer)
      : runner_(runner), scenario_(scenario), offer_(offer) {}

  void OfferAll() {
    const size_t faults = scenario_.faults.size();
    for (size_t i = 0; i < faults; ++i) {
      Try([i](Scenario& s) { s.faults.erase(s.faults.begin() + i); });
    }
    const size_t candidates = WrittenCandidates(scenario_);
    // Peers name each other, and count each other in a majority.
    for (size_t i = scenario_.has_peers ? 0 : candidates;
         i-- > 0 && candidates > 1;) {
      Try([i](Scenario& s) { s = WithoutCandidate(s, static_cast<int>(i)); });
    }
    Try([](Scenario& s) { s.heal.reset(); });
    Try([](Scenario& s) { s.lease.reset(); });
    Try([](Scenario& s) {
      s.latency = {Range::Exactly(s.latency.range.high)};
    });
    for (size_t i = 0; i < candidates; ++i) {
      if (!scenario_.candidates[i].is_service) PlainerCandidate(i);
    }
    for (size_t i = 0; i < faults; ++i) PlainerFault(i);
    MoveEarlier();
    for (size_t i = 0; i < faults; ++i) RounderTimes(i);
    for (const Duration duration : sim::SimplerDurations(scenario_.duration)) {
      Try([duration](Scenario& s) { s.duration = duration; });
    }
  }

 private:
  template <typename Change>
  void Try(Change change) {
    if (taken_) return;
    Scenario variant = scenario_;
    change(variant);
    taken_ = offer_(variant);
  }

  void PlainerCandidate(size_t index) {
    const auto with = [&](auto change) {
      Try([&](Scenario& s) { change(s.candidates[index]); });
    };
    with([](Candidate& c) { c.restart.reset(); });
    with([](Candidate& c) { c.identity = Identity::kNone; });
    with([](Candidate& c) { c.can_watch = true; });
    with([](Candidate& c) { c.settings.max_pause.reset(); });
    with([](Candidate& c) { c.start = {}; });
    with([](Candidate& c) { c.work.start_time = {}; });
    with([](Candidate& c) { c.work.stop_time = {}; });
    with([](Candidate& c) {
      c.work.write_every = {};
      c.work.write_latency = {};
    });
    // Without it a hang is stuck whatever the elector does: another cause.
    if (!taken_ &&
        std::ranges::count(Events(), EventKind::kWorkHung, &Event::kind) == 0) {
      with([](Candidate& c) { c.settings.progress_timeout.reset(); });
    }
  }

  void PlainerFault(size_t index) {
    if (taken_) return;
    const auto with = [&](auto change) {
      Try([&](Scenario& s) { change(s.faults[index]); });
    };
    Duration started{0};
    // Events give way to the times at which they came.
    for (const Event& event : Events()) {
      if (event.value != static_cast<int>(index)) continue;
      const Duration at = event.at.time_since_epoch();
      if (event.kind == EventKind::kFaultTargeted) {
        started = at;
        for (const Duration every :
             {Duration(0), scenario_.faults[index].every}) {
          with([&](Fault& f) {
            f.after.reset();
            f.every = every;
            f.per_year = 0;
            f.at = Range::Exactly(at);
          });
        }
        with([&](Fault& f) {
          f.on_followers = f.on_old_leader = false;
          f.pick = 0;
          f.on = {event.candidate};
        });
      } else if (event.kind == EventKind::kFaultEnded) {
        with([&](Fault& f) {
          f.until.reset();
          f.length = Range::Exactly(at - started);
        });
      }
    }
    if (scenario_.faults[index].kind->IsOnStore()) {
      with([](Fault& f) {
        f.on.clear();
        f.on_leader = f.on_followers = false;
      });
    }
    with([](Fault& f) { f.every = {}; });
    with([](Fault& f) {
      f.length.reset();
      f.until.reset();
    });
    with([](Fault& f) { f.count = 0; });
    with([](Fault& f) { f.to.reset(); });
    with([](Fault& f) { f.direction = Direction::kBoth; });
    with([](Fault& f) { f.chance_ppm = kCertainPpm; });
    with([](Fault& f) { f.only = Only::kAll; });
    const Fault& fault = scenario_.faults[index];
    if (fault.kind->simpler == nullptr) return;
    for (const Fault& simpler : fault.kind->simpler(fault)) {
      with([&](Fault& f) { f = simpler; });
    }
  }

  // All together, which keeps the gaps between them.
  void MoveEarlier() {
    Duration first = scenario_.duration;
    for (const Fault& fault : scenario_.faults) {
      first = std::min(first, fault.at.low);
    }
    for (const Duration earlier : sim::SimplerDurations(first)) {
      Try([shift = first - earlier](Scenario& s) {
        for (Fault& fault : s.faults) {
          fault.at = {fault.at.low - shift, fault.at.high - shift};
        }
      });
    }
  }

  void RounderTimes(size_t index) {
    Fault edited = scenario_.faults[index];
    const auto offer = [&] {
      Try([&](Scenario& s) { s.faults[index] = edited; });
    };
    for (const auto& [low, high, may_be_zero, scales] : TimesOf(edited)) {
      const Range original{*low, *high};
      for (const Duration simpler :
           sim::SimplerDurations(std::chrono::abs(original.high))) {
        *low = *high = original.high < Duration(0) ? -simpler : simpler;
        if (may_be_zero || simpler > Duration(0)) offer();
      }
      *low = original.low;
      *high = original.high;
    }
  }

  // Of the scenario as it is, which is run at most once.
  const std::vector<Event>& Events() {
    if (!log_) runner_.Run(scenario_, scenario_.seed, &log_.emplace());
    return log_->events;
  }

  const Runner& runner_;
  std::optional<EventLog> log_;
  const Scenario& scenario_;
  const Offer& offer_;
  bool taken_ = false;
};

// Those that sat the seed out could not be written to a file.
Scenario WithoutAbsentees(Scenario scenario) {
  for (int i = static_cast<int>(scenario.candidates.size()); i-- > 0;) {
    if (scenario.candidates[i].start.low >= scenario.duration) {
      scenario = WithoutCandidate(std::move(scenario), i);
    }
  }
  return scenario;
}

// As a file of it would load: valid, and with its faults' draws keyed by their
// text. A run of this shows what the file will show.
std::optional<Scenario> AsSaved(const Scenario& scenario) {
  absl::StatusOr<ScenarioFile> file = CompileScenario(ToMessage(scenario, {}));
  if (!file.ok()) return std::nullopt;
  file->expected.front().scenario.name = scenario.name;
  return std::move(file->expected.front().scenario);
}

void RequireEffectiveFaults(const Runner& runner, Scenario& scenario) {
  const Outcome outcome = runner.Run(scenario, scenario.seed);
  for (int i = 0; i < static_cast<int>(scenario.faults.size()); ++i) {
    Fault& fault = scenario.faults[i];
    // A range is drawn by the fault's own text, which must then stay as it is.
    const bool draws = std::ranges::any_of(
        TimesOf(fault),
        [](const FaultTime& time) { return *time.low != *time.high; });
    if (draws || fault.per_year > 0 || fault.pick > 0 ||
        fault.chance_ppm < kCertainPpm ||
        std::ranges::count(outcome.ineffective_faults, i) > 0) {
      continue;
    }
    fault.optional = false;
    // The loader may still doubt that it can strike.
    if (!AsSaved(scenario)) fault.optional = true;
  }
}

// Cutting the run short must not cut the violation short as well.
bool ShowsItWhole(const Hunt& hunt, const Outcome& outcome,
                  Duration least_shown) {
  return std::any_of(outcome.verdict.violations.begin(),
                     outcome.verdict.violations.end(), [&](const Violation& v) {
                       return v.kind == hunt.kind &&
                              (!v.ongoing || v.to - v.from >= least_shown);
                     });
}

// With services a run costs in proportion to its length, so whatever follows
// the violation is cut off at once. That changes nothing before the cut.
Scenario CutAfterViolation(Scenario scenario, ViolationKind kind,
                           const Verdict& verdict) {
  const auto first =
      std::ranges::find(verdict.violations, kind, &Violation::kind);
  if (!scenario.has_peers || first == verdict.violations.end()) return scenario;
  Scenario cut = scenario;
  const Duration end = first->to.time_since_epoch() + std::chrono::seconds(1);
  cut.duration = std::min<Duration>(
      cut.duration, std::chrono::ceil<std::chrono::seconds>(end));
  std::erase_if(cut.faults, [&](const Fault& fault) {
    return fault.at.low >= cut.duration;
  });
  return AsSaved(cut) ? cut : scenario;
}

}  // namespace

Shrunk ShrinkFinding(const Runner& runner, const Finding& finding, bool endless,
                     const KeepGoing& keep_going, const ShrinkEffort& effort) {
  const Hunt hunt{finding.kind, endless, finding.within_assumptions};
  const Duration least_shown =
      std::max(StuckBound(finding.scenario, {}),
               finding.scenario.checks.fenced_overlap.value_or(Duration(0)));
  Scenario start = WithoutAbsentees(finding.scenario);
  for (Fault& fault : start.faults) fault.optional = true;
  if (const Outcome first = runner.Run(start, start.seed);
      ShowsItWhole(hunt, first, least_shown)) {
    start = CutAfterViolation(std::move(start), finding.kind, first.verdict);
  } else {
    start.duration += least_shown;
  }

  uint64_t runs_left = effort.max_runs;
  const auto confirm = [&](const Scenario& variant) -> std::optional<Scenario> {
    if (runs_left == 0 || (keep_going && !keep_going(0))) return std::nullopt;
    std::optional<Scenario> loaded = AsSaved(variant);
    if (!loaded) return std::nullopt;
    const auto seed_of = [&](uint64_t attempt) {
      return attempt == 0 ? loaded->seed : attempt;
    };
    const uint64_t attempts = std::min(effort.seeds(*loaded), runs_left);
    std::vector<Verdict> verdicts(attempts);
    const uint64_t hit = sim::ParallelFor(
        attempts, effort.jobs, [&](uint64_t attempt, int /*worker*/) {
          const Outcome outcome = runner.Run(*loaded, seed_of(attempt));
          verdicts[attempt] = outcome.verdict;
          return outcome.Failed() ||
                 !ShowsItWhole(hunt, outcome, least_shown) ||
                 !hunt.Catch(runner, *loaded, seed_of(attempt), outcome);
        });
    runs_left -= std::min(hit + 1, attempts);
    if (hit == attempts) return std::nullopt;
    loaded->seed = seed_of(hit);
    return CutAfterViolation(*std::move(loaded), finding.kind, verdicts[hit]);
  };
  Shrunk shrunk{sim::Shrink(
      std::move(start),
      [&](const Scenario& scenario, const Offer& offer) {
        Simplifier(runner, scenario, offer).OfferAll();
      },
      Cost, confirm)};

  Scenario& scenario = shrunk.scenario;
  // Only the check that found it stays on.
  const CheckKind& check = CheckOf(finding.kind);
  scenario.checks.promises &= check.when == CheckKind::When::kPromised;
  std::erase_if(scenario.checks.enabled,
                [&](const std::string& name) { return name != check.name; });
  RequireEffectiveFaults(runner, scenario);
  if (std::optional<Scenario> loaded = AsSaved(scenario)) {
    scenario = *std::move(loaded);
  }
  const Verdict verdict = runner.Run(scenario, scenario.seed).verdict;
  for (const ViolationKind kind : kViolationKinds) {
    if (verdict.Has(kind)) shrunk.expectation.violations.push_back(kind);
  }
  if (endless) shrunk.expectation.ongoing = true;
  return shrunk;
}

}  // namespace tenure::model
