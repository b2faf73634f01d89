// What Tenure's elector achieves in virtual time, and what `tune` says.

#include "gtest/gtest.h"
#include "model/explore/failover.h"
#include "model/explore/outage_tolerance.h"
#include "model/explore/tuning.h"
#include "tests/support/scenarios.h"

namespace tenure::model {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;

FailoverReport TenThousand(const std::string& workload,
                           const std::string& elector = "tenure") {
  const FailoverReport report = OrDie(MeasureFailover(
      ModelRunner(), Bundled("benchmarks/" + workload, elector), 1, 10'000, 2));
  EXPECT_EQ(report.runs_with_overlap + report.runs_without_successor, 0);
  return report;
}

Deployment Using(const std::string& elector, int lease = 15, int deadline = 10,
                 int period = 2, bool release = false) {
  return {.runner = &ModelRunner(),
          .candidate = {.elector = elector,
                        .settings = {seconds(lease),
                                     seconds(deadline),
                                     seconds(period),
                                     {},
                                     release}},
          .runs = 500};
}

TEST(Tenure, FailsOverWithinItsTargets) {
  EXPECT_LE(TenThousand("crash").since_last_renewal.max(),
            milliseconds(15'050));
  EXPECT_LE(TenThousand("graceful-stop").failover.max(), milliseconds(50));
  EXPECT_LE(TenThousand("dead-connection").since_last_renewal.max(),
            seconds(21));
}

TEST(Tenure, SendsNoMoreRequestsThanClientGo) {
  EXPECT_LE(TenThousand("crash").requests_per_minute,
            TenThousand("crash", "client-go@0.36").requests_per_minute);
}

TEST(Tenure, RidesOutAnOutageWithinOneRetryPeriodOfClientGo) {
  for (const char* kind : {"refuse", "reject", "partition", "hold"}) {
    const Duration theirs =
        OrDie(OutageTolerance(Using("client-go@0.36"), kind));
    EXPECT_GE(theirs, milliseconds(7900));
    EXPECT_GE(OrDie(OutageTolerance(Using("tenure"), kind)),
              theirs - seconds(2))
        << kind;
  }
}

TEST(Bench, CountsRunsWithNoSuccessorAndIgnoresTheNumberOfJobs) {
  const Scenario lone = Inline(
      R"(duration: "50s" candidate { restart { after: "0s..10s" } } fault { at: "30s" crash {} })");
  const FailoverReport one =
      OrDie(MeasureFailover(ModelRunner(), lone, 1, 1000, 1));
  EXPECT_NEAR(one.runs_without_successor, 500, 60);
  EXPECT_EQ(one.failover.size() + one.runs_without_successor, 1000);
  EXPECT_EQ(
      OrDie(MeasureFailover(ModelRunner(), lone, 1, 1000, 3)).failover.Mean(),
      one.failover.Mean());
}

TEST(Tune, OpenShiftsTimingsLeaveFourSecondsOrTwoLeaders) {
  const Assessment off = OrDie(Assess(Using("client-go@0.34", 137, 107, 26)));
  EXPECT_NEAR(sim::Seconds(*off.margin), 4, 0.05);
  EXPECT_TRUE(off.safe());
  for (const Deployment& deployment :
       {Using("client-go@0.34", 137, 107, 26, true),
        Using("client-go@0.34", 270, 240, 60),
        Using("client-go@0.34", 270, 240, 60, true)}) {
    const Assessment found = OrDie(Assess(deployment));
    ASSERT_TRUE(found.overlaps.run);
    EXPECT_TRUE(Simulate(*found.overlaps.run, found.overlaps.run->seed)
                    .verdict.Has(ViolationKind::kTwoLeaders));
  }
}

TEST(Tune, AllowsForRenewalsThatClientGoCannotTellApart) {
  Deployment deployment = Using("client-go@0.34", 5);
  deployment.candidate.settings.renew_deadline = milliseconds(4200);
  deployment.candidate.settings.retry_period = milliseconds(250);
  const Assessment found = OrDie(Assess(deployment));
  EXPECT_LT(*found.margin, Duration(0));
  EXPECT_TRUE(found.overlaps.run);
}

TEST(Tune, AdviceHoldsInAnIndependentScenario) {
  for (const char* elector : {"tenure", "client-go@0.34"}) {
    const Recommendation advice =
        *OrDie(Recommend(Using(elector), {seconds(30), seconds(60)}));
    ASSERT_TRUE(advice.meets_demands);
    Scenario scenario =
        Inline(R"(duration: "8m" candidate { name: "c" replicas: 3 }
        fault { at: "100s..130s" for: "30s" refuse {} } fault { at: "200s..230s" for: "30s" partition {} }
        fault { at: "300s..330s" on: "leader" crash {} })",
               elector);
    for (Candidate& candidate : scenario.candidates) {
      candidate.settings = advice.settings;
      ASSERT_TRUE(PrepareCandidate(candidate).ok());
    }
    for (uint64_t seed = 1; seed <= 200; ++seed) {
      const Outcome outcome = Simulate(scenario, seed);
      ASSERT_TRUE(outcome.history.losses.empty()) << elector << " " << seed;
      ASSERT_LE(outcome.verdict.max_leaderless, seconds(60));
    }
  }
}

TEST(Tune, SaysWhenNothingCanMeetTheDemands) {
  EXPECT_FALSE(OrDie(Recommend(Using("tenure"), {seconds(30), seconds(20)}))
                   ->meets_demands);
  EXPECT_FALSE(
      OrDie(Recommend(Using("fabric8@6.7.2", 15, 10, 2, true), {seconds(10)})));
}

}  // namespace
}  // namespace tenure::model
