// The search must catch every mutant of the core. Prints how it caught each,
// and after how many seeds.

#include "gtest/gtest.h"
#include "model/explore/failover.h"
#include "model/explore/search.h"
#include "tests/mutants/registration.h"
#include "tests/support/scenarios.h"

namespace tenure::model {
namespace {

constexpr char kSlowMutant[] = "mutant-p08_silent_watch_trusted";

Scenario FleetOf(const std::string& elector) {
  // Promise 12 is about pausing.
  Scenario fleet =
      Bundled(elector.find("12_") == std::string::npos ? "fleets/tenure"
                                                       : "fleets/tenure-pause");
  for (Candidate& candidate : fleet.candidates) {
    candidate.elector = elector;
    EXPECT_TRUE(PrepareCandidate(candidate).ok());
  }
  return fleet;
}

TEST(Mutants, EachIsCaughtWithinAHundredThousandSeeds) {
  constexpr int kSearches = 5;
  int mutants = 0;
  for (const ElectorKind& kind : ElectorKinds()) {
    const bool vary = kind.name.starts_with(std::string(kMutantPrefix) + "v");
    if (!vary && !kind.name.starts_with(std::string(kMutantPrefix) + "p")) {
      continue;
    }
    // It only makes failover slow, within the bound; the next test catches it.
    if (kind.name == kSlowMutant) continue;
    ++mutants;
    std::vector<std::pair<uint64_t, const char*>> caught;
    for (uint64_t search = 0; search < kSearches; ++search) {
      const SearchResult result = Search(ModelRunner(), FleetOf(kind.name),
                                         {.vary_timings = vary,
                                          .first_seed = 1 + search * 1'000'000,
                                          .runs = 100'000,
                                          .jobs = 2});
      EXPECT_TRUE(result.finding) << kind.name;
      if (!result.finding) break;
      caught.emplace_back(result.runs, Name(result.finding->kind));
    }
    if (caught.size() < kSearches) continue;
    std::sort(caught.begin(), caught.end(),
              [](const auto& a, const auto& b) { return a.first < b.first; });
    std::cout << "| " << kind.name.substr(sizeof(kMutantPrefix) - 1) << " | "
              << caught[kSearches / 2].second << " | "
              << caught[kSearches / 2].first << " |\n";
  }
  EXPECT_GE(mutants, 31);
}

TEST(Mutants, TrustingASilentWatchMissesTheFailoverTarget) {
  const auto slowest = [](const char* elector) {
    return OrDie(MeasureFailover(ModelRunner(),
                                 Bundled("benchmarks/dead-connection", elector),
                                 1, 200, 1))
        .since_last_renewal.max();
  };
  EXPECT_GT(slowest(kSlowMutant), std::chrono::seconds(21));
  EXPECT_LE(slowest("mutant-unchanged"), std::chrono::seconds(21));
}

TEST(Mutants, TheUnchangedCopyIsTheRealCore) {
  for (const bool vary : {false, true}) {
    const SearchOptions options{.vary_timings = vary, .runs = 2000, .jobs = 2};
    const SearchResult copy =
        Search(ModelRunner(), FleetOf("mutant-unchanged"), options);
    EXPECT_FALSE(copy.finding);
    EXPECT_EQ(copy.coverage.core,
              Search(ModelRunner(), FleetOf("tenure"), options).coverage.core);
  }
}

}  // namespace
}  // namespace tenure::model
