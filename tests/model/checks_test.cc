// Each check, firing and just short of firing.

#include "model/checks/checks.h"

#include "gtest/gtest.h"
#include "model/checks/expectation.h"
#include "model/measure/failover.h"
#include "tests/support/play.h"

namespace tenure::model {
namespace {

using std::chrono::seconds;
constexpr Duration kTick(1);

sim::Time At(int second) { return sim::Time(seconds(second)); }

class Checking : public ::testing::Test {
 public:
  int Count(ViolationKind kind) const {
    const Verdict verdict = Check(scenario, history);
    return std::count_if(verdict.violations.begin(), verdict.violations.end(),
                         [kind](const Violation& v) { return v.kind == kind; });
  }

  // The bound is 15 s + 5 x 2 s.
  Scenario scenario = Inline(
      R"(duration: "100s" network { latency: "0s" } checks { promises: true }
                                candidate { name: "c" replicas: 3 })");
  History history{.end = At(100)};
};

TEST_F(Checking, TwoLeadersNeedsASharedInstant) {
  history.acting = {{0, At(0), At(50)}, {1, At(50), At(100)}};
  EXPECT_EQ(Count(ViolationKind::kTwoLeaders), 0);
  history.acting[0].to += kTick;
  EXPECT_EQ(Count(ViolationKind::kTwoLeaders), 1);
  EXPECT_EQ(Check(scenario, history).max_overlap, kTick);
  EXPECT_FALSE(Check(scenario, history).violations[0].ongoing);
}

TEST_F(Checking, AnOverlapHandedOnIsOneOverlap) {
  history.acting = {
      {0, At(0), At(100)}, {1, At(10), At(60)}, {2, At(60), At(100)}};
  const Verdict verdict = Check(scenario, history);
  EXPECT_EQ(verdict.max_overlap, seconds(90));
  EXPECT_TRUE(verdict.violations.at(0).ongoing);
}

TEST_F(Checking, StuckNeedsMoreThanTheBound) {
  history.available = {{1, At(0), At(100)}};
  history.acting = {{0, At(0), At(50)}, {1, At(75), At(100)}};
  EXPECT_EQ(Count(ViolationKind::kStuckFollower), 0);
  history.acting[1].from += kTick;
  EXPECT_EQ(Count(ViolationKind::kStuckFollower), 1);
  history.longest_record_seconds = 16;
  EXPECT_EQ(Count(ViolationKind::kStuckFollower), 0);
}

TEST_F(Checking, StuckNeedsOneCandidateThatIsAbleThroughout) {
  history.acting = {{0, At(0), At(50)}};
  history.available = {{1, At(0), At(75)}, {2, At(75), At(100)}};
  EXPECT_EQ(Count(ViolationKind::kStuckFollower), 0);
  history.available[1].from -= kTick;
  EXPECT_EQ(Count(ViolationKind::kStuckFollower), 1);
}

TEST_F(Checking, ADisruptionStartsTheCountAgain) {
  history.acting = {{0, At(0), At(50)}};
  history.available = {{1, At(0), At(100)}};
  history.disruptions = {At(75)};
  EXPECT_EQ(Count(ViolationKind::kStuckFollower), 0);
  history.disruptions = {At(75) - kTick};
  EXPECT_EQ(Count(ViolationKind::kStuckFollower), 1);
}

TEST_F(Checking, StaleWriteNeedsTheOlderTermToComeSecond) {
  history.resource_writes = {{0, At(30), At(0)}, {1, At(31), At(20)}};
  EXPECT_EQ(Count(ViolationKind::kStaleWrite), 0);
  history.resource_writes.push_back({0, At(32), At(0)});
  EXPECT_EQ(Count(ViolationKind::kStaleWrite), 1);
}

TEST_F(Checking, ForeignReleaseNeedsAnothersName) {
  history.lease_writes = {{.before = {.spec = {.holder = {Identity{1}}}},
                           .before_named_writer = true}};
  EXPECT_EQ(Count(ViolationKind::kForeignRelease), 0);
  history.lease_writes[0].before_named_writer = false;
  EXPECT_EQ(Count(ViolationKind::kForeignRelease), 1);
}

TEST_F(Checking, EarlyTakeoverNeedsALiveRecord) {
  history.lease_writes = {
      {.at = At(25),
       .before = {.spec = {.holder = {Identity{1}}, .duration_seconds = 15}},
       .after = {.spec = {.holder = {Identity{2}}}},
       .before_since = At(10)}};
  EXPECT_EQ(Count(ViolationKind::kEarlyTakeover), 0);
  EXPECT_EQ(Count(ViolationKind::kFieldsLost), 0);
  history.lease_writes[0].at -= kTick;
  history.lease_writes[0].before.foreign = ForeignFields{1};
  EXPECT_EQ(Count(ViolationKind::kEarlyTakeover), 1);
  EXPECT_EQ(Count(ViolationKind::kFieldsLost), 1);
}

TEST_F(Checking, TokensMustRiseAndNoticesComeOnce) {
  history.grants = {{0, At(0), Version{5}, 1}, {1, At(9), Version{6}, 1}};
  EXPECT_TRUE(Check(scenario, history).violations.empty());
  history.grants[1] = {1, At(9), Version{5}, 2};
  EXPECT_EQ(Count(ViolationKind::kTokenOrder), 1);
  EXPECT_EQ(Count(ViolationKind::kStopNotice), 1);
  scenario.checks.promises = false;
  EXPECT_TRUE(Check(scenario, history).violations.empty());
}

TEST(Overstay, NeedsWorkThatOutlastsTheWrittenDuration) {
  const auto overstays = [](const std::string& stop_time) {
    return Simulate(
               Inline(
                   R"(duration: "1m" network { latency: "0s" } checks { promises: true }
        fault { at: "30s" partition {} }
        candidate { stop_allowance: "0s" work { checks_term: false stop_time: ")" +
                   stop_time + "\" } }"),
               1)
        .verdict.Has(ViolationKind::kOverstay);
  };
  EXPECT_FALSE(overstays("5s"));
  EXPECT_TRUE(overstays("5.001s"));
}

// The takeover commits, but its author never hears: nobody could do better.
TEST(Stuck, AHolderThatIsCutOffIsExcusedOnceAndOnlyOnce) {
  const std::string fleet =
      R"(duration: "3m" defaults { elector: "client-go@0.36" } candidate { name: "a" }
      candidate { name: "b" start: "1s" retry_period: "100ms" request_timeout: "1s" }
      candidate { name: "c" start: "1s" }
      fault { at: "30s" on: "a" crash {} }
      fault { at: "30s" for: "14.9s" on: "c" only: WRITE refuse {} optional: true })";
  const Outcome once = Simulate(
      Inline(
          fleet +
          R"(fault { after { event: ACQUIRED by: "b" } on: "b" partition {} })"),
      1);
  EXPECT_GT(once.verdict.max_leaderless, seconds(26));
  EXPECT_FALSE(once.verdict.Has(ViolationKind::kStuckFollower));
  const Outcome always = Simulate(
      Inline(fleet +
             R"(fault { at: "30s" on: "b" only: WRITE drop_reply {} })"),
      1);
  EXPECT_TRUE(always.verdict.Has(ViolationKind::kStuckFollower));
}

TEST(Stuck, CreatingTheLeaseEarnsNoSecondExcuse) {
  const History history =
      Simulate(
          Inline(
              R"(duration: "1m" candidate { elector: "client-go@0.36" request_timeout: "1s" }
         fault { at: "0s" only: WRITE drop_reply {} })"),
          1)
          .history;
  EXPECT_EQ(history.disruptions.size(), 1);
}

TEST(Stuck, AFaultThatChangesNothingDoesNotStartTheCountAgain) {
  for (const std::string again :
       {"kill_work { silent: true }", R"(edit_lease { duration: "15s" })"}) {
    const Scenario scenario = Inline(
        R"(duration: "2m" candidate {} fault { at: "40s" kill_work { silent: true } }
           fault { at: "41s" every: "10s" optional: true )" +
        again + "}");
    EXPECT_TRUE(
        Simulate(scenario, 1).verdict.Has(ViolationKind::kStuckFollower))
        << again;
  }
}

TEST_F(Checking, TheBoundAllowsForAHangAndASlowClockOnlyAsFarAsConfigured) {
  EXPECT_EQ(StuckBound(scenario, history), seconds(25));
  history.hang_noticed_after = seconds(15);
  EXPECT_EQ(StuckBound(scenario, history), seconds(40));
  history.slowest_clock_ppm = kTrueRatePpm / 2;
  EXPECT_NEAR(sim::Seconds(StuckBound(scenario, history)), 42, 1e-3);
}

TEST_F(Checking, TimeCutOffIsUnserved) {
  history.terms = history.acting = {{0, At(20), At(60)}, {1, At(62), At(100)}};
  history.serving = {{1, At(62), At(96)}, {0, At(20), At(46)}};
  const Verdict verdict = Check(scenario, history);
  EXPECT_EQ(verdict.max_leaderless, seconds(2));
  EXPECT_EQ(verdict.max_unserved, seconds(16));
  EXPECT_DOUBLE_EQ(verdict.availability, 0.75);
}

TEST_F(Checking, DeletingAnothersRecordIsAForeignReleaseWhileItIsLive) {
  const Lease lease{.spec = {.holder = {Identity{1}}, .duration_seconds = 15}};
  history.lease_writes = {{.at = At(25),
                           .before = lease,
                           .after = lease,
                           .before_since = At(10),
                           .deleted = true}};
  EXPECT_EQ(Count(ViolationKind::kForeignRelease), 0);
  history.lease_writes[0].at -= kTick;
  EXPECT_EQ(Count(ViolationKind::kForeignRelease), 1);
  EXPECT_EQ(Count(ViolationKind::kEarlyTakeover), 0);
}

TEST_F(Checking, ALossIsUnforcedOnlyBeforeTheFirstFault) {
  history.losses = {{0, At(40), At(45)}};
  EXPECT_EQ(Count(ViolationKind::kUnforcedLoss), 0);
  scenario.checks.keeps_term = true;
  history.first_fault = At(40) + kTick;
  EXPECT_EQ(Count(ViolationKind::kUnforcedLoss), 1);
  history.first_fault = At(40);
  EXPECT_EQ(Count(ViolationKind::kUnforcedLoss), 0);
}

TEST_F(Checking, AnExpectationFailsBothWays) {
  history.terms = history.acting = {{0, At(0), At(60)}, {1, At(50), At(100)}};
  const Verdict verdict = Check(scenario, history);
  const auto misses = [&](const Expectation& expectation) {
    return Mismatches(expectation, scenario, history, verdict, {}).size();
  };
  const std::vector two = {ViolationKind::kTwoLeaders};
  EXPECT_EQ(misses({.violations = two,
                    .ongoing = false,
                    .max_overlap = sim::Range::Exactly(seconds(10))}),
            0);
  EXPECT_EQ(misses({}), 1);
  EXPECT_EQ(misses({.violations = {ViolationKind::kTwoLeaders,
                                   ViolationKind::kStaleWrite}}),
            1);
  EXPECT_EQ(misses({.violations = two,
                    .ongoing = true,
                    .max_overlap = sim::Range{},
                    .losses = CountRange{1, 2}}),
            3);
}

TEST_F(Checking, ALossIsNeededOnlyIfARivalCouldDoBetter) {
  history.losses = {{0, At(40), At(45)}};
  history.available = {{1, At(0), At(100)}};
  EXPECT_EQ(NeedlessLosses(history), 0);
  history.available.push_back({0, At(44), At(100)});
  EXPECT_EQ(NeedlessLosses(history), 1);
  history.available.clear();
  EXPECT_EQ(NeedlessLosses(history), 1);
}

}  // namespace
}  // namespace tenure::model
