#include "model/explore/search.h"

#include <atomic>
#include <set>

#include "gtest/gtest.h"
#include "model/electors/tenure.h"
#include "model/explore/shrinker.h"
#include "model/explore/vary_timings.h"
#include "model/format/scenario_writer.h"
#include "tests/support/scenarios.h"

namespace tenure::model {
namespace {

SearchOptions Hunting(const std::string& hunt, const std::string& faults,
                      uint64_t runs) {
  return {.hunt = OrDie(ParseHunt(hunt)),
          .kinds = OrDie(ParseFaultKinds(faults)),
          .runs = runs,
          .jobs = 2};
}

TEST(Search, FindsTheKnownHazardsAndShrinksEachToAFileThatReplays) {
  for (const auto& [fleet, hunt] : {std::pair("fabric8", "ENDLESS_OVERLAP"),
                                    {"client-go", "TWO_LEADERS"},
                                    {"client-go-tight", "TWO_LEADERS"},
                                    {"client-go", "FOREIGN_RELEASE"}}) {
    SCOPED_TRACE(std::string(fleet) + " " + hunt);
    const SearchOptions options = Hunting(hunt, "network", 20'000);
    const SearchResult result =
        Search(ModelRunner(), Bundled(std::string("fleets/") + fleet), options);
    ASSERT_TRUE(result.finding);
    const Shrunk shrunk =
        ShrinkFinding(ModelRunner(), *result.finding, options.hunt.endless);
    EXPECT_LE(shrunk.scenario.faults.size(), 3);
    EXPECT_EQ(shrunk.scenario.candidates.size(), 2);
    const TestCase test_case =
        OrDie(ParseScenario(WriteScenario(shrunk.scenario, shrunk.expectation),
                            "out"))
            .expected.at(0);
    const Outcome outcome =
        Simulate(test_case.scenario, test_case.scenario.seed);
    EXPECT_TRUE(options.hunt.Catch(ModelRunner(), test_case.scenario,
                                   test_case.scenario.seed, outcome));
    EXPECT_TRUE(
        Mismatches(test_case.expectation, test_case.scenario, outcome).empty());
  }
}

TEST(Search, AnOverlapThatEndsIsNotEndless) {
  EXPECT_FALSE(Search(ModelRunner(), Bundled("fleets/fabric8", "fabric8@6.9.0"),
                      Hunting("ENDLESS_OVERLAP", "network", 3000))
                   .finding);
}

TEST(Search, DoesNotDependOnTheNumberOfJobs) {
  SearchOptions options = Hunting("FOREIGN_RELEASE", "", 20'000);
  const SearchResult two =
      Search(ModelRunner(), Bundled("fleets/client-go"), options);
  options.jobs = 1;
  const SearchResult one =
      Search(ModelRunner(), Bundled("fleets/client-go"), options);
  ASSERT_TRUE(one.finding && two.finding);
  EXPECT_EQ(one.finding->scenario.seed, two.finding->scenario.seed);
  EXPECT_EQ(one.runs, two.runs);
  EXPECT_EQ(one.coverage.world, two.coverage.world);
}

TEST(Search, ShardsCoverExactlyTheUnshardedRuns) {
  for (const auto search : {Search, SearchExhaustively}) {
    SearchOptions options = Hunting("", "", 1001);
    options.max_faults = search == Search ? 6 : 1;
    const Scenario fleet = Bundled("fleets/tenure-short");
    const SearchResult whole = search(ModelRunner(), fleet, options, nullptr);
    SearchResult parts;
    for (options.shard = {0, 3}; options.shard.index < 3;
         ++options.shard.index) {
      const SearchResult part = search(ModelRunner(), fleet, options, nullptr);
      parts.runs += part.runs;
      parts.coverage += part.coverage;
    }
    EXPECT_EQ(parts.runs, whole.runs);
    EXPECT_EQ(parts.coverage.core, whole.coverage.core);
  }
}

TEST(Search, ReachesEveryProbeAndDoesNotBreakTenure) {
  const SearchResult result =
      Search(ModelRunner(), Bundled("fleets/tenure"), Hunting("", "", 20'000));
  const SearchResult pausing = Search(
      ModelRunner(), Bundled("fleets/tenure-pause"), Hunting("", "", 20'000));
  EXPECT_FALSE(result.finding || pausing.finding);
  EXPECT_EQ(result.cut_short + pausing.cut_short, 0);
  for (size_t i = 0; i < kProbeNames.size(); ++i) {
    EXPECT_EQ(result.coverage.core[i] > 0, i < kProbesWithoutPausing)
        << kProbeNames[i];
    EXPECT_GT(pausing.coverage.core[i], 0) << kProbeNames[i];
  }
  for (size_t i = 0; i < kWorldProbeNames.size(); ++i) {
    EXPECT_GT(result.coverage.world[i], 0) << kWorldProbeNames[i];
  }
}

TEST(Search, ALongProgressTimeoutOrASlowClockIsNoFalseAlarm) {
  for (const std::string field :
       {R"(progress_timeout: "30s")", "max_clock_drift: 1"}) {
    const Scenario fleet =
        Inline(R"(duration: "5m" candidate { replicas: 2 )" + field + "}");
    EXPECT_FALSE(Search(ModelRunner(), fleet, Hunting("", "", 20'000)).finding)
        << field;
  }
}

TEST(Search, ShrinkingKeepsTheTimeoutThatAHangDependsOn) {
  const Scenario hang = Inline(
      R"(duration: "3m" checks { stuck_after: "20s" } candidate { progress_timeout: "30s" }
         fault { at: "20s" kill_work { silent: true } })");
  const Shrunk shrunk = ShrinkFinding(
      ModelRunner(), {ViolationKind::kStuckFollower, hang}, false);
  ASSERT_EQ(shrunk.scenario.faults.size(), 1);
  EXPECT_TRUE(shrunk.scenario.candidates[0].settings.progress_timeout);
}

// It leads whenever it is the first of its kind to start.
class SharesState : public Elector {
 public:
  SharesState(const ElectorContext& context,
              const ElectorSettings& /*settings*/)
      : sink_(context.sink) {}
  void Start(Now /*now*/) override {
    static std::atomic<int> started = 0;
    if (started++ > 0) sink_->StartWork({}, {});
  }
  void OnTimer(Now /*now*/) override {}
  void OnReply(Now /*now*/, const Reply& /*reply*/) override {}
  void Shutdown(Now /*now*/) override { sink_->Finish(); }

 private:
  Sink* sink_;
};

TEST(Search, ReportsAnElectorThatIsNotDeterministic) {
  RegisterElector<SharesState>("shares-state");
  const SearchResult result =
      Search(ModelRunner(),
             Inline(R"(duration: "2m" candidate { elector: "shares-state" })"),
             {.kinds = {FindFaultKind("edit_lease")}, .runs = 10});
  EXPECT_TRUE(result.diverged);
  EXPECT_FALSE(
      Search(ModelRunner(), Bundled("fleets/client-go"), Hunting("", "", 1000))
          .diverged);
}

TEST(VaryTimings, ReachesTheCornersAndKeepsToTheLimit) {
  const Scenario fleet = Bundled("fleets/tenure");
  std::set<std::string> reached;
  for (uint64_t seed = 1; seed <= 20'000; ++seed) {
    const Scenario varied = VaryTimings(fleet, seed);
    const Duration round_trip = 2 * varied.latency.High();
    const Candidate& candidate = varied.candidates[0];
    const SafeTimings timings = OrDie(TenureTimings(candidate.settings));
    ASSERT_LT(round_trip, RoundTripLimit(timings)) << seed;
    const auto note = [&](bool is, const char* corner) {
      if (is) reached.insert(corner);
    };
    note(timings.lease_duration < std::chrono::milliseconds(20), "tiny lease");
    note(timings.lease_duration > std::chrono::hours(12), "huge lease");
    note(timings.lease_duration.count() % 1'000'000'000 != 0, "fraction");
    note(timings.retry_period > timings.term * 99 / 100, "long period");
    note(timings.retry_period < timings.term / 200, "short period");
    note(round_trip > timings.term * 49 / 100, "slow round trip");
    note(!candidate.work.checks_term && timings.stop_time > timings.term,
         "slow stop");
    note(candidate.settings.max_clock_drift > 0.9, "drift");
  }
  EXPECT_EQ(reached.size(), 8);
}

TEST(VaryTimings, PassesOverOnlyTheOverlapThatAMisledNewcomerCauses) {
  const Hunt hunt{.within_assumptions = true};
  Scenario scenario = Bundled("assumptions/newcomers-meet-no-replaced-lease");
  EXPECT_TRUE(Hunt().Catch(ModelRunner(), scenario, 1, Simulate(scenario, 1)));
  EXPECT_FALSE(hunt.Catch(ModelRunner(), scenario, 1, Simulate(scenario, 1)));
  scenario.duration = std::chrono::minutes(3);
  scenario.faults.push_back(MakeFault(
      "fork_store", {.at = sim::Range::Exactly(std::chrono::seconds(90)),
                     .on_followers = true}));
  EXPECT_TRUE(hunt.Catch(ModelRunner(), scenario, 1, Simulate(scenario, 1)));
}

TEST(VaryTimings, WhatItFindsIsShrunkToAFileThatReplays) {
  SearchOptions options = Hunting("", "", 1000);
  options.vary_timings = true;
  const SearchResult result = Search(
      ModelRunner(), Bundled("fleets/tenure", "client-go@0.34"), options);
  ASSERT_TRUE(result.finding);
  const Shrunk shrunk = ShrinkFinding(ModelRunner(), *result.finding, false);
  const Scenario replayed =
      Inline(WriteScenario(shrunk.scenario, shrunk.expectation));
  EXPECT_TRUE(
      Simulate(replayed, replayed.seed).verdict.Has(result.finding->kind));
}

TEST(Search, StopsWhenToldTo) {
  const SearchResult result = Search(ModelRunner(), Bundled("fleets/tenure"),
                                     Hunting("", "", 1'000'000),
                                     [](uint64_t runs) { return runs < 100; });
  EXPECT_TRUE(result.stopped);
  EXPECT_LT(result.runs, 200);
}

TEST(Exhaustive, TriesEachPlacementOnceAndFindsWhatOneFaultCanDo) {
  SearchOptions options{.max_faults = 1, .jobs = 2};
  const Scenario fleet = Bundled("fleets/tenure-short");
  const SearchResult result = SearchExhaustively(ModelRunner(), fleet, options);
  EXPECT_FALSE(result.finding);
  EXPECT_EQ(result.runs,
            1 + DescribePlacements(ModelRunner(), fleet, options).first_faults);
  EXPECT_TRUE(SearchExhaustively(
                  ModelRunner(),
                  Bundled("fleets/tenure-short", "client-go@0.34"), options)
                  .finding);
}

TEST(MixedFleet, TenureNeverTakesALiveRecordNorOutstaysItsOwn) {
  for (const char* hunt : {"EARLY_TAKEOVER", "OVERSTAY", "FIELDS_LOST",
                           "STOP_NOTICE", "UNSAFE_RESUME"}) {
    for (const char* fleet : {"fleets/migration", "fleets/migration-pause"}) {
      EXPECT_FALSE(
          Search(ModelRunner(), Bundled(fleet), Hunting(hunt, "", 10'000))
              .finding)
          << hunt << " " << fleet;
    }
  }
}

TEST(MixedFleet, TheHuntForAnUnsafeResumeMeetsResumes) {
  const SearchResult result =
      Search(ModelRunner(), Bundled("fleets/migration-pause"),
             Hunting("UNSAFE_RESUME", "", 10'000));
  EXPECT_GT(result.coverage.core[static_cast<size_t>(Probe::kResumed)], 0);
}

TEST(MixedFleet, CrashesAndStopsBreakNothing) {
  EXPECT_FALSE(Search(ModelRunner(), Bundled("fleets/migration"),
                      Hunting("", "crash,stop", 20'000))
                   .finding);
}

}  // namespace
}  // namespace tenure::model
