// Faults that overlap, and what is still under way when a fault ends.

#include <string>
#include <tuple>
#include <vector>

#include "gtest/gtest.h"
#include "model/explore/schedule.h"
#include "tests/support/scenarios.h"

namespace tenure::model {
namespace {

using sim::Range;
using std::chrono::seconds;

// With parameters as a search draws them, aimed at everyone.
Fault Drawn(const FaultKind& kind, const Scenario& fleet, sim::Stream& draws,
            Duration at, Duration length) {
  Fault fault = MakeFault(kind.name, {.at = Range::Exactly(at)});
  if (kind.extent != Extent::kInstant) fault.length = Range::Exactly(length);
  if (kind.extent == Extent::kRequests && kind.selects == Only::kAll) {
    fault.only = static_cast<Only>(draws.Below(3));
  }
  if (kind.draw) {
    kind.draw(
        {draws, fleet, [&] { return draws.Within({seconds(1), seconds(9)}); }},
        fault);
  }
  return fault;
}

// Looks at the world itself too, not only at what it was told.
void ExpectInForce(const Conditions& wanted, Simulation& simulation,
                   int index) {
  World& world = simulation.world();
  const Process& process = *world.processes[index];
  EXPECT_EQ(world.network.conditions(index), wanted);
  if (!wanted.throttling) {
    EXPECT_EQ(process.frozen(), wanted.frozen && process.up());
  }
  EXPECT_EQ(static_cast<int64_t>(simulation.server().key(index)),
            wanted.store_copy.value_or(0));
  const Now now = process.clock().Read(world.context.now());
  const Now later = process.clock().Read(world.context.now() + seconds(1));
  EXPECT_EQ((later.mono - now.mono) / std::chrono::microseconds(1),
            wanted.clock_rate_ppm);
  const Now start = NodeClock(world.context.scenario.date).Read({});
  EXPECT_EQ(std::chrono::ceil<std::chrono::microseconds>(
                (now.wall - start.wall) - (now.mono - start.mono)),
            wanted.clock_offset);
  if (wanted.partitioned) {
    EXPECT_FALSE(world.network.Carries(index, ConnectionId{1000}));
  }
}

TEST(OverlappingFaults, OneThatHasComeAndGoneLeavesTheFirstInForce) {
  Scenario scenario = Inline(
      R"(duration: "2m" candidate { replicas: 3 restart { after: "1s" } rate_limit {} })");
  int with_conditions = 0;
  for (uint64_t seed = 1; seed <= 3; ++seed) {
    for (const FaultKind& first : FaultKinds()) {
      for (const FaultKind& second : FaultKinds()) {
        SCOPED_TRACE(std::string(first.name) + " then " + second.name +
                     ", seed " + std::to_string(seed));
        sim::SeededChooser chooser(seed);
        sim::Stream draws(&chooser, first.name, second.name);
        const Fault lasting =
            Drawn(first, scenario, draws, seconds(20), seconds(60));
        const Fault passing = Drawn(second, scenario, draws,
                                    draws.Within({seconds(21), seconds(40)}),
                                    draws.Within({seconds(1), seconds(15)}));
        scenario.faults = {lasting, passing};
        if (draws.OneIn(2)) std::swap(scenario.faults[0], scenario.faults[1]);

        Simulation simulation(scenario, seed, nullptr);
        simulation.AddModels();
        simulation.RunUntil(sim::Time(seconds(20)));
        std::vector<Conditions> alone;
        alone.reserve(3);
        for (int i = 0; i < 3; ++i) {
          alone.push_back(simulation.world().network.conditions(i));
        }
        ASSERT_EQ(alone[0] != Conditions{}, first.extent != Extent::kInstant);
        with_conditions += alone[0] != Conditions{};
        simulation.RunUntil(sim::Time(seconds(79)));
        for (int i = 0; i < 3; ++i) {
          ExpectInForce(alone[i], simulation, i);
          const Process& process = *simulation.world().processes[i];
          EXPECT_FALSE(alone[i].kept_down && process.up() &&
                       !process.stopping());
        }
        simulation.RunUntil(sim::Time(seconds(80)));
        for (int i = 0; i < 3; ++i) ExpectInForce({}, simulation, i);
      }
    }
  }
  EXPECT_GT(with_conditions, 1000);
}

TEST(OverlappingFaults, ARequestWaitsForTheLastHoldToEnd) {
  const Replay run(Inline(
      R"(duration: "1m" network { latency: "0s" } candidate { elector: "client-go@0.36" }
      fault { at: "9s" for: "3s" hold {} } fault { at: "9s" for: "6s" hold {} })"));
  EXPECT_EQ(run.First(EventKind::kApplied, 0, 9), 15);
}

TEST(OverlappingFaults, AShortStopDoesNotBringBackWhatIsStoppingForGood) {
  const Replay run(
      Inline(R"(duration: "1m" candidate { work { stop_time: "5s" } }
      fault { at: "20s" stop {} } fault { at: "21s" for: "1s" stop {} })"));
  EXPECT_EQ(run.outcome.history.restarts, 0);
}

TEST(OverlappingFaults, StepsThatRepeatAddUpUntilHeal) {
  const Scenario scenario = Inline(R"(duration: "1m" heal: "45s" candidate {}
      fault { at: "10s" every: "10s" clock { step: "1h" } })");
  Simulation simulation(scenario, 1, nullptr);
  simulation.AddModels();
  simulation.RunUntil(sim::Time(seconds(44)));
  ExpectInForce({.clock_offset = std::chrono::hours(4)}, simulation, 0);
  simulation.RunUntil(sim::Time(seconds(45)));
  ExpectInForce({}, simulation, 0);
}

TEST(OverlappingFaults, APauseThatFreezesALaterStartHasHadAnEffect) {
  const Replay run(Inline(R"(duration: "1m" candidate { name: "a" start: "10s" }
      fault { at: "5s" for: "20s" on: "a" pause {} })"));
  EXPECT_EQ(run.First(EventKind::kSent, 0), 25);
  EXPECT_TRUE(run.outcome.ineffective_faults.empty());
}

TEST(Watch, KeepsItsOrderAfterAHold) {
  const Scenario scenario =
      Inline(R"(duration: "1m" network { latency: "1ms..50ms" }
      candidate { name: "a" retry_period: "100ms" } candidate { name: "b" start: "1s" retry_period: "4s" }
      fault { at: "20s" for: "1s" on: "b" hold {} })");
  for (uint64_t seed = 1; seed <= 20; ++seed) {
    const std::vector<Event> events =
        Replay(scenario, seed).All(EventKind::kWatchEvent, 1, 19);
    ASSERT_GT(events.size(), 100);
    for (size_t i = 1; i < events.size(); ++i) {
      ASSERT_EQ(events[i].lease.version, Successor(events[i - 1].lease.version))
          << seed;
    }
  }
}

TEST(Rejoining, KillWorkEndsTheWorkOfEveryTerm) {
  const Replay run(Inline(R"(duration: "3m" network { latency: "0s" }
      candidate { elector: "client-go@0.31" on_loss: REJOIN work { stop_time: "30s" } }
      fault { at: "29s" for: "14s" partition {} } fault { at: "50s" kill_work {} })"));
  ASSERT_EQ(run.outcome.history.terms.size(), 2);
  for (const Span& term : run.outcome.history.terms) {
    EXPECT_EQ(sim::Seconds(term.to), 50);
  }
}

TEST(Rejoining, DoesNotEndTheOldTermsWork) {
  const Replay run(Inline(R"(duration: "3m" network { latency: "0s" }
      candidate { elector: "client-go@0.31" on_loss: REJOIN work { stop_time: "30s" } }
      fault { at: "29s" for: "14s" partition {} })"));
  const std::vector<Span>& terms = run.outcome.history.terms;
  ASSERT_EQ(terms.size(), 2);
  EXPECT_EQ(sim::Seconds(terms[0].to), 40 + 30);
  EXPECT_EQ(run.outcome.verdict.max_overlap, terms[0].to - terms[1].from);
}

}  // namespace

}  // namespace tenure::model
