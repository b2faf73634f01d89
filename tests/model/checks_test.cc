// Each check, firing and just short of firing.

#include <algorithm>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "model/checks/judge.h"
#include "model/checks/stuck_follower.h"
#include "model/explore/failover.h"
#include "model/explore/schedule.h"
#include "tests/support/scenarios.h"

namespace tenure::model {
namespace {

using enum EventKind;
using std::chrono::seconds;

constexpr Duration kTick(1);
constexpr Holder kFirst{Identity{1}};
constexpr Holder kSecond{Identity{2}};

sim::Time At(int second) { return sim::Time(seconds(second)); }

Outcome JudgeEvents(const Scenario& scenario,
                    const std::vector<Event>& events) {
  EventStream stream;
  Judge judge(scenario, stream);
  for (const Event& event : events) stream.Emit(event);
  Outcome outcome;
  std::tie(outcome.history, outcome.verdict) =
      std::move(judge).Finish(sim::Time(scenario.duration));
  return outcome;
}

// The events may be given in any order of time.
class Checking : public ::testing::Test {
 public:
  Event& Add(sim::Time at, Event event) {
    event.at = at;
    return events.emplace_back(event);
  }

  void Acts(int candidate, sim::Time from, sim::Time to) {
    const int work = static_cast<int>(events.size());
    Add(from, {kWorkStarted, candidate, work});
    Add(to, {kWorkEnded, candidate, work});
  }

  void Runs(int candidate, sim::Time from, sim::Time to) {
    Add(from, {kStarted, candidate, 1});
    Add(to, {kExited, candidate});
  }

  // The first holder writes at 10 s, and the second candidate at `at`.
  Event& Overwrites(sim::Time at, Holder holder) {
    const Lease record{.spec = {.holder = kFirst, .duration_seconds = 15}};
    events.clear();
    Add(At(10), {.kind = kLeaseChanged,
                 .candidate = 0,
                 .lease = record,
                 .detail = LeaseWrite{.author = kFirst, .created = true}});
    return Add(at, {.kind = kLeaseChanged,
                    .candidate = 1,
                    .lease = {.spec = {.holder = holder}},
                    .detail = LeaseWrite{.before = record, .author = kSecond}});
  }

  Outcome Judged() const {
    std::vector<Event> sorted = events;
    std::ranges::stable_sort(sorted, {}, &Event::at);
    return JudgeEvents(scenario, sorted);
  }

  int Count(ViolationKind kind) const {
    return std::ranges::count(Judged().verdict.violations, kind,
                              &Violation::kind);
  }

  // The bound is 15 s + 5 x 2 s.
  Scenario scenario = Inline(
      R"(duration: "100s" network { latency: "0s" } checks { promises: true }
                                candidate { name: "c" replicas: 3 })");
  std::vector<Event> events;
};

TEST(Judge, NeedsNothingButTheEvents) {
  int violations = 0;
  for (const char* fleet :
       {"fleets/client-go", "fleets/fabric8", "fleets/migration"}) {
    ScheduleDrawer drawer(Bundled(fleet), {});
    for (uint64_t seed = 1; seed <= 100; ++seed) {
      const Scenario& scenario = drawer.Draw(seed);
      const Replay run(scenario, seed);
      const auto summary = [](const Verdict& verdict) {
        std::vector<std::tuple<ViolationKind, sim::Time, sim::Time, int>> all;
        all.reserve(verdict.violations.size());
        for (const Violation& v : verdict.violations) {
          all.emplace_back(v.kind, v.from, v.to, v.candidate);
        }
        return std::tuple(all, verdict.max_leaderless, verdict.availability);
      };
      ASSERT_EQ(summary(JudgeEvents(scenario, run.log.events).verdict),
                summary(Simulate(scenario, seed).verdict))
          << fleet << " " << seed;
      violations += run.outcome.verdict.violations.size();
    }
  }
  EXPECT_GT(violations, 10);
}

TEST_F(Checking, TwoLeadersNeedsASharedInstant) {
  Acts(1, At(50), At(100));
  Acts(0, At(0), At(50));
  EXPECT_EQ(Count(ViolationKind::kTwoLeaders), 0);
  events.back().at += kTick;
  EXPECT_EQ(Count(ViolationKind::kTwoLeaders), 1);
  EXPECT_EQ(Judged().verdict.max_overlap, kTick);
  EXPECT_FALSE(Judged().verdict.violations[0].ongoing);
}

TEST_F(Checking, AnOverlapHandedOnIsOneOverlap) {
  scenario.checks.promises = false;
  Acts(0, At(0), At(100));
  Acts(1, At(10), At(60));
  Acts(2, At(60), At(100));
  EXPECT_EQ(Judged().verdict.max_overlap, seconds(90));
  EXPECT_TRUE(Judged().verdict.violations.at(0).ongoing);
}

TEST_F(Checking, StuckNeedsMoreThanTheBound) {
  Acts(1, At(75), At(100));
  Acts(0, At(0), At(50));
  Runs(1, At(0), At(100));
  EXPECT_EQ(Count(ViolationKind::kStuckFollower), 0);
  events.front().at += kTick;
  EXPECT_EQ(Count(ViolationKind::kStuckFollower), 1);
  Add(At(0), {.kind = kLeaseChanged,
              .lease = {.spec = {.duration_seconds = 16}},
              .detail = LeaseWrite{}});
  EXPECT_EQ(Count(ViolationKind::kStuckFollower), 0);
}

TEST_F(Checking, StuckNeedsOneCandidateThatIsEligibleThroughout) {
  Acts(0, At(0), At(50));
  Runs(2, At(75), At(100));
  Runs(1, At(0), At(75));
  EXPECT_EQ(Count(ViolationKind::kStuckFollower), 0);
  events.back().at += kTick;
  EXPECT_EQ(Count(ViolationKind::kStuckFollower), 1);
}

TEST_F(Checking, ARestoredStoreStartsTheCountAgain) {
  Acts(0, At(0), At(50));
  Runs(1, At(0), At(100));
  Add(At(75), {kStoreRestored});
  EXPECT_EQ(Count(ViolationKind::kStuckFollower), 0);
  events.back().at -= kTick;
  EXPECT_EQ(Count(ViolationKind::kStuckFollower), 1);
}

TEST_F(Checking, StaleWriteNeedsTheOlderTermToComeSecond) {
  Add(At(30), {.kind = kWriteAccepted, .candidate = 0, .detail = At(1)});
  Add(At(31), {.kind = kWriteAccepted, .candidate = 1, .detail = At(20)});
  EXPECT_EQ(Count(ViolationKind::kStaleWrite), 0);
  Add(At(32), {.kind = kWriteAccepted, .candidate = 0, .detail = At(1)});
  EXPECT_EQ(Count(ViolationKind::kStaleWrite), 1);
}

TEST_F(Checking, ForeignReleaseNeedsAnothersName) {
  Event& release = Overwrites(At(50), {});
  EXPECT_EQ(Count(ViolationKind::kForeignRelease), 1);
  std::get<LeaseWrite>(release.detail).author = kFirst;
  EXPECT_EQ(Count(ViolationKind::kForeignRelease), 0);
}

TEST_F(Checking, EarlyTakeoverNeedsALiveRecord) {
  Overwrites(At(25), kSecond);
  EXPECT_EQ(Count(ViolationKind::kEarlyTakeover), 0);
  EXPECT_EQ(Count(ViolationKind::kFieldsLost), 0);
  Overwrites(At(25) - kTick, kSecond).lease.foreign = ForeignFields{1};
  EXPECT_EQ(Count(ViolationKind::kEarlyTakeover), 1);
  EXPECT_EQ(Count(ViolationKind::kFieldsLost), 1);
}

TEST_F(Checking, DeletingAnothersRecordIsAForeignReleaseWhileItIsLive) {
  Overwrites(At(25), kFirst).kind = kLeaseDeleted;
  EXPECT_EQ(Count(ViolationKind::kForeignRelease), 0);
  Overwrites(At(25) - kTick, kFirst).kind = kLeaseDeleted;
  EXPECT_EQ(Count(ViolationKind::kForeignRelease), 1);
  EXPECT_EQ(Count(ViolationKind::kEarlyTakeover), 0);
}

TEST_F(Checking, TokensMustRiseAndNoticesComeOnce) {
  Add(At(0),
      {.kind = kTermGranted, .candidate = 0, .lease = {.version = Version{5}}});
  Add(At(5), {EventKind::kStopNotice, 0});
  Add(At(9),
      {.kind = kTermGranted, .candidate = 1, .lease = {.version = Version{6}}});
  EXPECT_TRUE(Judged().verdict.violations.empty());
  events.back().lease.version = Version{5};
  Add(At(6), {EventKind::kStopNotice, 0});
  EXPECT_EQ(Count(ViolationKind::kTokenOrder), 1);
  EXPECT_EQ(Count(ViolationKind::kStopNotice), 1);
  scenario.checks.promises = false;
  EXPECT_TRUE(Judged().verdict.violations.empty());
}

TEST_F(Checking, ANoticeIsDueAtTheDeadlineOrAtTheThaw) {
  Add(At(0), {kTermGranted, 0});
  Add(At(0), {.kind = kDeadlineSet, .candidate = 0, .detail = At(10)});
  Add(At(10), {kWorkDraining, 0});
  EXPECT_EQ(Count(ViolationKind::kStopNotice), 0);
  events.back().at = At(30);
  EXPECT_EQ(Count(ViolationKind::kStopNotice), 1);
  Add(At(9), {kFrozen, 0});
  Add(At(30), {kThawed, 0});
  EXPECT_EQ(Count(ViolationKind::kStopNotice), 0);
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

TEST(NotReleased, NeedsARequestedExitWithTheNameLeftInTheLease) {
  const auto found = [](const std::string& fields, const std::string& faults) {
    return Simulate(
               Inline(
                   R"(duration: "1m" checks { enable: NOT_RELEASED } candidate { )" +
                   fields + "}" + faults),
               1)
        .verdict.Has(ViolationKind::kNotReleased);
  };
  const std::string stop = R"(fault { at: "30s" stop {} })";
  EXPECT_TRUE(
      found("release: false", stop + R"(fault { at: "29s" edit_lease {} })"));
  EXPECT_FALSE(found("release: true", stop));
  EXPECT_TRUE(
      found("release: true", stop + R"(fault { at: "29s" refuse {} })"));
  EXPECT_FALSE(
      found("release: false",
            stop + R"(fault { at: "29s" edit_lease { holder: "x" } })"));
  EXPECT_FALSE(found(R"(release: false work { stop_time: "5s" })",
                     stop + R"(fault { at: "31s" crash {} })"));
}

TEST(ChecksOnRequest, APromiseThatIsNamedHoldsForAnyElector) {
  const auto overstays = [](const std::string& checks) {
    return Simulate(Inline(checks + R"(
        duration: "1m"
        candidate { elector: "client-go@0.34" }
        fault { at: "10s" for: "30s" pause {} })"),
                    1)
        .verdict.Has(ViolationKind::kOverstay);
  };
  EXPECT_TRUE(overstays("checks { enable: OVERSTAY }"));
  EXPECT_FALSE(overstays("checks { promises: true }"));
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

TEST(Stuck, CreatingTheLeaseStartsTheCountAgainOnlyOnce) {
  const Replay run(Inline(
      R"(duration: "1m" candidate { elector: "client-go@0.36" request_timeout: "1s" }
         candidate { elector: "client-go@0.36" start: "20ms" }
         fault { at: "0s" on: "candidate-1" only: WRITE drop_reply {} })"));
  EXPECT_EQ(sim::Seconds(run.outcome.verdict.violations.at(0).from), 0.02);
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
  History history;
  EXPECT_EQ(StuckBound(scenario, history), seconds(25));
  history.hang_noticed_after = seconds(15);
  EXPECT_EQ(StuckBound(scenario, history), seconds(40));
  history.slowest_clock_ppm = kTrueRatePpm / 2;
  EXPECT_NEAR(sim::Seconds(StuckBound(scenario, history)), 42, 1e-3);
}

TEST_F(Checking, TimeCutOffIsUnserved) {
  Acts(0, At(20), At(60));
  Acts(1, At(62), At(100));
  Add(At(46), {.kind = kLinkChanged,
               .candidate = 0,
               .detail = LinkState{.blocked = true}});
  Add(At(96), {kConnectionChanged, 1, false});
  const Verdict verdict = Judged().verdict;
  EXPECT_EQ(verdict.max_leaderless, seconds(2));
  EXPECT_EQ(verdict.max_unserved, seconds(16));
  EXPECT_DOUBLE_EQ(verdict.availability, 0.75);
}

TEST_F(Checking, ALossIsUnforcedOnlyBeforeTheFirstFault) {
  Add(At(40), {kStopNotice, 0, static_cast<int>(StopReason::kDeadline)});
  Add(At(40) + kTick, {kFaultStarted});
  EXPECT_EQ(Count(ViolationKind::kUnforcedLoss), 0);
  scenario.checks.enabled = {"UNFORCED_LOSS"};
  EXPECT_EQ(Count(ViolationKind::kUnforcedLoss), 1);
  events.back().at = At(40);
  EXPECT_EQ(Count(ViolationKind::kUnforcedLoss), 0);
}

TEST_F(Checking, AnExpectationFailsBothWays) {
  scenario.checks.promises = false;
  Acts(0, At(0), At(60));
  Acts(1, At(50), At(100));
  const auto misses = [&](const Expectation& expectation) {
    return Mismatches(expectation, scenario, Judged()).size();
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
  History history;
  history.losses = {{0, At(40), At(45)}};
  history.eligible = {{1, At(0), At(100)}};
  EXPECT_EQ(NeedlessLosses(history), 0);
  history.eligible.push_back({0, At(44), At(100)});
  EXPECT_EQ(NeedlessLosses(history), 1);
  history.eligible.clear();
  EXPECT_EQ(NeedlessLosses(history), 1);
}

}  // namespace

}  // namespace tenure::model
