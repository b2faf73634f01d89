#include "model/search/shrinker.h"

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "model/format/scenario_file.h"
#include "model/format/scenario_writer.h"
#include "model/world/world.h"
#include "sim/shrink.h"

namespace tenure::model {
namespace {

using sim::Range;
using Offer = std::function<bool(const Scenario&)>;

// A simpler schedule often needs other jitter to show the same thing.
constexpr uint64_t kSeedsTried = 24;

auto Cost(const Scenario& scenario) {
  int features = scenario.heal.has_value() + scenario.lease.has_value() +
                 (scenario.latency.range.low != scenario.latency.High());
  int roughness = sim::Roughness(scenario.duration);
  Duration total = scenario.duration;
  for (const Fault& fault : scenario.faults) {
    features +=
        2 * fault.after.has_value() + 2 * fault.until.has_value() +
        fault.length.has_value() + (fault.every > Duration(0)) +
        (fault.only != Only::kAll) + (fault.count > 0) +
        (fault.retry_after > Duration(0)) + fault.after_commit +
        fault.on_followers +
        (IsOnStore(fault.kind) && (fault.on_leader || !fault.on.empty()));
    ForEachTime(fault, [&](const Range& range, bool) {
      roughness += sim::Roughness(range.high) + (range.low != range.high);
      total += range.high;
    });
    roughness += sim::Roughness(fault.lag) + sim::Roughness(fault.step) +
                 sim::Roughness(fault.every);
    total += fault.lag + std::chrono::abs(fault.step);
  }
  for (const Candidate& candidate : scenario.candidates) {
    features += candidate.restart.has_value() +
                (candidate.identity != Identity::kNone) + !candidate.can_watch +
                (candidate.start != Range{}) +
                (candidate.work.start_time != Range{}) +
                (candidate.work.stop_time != Range{}) +
                (candidate.work.write_every > Duration(0)) +
                candidate.settings.progress_timeout.has_value();
  }
  return std::tuple(scenario.faults.size(), scenario.candidates.size(),
                    features, roughness, total);
}

Scenario WithoutCandidate(Scenario scenario, int gone) {
  scenario.candidates.erase(scenario.candidates.begin() + gone);
  std::erase_if(scenario.faults, [gone](const Fault& fault) {
    return fault.on == std::vector{gone} && !fault.on_leader &&
           !fault.on_followers;
  });
  for (Fault& fault : scenario.faults) {
    std::erase(fault.on, gone);
    for (int& target : fault.on) target -= target > gone;
    for (std::optional<Trigger>* trigger : {&fault.after, &fault.until}) {
      if (*trigger) {
        (*trigger)->by = (*trigger)->by == gone
                             ? kAnyone
                             : (*trigger)->by - ((*trigger)->by > gone);
      }
    }
  }
  return scenario;
}

// Offers simpler scenarios, one change at a time, until one is taken.
class Simplifier {
 public:
  Simplifier(const Scenario& scenario, const Offer& offer)
      : scenario_(scenario), offer_(offer) {}

  void OfferAll() {
    const size_t faults = scenario_.faults.size();
    for (size_t i = 0; i < faults; ++i) {
      Try([i](Scenario& s) { s.faults.erase(s.faults.begin() + i); });
    }
    for (size_t i = scenario_.candidates.size();
         i-- > 0 && scenario_.candidates.size() > 1;) {
      Try([i](Scenario& s) { s = WithoutCandidate(s, static_cast<int>(i)); });
    }
    Try([](Scenario& s) { s.heal.reset(); });
    Try([](Scenario& s) { s.lease.reset(); });
    Try([](Scenario& s) {
      s.latency = {Range::Exactly(s.latency.range.high)};
    });
    for (size_t i = 0; i < scenario_.candidates.size(); ++i) {
      PlainerCandidate(i);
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
    with([](Candidate& c) { c.start = {}; });
    with([](Candidate& c) { c.work.start_time = {}; });
    with([](Candidate& c) { c.work.stop_time = {}; });
    with([](Candidate& c) {
      c.work.write_every = {}, c.work.write_latency = {};
    });
    // Without it a hang is stuck whatever the elector does: another cause.
    if (std::ranges::none_of(scenario_.faults, &Fault::silent)) {
      with([](Candidate& c) { c.settings.progress_timeout.reset(); });
    }
  }

  void PlainerFault(size_t index) {
    if (taken_) return;
    const auto with = [&](auto change) {
      Try([&](Scenario& s) { change(s.faults[index]); });
    };
    Trace trace;
    Simulate(scenario_, scenario_.seed, &trace);
    Duration started{0};
    // Events give way to the times at which they came.
    for (const TraceEntry& entry : trace.entries) {
      if (entry.value != static_cast<int>(index)) continue;
      if (entry.kind == TraceKind::kFaultStarted) {
        started = entry.at.time_since_epoch();
        with([&](Fault& f) {
          f.after.reset(), f.every = {}, f.at = Range::Exactly(started);
        });
        with(
            [&](Fault& f) { f.after.reset(), f.at = Range::Exactly(started); });
        with([&](Fault& f) {
          f.on_followers = false, f.on = {entry.candidate};
        });
      } else if (entry.kind == TraceKind::kFaultEnded) {
        with([&](Fault& f) {
          f.until.reset(),
              f.length = Range::Exactly(entry.at.time_since_epoch() - started);
        });
      }
    }
    if (IsOnStore(scenario_.faults[index].kind)) {
      with([](Fault& f) {
        f.on.clear();
        f.on_leader = f.on_followers = false;
      });
    }
    with([](Fault& f) { f.every = {}; });
    with([](Fault& f) { f.length.reset(), f.until.reset(); });
    with([](Fault& f) { f.count = 0; });
    with([](Fault& f) { f.only = Only::kAll; });
    with([](Fault& f) { f.retry_after = {}; });
    with([](Fault& f) { f.after_commit = false; });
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
    ForEachTime(edited, [&](Range& range, bool may_be_zero) {
      const Range original = range;
      for (const Duration simpler : sim::SimplerDurations(original.high)) {
        range = Range::Exactly(simpler);
        if (may_be_zero || simpler > Duration(0)) offer();
      }
      range = original;
    });
    for (Duration* duration : {&edited.lag, &edited.step, &edited.every}) {
      const Duration original = *duration;
      for (const Duration simpler :
           sim::SimplerDurations(std::chrono::abs(original))) {
        *duration = original < Duration(0) ? -simpler : simpler;
        if (original != Duration(0) && simpler > Duration(0)) offer();
      }
      *duration = original;
    }
  }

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

// The loader is the judge of what is valid, and replaying what it reads proves
// that the file will show the finding.
std::optional<Scenario> ThroughFile(const Scenario& scenario) {
  absl::StatusOr<ScenarioFile> file =
      ParseScenario(WriteScenario(scenario, {}), "shrunk");
  if (!file.ok()) return std::nullopt;
  return std::move(file->expected.front().scenario);
}

void RequireFaultsThatStrike(Scenario& scenario) {
  const Outcome outcome = Simulate(scenario, scenario.seed);
  for (int i = 0; i < static_cast<int>(scenario.faults.size()); ++i) {
    Fault& fault = scenario.faults[i];
    // A range is drawn by the fault's own text, which must then stay as it is.
    bool draws = false;
    ForEachTime(fault, [&](const Range& range, bool) {
      draws |= range.low != range.high;
    });
    if (draws || std::ranges::count(outcome.unstruck, i) > 0) continue;
    fault.optional = false;
    // The loader may still doubt that it can strike.
    if (!ThroughFile(scenario)) fault.optional = true;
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

}  // namespace

Shrunk ShrinkFinding(const Finding& finding, bool endless,
                     const KeepGoing& keep_going) {
  const Hunt hunt{finding.kind, endless, finding.within_assumptions};
  const Duration least_shown = StuckBound(finding.scenario, {});
  Scenario start = WithoutAbsentees(finding.scenario);
  if (!ShowsItWhole(hunt, Simulate(start, start.seed), least_shown)) {
    start.duration += least_shown;
  }
  for (Fault& fault : start.faults) fault.optional = true;

  const auto confirm = [&](const Scenario& variant) -> std::optional<Scenario> {
    std::optional<Scenario> loaded =
        !keep_going || keep_going(0) ? ThroughFile(variant) : std::nullopt;
    for (uint64_t attempt = 0; loaded && attempt <= kSeedsTried; ++attempt) {
      if (attempt > 0) loaded->seed = attempt;
      const Outcome outcome = Simulate(*loaded, loaded->seed);
      if (ShowsItWhole(hunt, outcome, least_shown) &&
          hunt.Catch(*loaded, loaded->seed, outcome)) {
        return loaded;
      }
    }
    return std::nullopt;
  };
  Shrunk shrunk{sim::Shrink(
      std::move(start),
      [](const Scenario& scenario, const Offer& offer) {
        Simplifier(scenario, offer).OfferAll();
      },
      Cost, confirm)};

  Scenario& scenario = shrunk.scenario;
  if (finding.kind <= ViolationKind::kForeignRelease ||
      finding.kind == ViolationKind::kUnforcedLoss) {
    scenario.checks.promises = false;
  }
  scenario.checks.keeps_term &= finding.kind == ViolationKind::kUnforcedLoss;
  RequireFaultsThatStrike(scenario);
  if (std::optional<Scenario> loaded = ThroughFile(scenario)) {
    scenario = *std::move(loaded);
  }
  const Verdict verdict = Simulate(scenario, scenario.seed).verdict;
  for (size_t i = 0; i < kViolationNames.size(); ++i) {
    if (verdict.Has(static_cast<ViolationKind>(i))) {
      shrunk.expectation.violations.push_back(static_cast<ViolationKind>(i));
    }
  }
  if (endless) shrunk.expectation.ongoing = true;
  return shrunk;
}

}  // namespace tenure::model
