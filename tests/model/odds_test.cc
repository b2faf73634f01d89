// What holds over many seeds, and over a year.

#include <array>
#include <cmath>
#include <map>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "model/explore/survey.h"
#include "model/explore/yearly.h"
#include "tests/support/scenarios.h"

namespace tenure::model {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;

// The rates are high enough that faults often coincide, and low enough that
// most of the time is cut out.
TEST(Yearly, AgreesWithPlayingWholeDays) {
  const Scenario day = Inline(R"(duration: "24h"
      candidate { replicas: 2 elector: "client-go@0.34" release: true restart { after: "5s" } }
      fault { rate: "2/hour" for: "5s..40s" on: "leader" partition {} }
      fault { rate: "1/hour" for: "20s" refuse {} }
      fault { rate: "1/hour" on: "candidate-1-1" crash {} })");
  const YearlyReport year = OrDie(MeasureYear(ModelRunner(), day, 1, {}, 2));
  EXPECT_LT(year.played_share, 0.2);
  EXPECT_EQ(year.runs_unrecovered, 0);

  constexpr int kDays = 100;
  std::array<std::vector<double>, 3> samples;
  for (int seed = 1; seed <= kDays; ++seed) {
    const Outcome outcome = Simulate(day, seed);
    samples[0].push_back(std::ranges::count(outcome.verdict.violations,
                                            ViolationKind::kTwoLeaders,
                                            &Violation::kind));
    samples[1].push_back(outcome.history.restarts);
    samples[2].push_back((1 - outcome.verdict.availability) * 86400);
  }
  const std::array estimates = {year.overlaps, year.restarts,
                                year.downtime_seconds};
  for (size_t i = 0; i < samples.size(); ++i) {
    double mean = 0;
    double variance = 0;
    for (const double value : samples[i]) mean += value / kDays;
    for (const double value : samples[i]) {
      variance += std::pow(value - mean, 2) / (kDays - 1);
    }
    // Three standard errors of the difference, which must be tight enough to
    // mean something.
    const double allowed =
        3 * std::hypot(365 * std::sqrt(variance / kDays),
                       (estimates[i].high - estimates[i].low) / 4);
    EXPECT_NEAR(estimates[i].mean, 365 * mean, allowed) << i;
    EXPECT_LT(allowed, 0.1 * estimates[i].mean) << i;
    std::cout << "a year, with cuts and without: " << estimates[i].mean << " "
              << 365 * mean << "\n";
  }
}

TEST(Yearly, AFleetThatNeverRecoversIsDownForTheRestOfTheYear) {
  const YearlyReport year = OrDie(MeasureYear(
      ModelRunner(),
      Inline(
          R"(duration: "1m" candidate {} fault { rate: "2/year" crash {} })"),
      1, 400, 2));
  // The first crash comes after (1 - e^-2) / 2 of a year, on average.
  EXPECT_NEAR(year.downtime_seconds.mean / sim::Seconds(kYear), 0.568, 0.05);
  EXPECT_GT(year.runs_unrecovered, 300);
  EXPECT_EQ(year.overlaps.mean, 0);
  EXPECT_GT(year.overlaps.high, 0);
}

TEST(Yearly, RoundsOfOneFaultCanCoincide) {
  const YearlyReport year = OrDie(MeasureYear(
      ModelRunner(),
      Inline(R"(duration: "1m" candidate { replicas: 2 release: false }
      fault { rate: "2/hour" for: "10m" pick: 1 partition {} })"),
      1, 30, 2));
  // Each replica is cut off for 1 - e^(-1/6) of the time, and both for its
  // square.
  EXPECT_GT(year.downtime_seconds.mean / sim::Seconds(kYear), 0.0235);
  EXPECT_LT(year.downtime_seconds.mean / sim::Seconds(kYear), 0.035);
}

TEST(Yearly, ReportsAStuckUpdateAndAFaultThatNeverStrikes) {
  const YearlyReport year = OrDie(MeasureYear(
      ModelRunner(),
      Inline(R"(duration: "1m" candidate { pod { ready_when_leading: true } }
      fault { rate: "6/year" rolling_update {} }
      fault { rate: "6/year" for: "1s" on: "old_leader" partition {} })"),
      1, 30, 2));
  EXPECT_GT(year.runs_unrecovered, 25);
  EXPECT_THAT(year.lines_of_idle_faults, ElementsAre(3));
}

TEST(Survey, PartsFailuresByWhatTheyNeedWhateverTheJobs) {
  const Scenario fleet = Bundled("fleets/client-go");
  const auto modes = [&](int jobs) {
    const Survey survey =
        SurveyFleet(ModelRunner(), fleet, {.runs = 3000, .jobs = jobs},
                    /*find_modes=*/true);
    std::map<std::pair<ViolationKind, std::vector<std::string>>, uint64_t>
        found;
    auto unexplained = survey.with_kind;
    for (const auto& [example, seeds] : survey.modes) {
      EXPECT_TRUE(Simulate(example.scenario, example.scenario.seed)
                      .verdict.Has(example.kind));
      found[{example.kind, FaultKindsOf(example.scenario)}] = seeds;
      unexplained[static_cast<size_t>(example.kind)] -= seeds;
    }
    EXPECT_THAT(unexplained, ::testing::Each(0));
    return found;
  };
  const auto found = modes(1);
  EXPECT_EQ(found, modes(2));
  for (const auto& [kind, fault] :
       {std::pair(ViolationKind::kTwoLeaders, "partition"),
        {ViolationKind::kTwoLeaders, "delete_lease"},
        {ViolationKind::kForeignRelease, "hold"}}) {
    EXPECT_THAT(
        found,
        Contains(::testing::Key(::testing::Pair(kind, ElementsAre(fault)))));
  }
}

}  // namespace
}  // namespace tenure::model
