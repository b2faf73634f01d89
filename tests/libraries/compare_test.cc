// The comparison must pass a true model and fail a wrong one. A model on a seed
// of its own stands for the library here.

#include <algorithm>
#include <functional>
#include <set>
#include <sstream>
#include <string>

#include "gtest/gtest.h"
#include "model/electors/registry.h"
#include "model/faults/fault_kind.h"
#include "model/runner/simulation.h"
#include "tests/libraries/compare_agreement.h"
#include "tests/libraries/compare_schedule.h"

namespace tenure::model {
namespace {

constexpr char kLibrary[] = "client-go@0.38";
constexpr int kSchedules = 300;
constexpr uint64_t kLibrarySeed = 1'000'000;

Agreement Compare(uint64_t seeds, const std::function<void(Scenario&)>& spoil) {
  Agreement agreement(seeds);
  for (int number = 1; number <= kSchedules; ++number) {
    Scenario scenario = DrawSchedule(kLibrary, "", number).value().scenario;
    const Observation library =
        Observe(ModelRunner(), scenario, kLibrarySeed + number).value();
    spoil(scenario);
    EXPECT_TRUE(agreement.Add(scenario, library).ok());
  }
  return agreement;
}

bool RanksPass(const Agreement& agreement) {
  return std::ranges::all_of(agreement.RankTests(), &RankTest::passes);
}

TEST(Compare, PassesATrueModel) {
  const Agreement agreement = Compare(5000, [](Scenario&) {});
  EXPECT_GE(agreement.agreed(), 0.99 * kSchedules);
  EXPECT_EQ(agreement.RankTests().size(), 4);
  EXPECT_TRUE(RanksPass(agreement));
}

TEST(Compare, FailsTheModelOfAnotherVersion) {
  const Agreement agreement = Compare(300, [](Scenario& scenario) {
    scenario = WithElector(scenario, "client-go@0.28").value();
  });
  EXPECT_LT(agreement.agreed(), 0.9 * kSchedules);
  EXPECT_FALSE(RanksPass(agreement));
}

// On each seed this model has a retry period of its own, around the true one.
TEST(Compare, FailsAModelThatIsMerelyWide) {
  const Agreement agreement = Compare(50, [](Scenario& scenario) {
    for (Candidate& candidate : scenario.candidates) {
      candidate.factory =
          [settings = candidate.settings](const ElectorContext& context) {
            ElectorSettings wide = settings;
            wide.retry_period = settings.retry_period *
                                static_cast<int>(50 + context.seed % 101) / 100;
            return PrepareElector(kLibrary, wide).value()(context);
          };
    }
  });
  EXPECT_FALSE(RanksPass(agreement));
}

TEST(Compare, DrawsEveryKindOfFaultWithNoChanceInIt) {
  std::set<const FaultKind*> kinds;
  for (int number = 1; number <= kSchedules; ++number) {
    const Schedule schedule = DrawSchedule(kLibrary, "", number).value();
    EXPECT_EQ(schedule.text.find(".."), std::string::npos) << schedule.text;
    for (const Fault& fault : schedule.scenario.faults) {
      kinds.insert(fault.kind);
    }
  }
  for (const FaultKind& kind : ComparedKinds()) {
    EXPECT_EQ(kinds.contains(&kind), kind.needs_model == nullptr) << kind.name;
  }
}

TEST(Compare, ReadsBackWhatItRecords) {
  const Observation written{3, 4, 5, 6, 7, 1.25, 17.5, 120};
  std::stringstream file;
  Observation read;
  file << written;
  ASSERT_TRUE(file >> read);
  EXPECT_EQ(Describe(read), Describe(written));
}

}  // namespace
}  // namespace tenure::model
