#include "model/search/search.h"

#include "gtest/gtest.h"
#include "model/format/scenario_writer.h"
#include "model/search/shrinker.h"
#include "tests/support/play.h"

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
        Search(Bundled(std::string("fleets/") + fleet), options);
    ASSERT_TRUE(result.finding);
    const Shrunk shrunk = ShrinkFinding(*result.finding, options.hunt.endless);
    EXPECT_LE(shrunk.scenario.faults.size(), 3);
    EXPECT_EQ(shrunk.scenario.candidates.size(), 2);
    const Play play =
        OrDie(ParseScenario(WriteScenario(shrunk.scenario, shrunk.expectation),
                            "out"))
            .expected.at(0);
    const Outcome outcome = Simulate(play.scenario, play.scenario.seed);
    EXPECT_TRUE(options.hunt.Catch(play.scenario, play.scenario.seed, outcome));
    EXPECT_TRUE(Mismatches(play.expectation, play.scenario, outcome.history,
                           outcome.verdict, outcome.unstruck)
                    .empty());
  }
}

TEST(Search, AnOverlapThatEndsIsNotEndless) {
  EXPECT_FALSE(Search(Bundled("fleets/fabric8", "fabric8@6.9.0"),
                      Hunting("ENDLESS_OVERLAP", "network", 3000))
                   .finding);
}

TEST(Search, DoesNotDependOnTheNumberOfJobs) {
  SearchOptions options = Hunting("FOREIGN_RELEASE", "", 20'000);
  const SearchResult two = Search(Bundled("fleets/client-go"), options);
  options.jobs = 1;
  const SearchResult one = Search(Bundled("fleets/client-go"), options);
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
    const SearchResult whole = search(fleet, options, nullptr);
    SearchResult parts;
    for (options.shard = {0, 3}; options.shard.index < 3;
         ++options.shard.index) {
      const SearchResult part = search(fleet, options, nullptr);
      parts.runs += part.runs;
      parts.coverage += part.coverage;
    }
    EXPECT_EQ(parts.runs, whole.runs);
    EXPECT_EQ(parts.coverage.core, whole.coverage.core);
  }
}

TEST(Search, ReachesEveryProbeAndDoesNotBreakTenure) {
  const SearchResult result =
      Search(Bundled("fleets/tenure"), Hunting("", "", 20'000));
  EXPECT_FALSE(result.finding);
  EXPECT_EQ(result.cut_short, 0);
  for (size_t i = 0; i < kProbeNames.size(); ++i) {
    EXPECT_GT(result.coverage.core[i], 0) << kProbeNames[i];
  }
  for (size_t i = 0; i < kWorldProbeNames.size(); ++i) {
    EXPECT_GT(result.coverage.world[i], 0) << kWorldProbeNames[i];
  }
}

TEST(Search, StopsWhenToldTo) {
  const SearchResult result =
      Search(Bundled("fleets/tenure"), Hunting("", "", 1'000'000),
             [](uint64_t runs) { return runs < 100; });
  EXPECT_TRUE(result.stopped);
  EXPECT_LT(result.runs, 200);
}

TEST(Exhaustive, TriesEachPlacementOnceAndFindsWhatOneFaultCanDo) {
  SearchOptions options{.max_faults = 1, .jobs = 2};
  const Scenario fleet = Bundled("fleets/tenure-short");
  const SearchResult result = SearchExhaustively(fleet, options);
  EXPECT_FALSE(result.finding);
  EXPECT_EQ(result.runs, 1 + DescribePlacements(fleet, options).first_faults);
  EXPECT_TRUE(SearchExhaustively(
                  Bundled("fleets/tenure-short", "client-go@0.34"), options)
                  .finding);
}

TEST(MixedFleet, TenureNeverTakesALiveRecordNorOutstaysItsOwn) {
  for (const char* hunt :
       {"EARLY_TAKEOVER", "OVERSTAY", "FIELDS_LOST", "STOP_NOTICE"}) {
    EXPECT_FALSE(
        Search(Bundled("fleets/migration"), Hunting(hunt, "", 10'000)).finding)
        << hunt;
  }
}

TEST(MixedFleet, CrashesAndStopsBreakNothing) {
  EXPECT_FALSE(
      Search(Bundled("fleets/migration"), Hunting("", "crash,stop", 20'000))
          .finding);
}

}  // namespace
}  // namespace tenure::model
