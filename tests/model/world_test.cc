// What each fault does, and how the models differ by version.

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/scenarios.h"

namespace tenure::model {
namespace {

using enum EventKind;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

// From 0.32, client-go's model gives its last request a nanosecond to get out.
constexpr double kInstant = 1e-8;

// With no latency, client-go 0.36 alone renews at exactly 2 s, 4 s, 6 s...
Replay Lone(const std::string& faults, const std::string& fields = "",
            const std::string& elector = "client-go@0.36") {
  return Replay(Inline(
      R"(duration: "3m" network { latency: "0s" } candidate { name: "a" )" +
          fields + "}" + faults,
      elector));
}

std::vector<int> Statuses(const Replay& run, double from, double to) {
  std::vector<int> statuses;
  for (const Event& event : run.All(kAnswered, 0, from)) {
    if (sim::Seconds(event.at) <= to) statuses.push_back(event.value);
  }
  return statuses;
}

TEST(Faults, DelaysSeparateSendingApplyingAndAnsweringAndAddUp) {
  const Replay run =
      Lone(R"(fault { at: "9s" count: 1 delay { request: "3s" reply: "1s" } }
                             fault { at: "9s" count: 1 delay { reply: "500ms" } })");
  EXPECT_EQ(run.First(kSent, 0, 9), 10);
  EXPECT_EQ(run.First(kApplied, 0, 9), 13);
  EXPECT_EQ(run.First(kAnswered, 0, 9), 14.5);
  EXPECT_EQ(run.First(kAnswered, 0, 15), 16.5);
}

TEST(Faults, AHeldWriteLandsAfterItsSenderHasGone) {
  const Replay run = Lone(R"(fault { at: "9s" for: "30s" hold {} })");
  EXPECT_EQ(run.First(kExited, 0), 20);
  EXPECT_EQ(run.First(kLeaseChanged, 0, 9), 39);
}

TEST(Faults, APartitionDeliversOnlyOnSurvivingConnections) {
  EXPECT_EQ(Lone(R"(fault { at: "9s" for: "5s" partition {} })")
                .First(kLeaseChanged, 0, 9),
            14);
  EXPECT_EQ(Lone(R"(fault { at: "9s" for: "30s" partition {} })")
                .First(kLeaseChanged, 0, 9),
            -1);
}

TEST(Faults, ADeadConnectionSwallowsAllButANewOneWorks) {
  const Replay run = Lone(R"(fault { at: "9s" dead_connection {} })",
                          R"(lease_duration: "70s" renew_deadline: "60s")");
  EXPECT_EQ(run.First(kClosed, 0), 8 + 45);
  EXPECT_EQ(run.First(kLeaseChanged, 0, 9), 8 + 45);
}

TEST(Faults, AnExpiredWatchGets410AndIsOpenedAgain) {
  const Replay run =
      Lone(R"(fault { at: "5s" expire_watch {} })", "", "tenure");
  EXPECT_THAT(Statuses(run, 5, 5), ElementsAre(410));
  EXPECT_EQ(run.First(kWatchEvent, 0, 5), 5);
  EXPECT_THAT(
      Lone(R"(fault { at: "5s" expire_watch {} })").outcome.ineffective_faults,
      ElementsAre(0));
}

TEST(Faults, AConflictIsEarnedAndTheLabelSurvives) {
  const Replay run = Lone(R"(fault { at: "9s" count: 1 conflict {} })");
  EXPECT_THAT(Statuses(run, 9, 11), ElementsAre(409, 200, 200));
  EXPECT_NE(run.All(kLeaseChanged, 0).back().lease.foreign,
            ForeignFields::kNone);
}

TEST(Faults, StaleReadsShowThePastWhileWritesMeetThePresent) {
  const Replay run =
      Lone(R"(fault { at: "9s" for: "2s" stale_reads { lag: "5s" } })", "",
           "client-go@0.22");
  EXPECT_THAT(Statuses(run, 9, 11), ElementsAre(200, 409));
}

TEST(Faults, TheFirstToDecideARequestsFateHidesItFromTheRest) {
  const Replay run = Lone(R"(fault { at: "9s" count: 1 reject { status: 500 } }
                             fault { at: "9s" count: 1 reject { status: 503 } })");
  EXPECT_THAT(Statuses(run, 9, 11), ElementsAre(500, 503));
}

TEST(Faults, OnlyPicksVerbsAndAFaultThatNeverStruckIsReported) {
  EXPECT_THAT(Lone(R"(fault { at: "9s" only: READ reject {} })")
                  .outcome.ineffective_faults,
              ElementsAre(0));
  EXPECT_THAT(Lone(R"(fault { at: "9s" only: WRITE reject {} })")
                  .outcome.ineffective_faults,
              IsEmpty());
}

TEST(Faults, NothingStrikesAProcessThatIsGoneForGood) {
  EXPECT_THAT(Lone(R"(fault { at: "5s" resign {} } fault { at: "9s" crash {} }
                      fault { at: "10s" partition {} } fault { at: "10s" clock { step: "1s" } })")
                  .outcome.ineffective_faults,
              ElementsAre(0, 2, 3));
}

TEST(Faults, ARateChangesTimersAndAStepOnlyTheDates) {
  EXPECT_EQ(
      Lone(R"(fault { at: "8s" clock { rate: 0.5 } })").First(kSent, 0, 9), 12);
  const Replay run = Lone(R"(fault { at: "9s" clock { step: "1h" } })");
  const std::vector<Event> writes = run.All(kLeaseChanged, 0, 8);
  EXPECT_EQ(writes[1].at - writes[0].at, std::chrono::seconds(2));
  EXPECT_EQ(writes[1].lease.spec.renew_time - writes[0].lease.spec.renew_time,
            std::chrono::seconds(3602));
}

TEST(Faults, AFrozenProcessDoesNotActAndThenResumes) {
  const History history =
      Lone(R"(fault { at: "9s" for: "30s" pause {} })").outcome.history;
  ASSERT_EQ(history.acting.size(), 2);
  EXPECT_EQ(history.acting[1].from - history.acting[0].to,
            std::chrono::seconds(30));
  EXPECT_EQ(history.terms.size(), 1);
}

TEST(Faults, RestartsBackOffAndFaultsRepeat) {
  const Replay run = Lone(R"(fault { at: "10s" every: "30s" crash {} })",
                          R"(restart { after: "5s" max_backoff: "15s" })");
  std::vector<double> starts;
  for (const Event& event : run.All(kStarted, 0)) {
    starts.push_back(sim::Seconds(event.at));
  }
  EXPECT_THAT(starts, ElementsAre(0, 15, 50, 85, 115, 145, 175));
}

TEST(Faults, EventsStartAndEndThemAndHealEndsAll) {
  const Replay run = Lone(
      R"(fault { after { event: RENEWED nth: 3 plus: "1s" } until { event: LOST } reject {} })");
  EXPECT_EQ(run.FirstFault(), 7);
  EXPECT_NEAR(run.First(kFaultEnded, kNobody), 18, kInstant);
  EXPECT_THAT(Lone(R"(heal: "12s" fault { at: "9s" reject {} })")
                  .outcome.history.losses,
              IsEmpty());
}

TEST(Faults, LeaderMeansTheNextToActIfNobodyDoes) {
  EXPECT_EQ(Lone(R"(fault { at: "1s" on: "leader" crash {} })", "", "tenure")
                .First(kCrashed, 0),
            15);
}

TEST(Faults, RemovingOneLeavesTheOthersDrawsAlone) {
  const std::string kept = R"(fault { at: "20s..90s" crash {} })";
  EXPECT_EQ(
      Lone(R"(fault { at: "1s..5s" edit_lease {} })" + kept).First(kCrashed, 0),
      Lone(kept).First(kCrashed, 0));
}

TEST(World, AStormEndsAtTheLimitInsteadOfHanging) {
  const Scenario storm = Inline(
      R"(duration: "1h" candidate { work { write_every: "1ms" write_latency: "1h" } })");
  EXPECT_TRUE(absl::IsResourceExhausted(Simulate(storm, 1).status));
}

TEST(World, TracingChangesNothingAndSeedsDo) {
  const Scenario scenario = Bundled("fleets/tenure");
  EXPECT_EQ(Replay(scenario, 5).outcome.digest, Simulate(scenario, 5).digest);
  EXPECT_NE(Simulate(scenario, 6).digest, Simulate(scenario, 5).digest);
}

TEST(ClientGo, AFailedReadBlanksTheCacheUpTo25) {
  const std::string outage = R"(fault { at: "9s" reject {} })";
  EXPECT_EQ(Lone(outage, "release: true", "client-go@0.25")
                .Logged("resource name may not be empty"),
            20);
  EXPECT_EQ(Lone(outage, "release: true", "client-go@0.26")
                .Logged("resource name may not be empty"),
            -1);
}

TEST(ClientGo, TheFastPathComesWith30) {
  EXPECT_THAT(Statuses(Lone("", "", "client-go@0.29"), 9, 11),
              ElementsAre(200, 200));
  EXPECT_THAT(Statuses(Lone("", "", "client-go@0.30"), 9, 11),
              ElementsAre(200));
}

TEST(ClientGo, TheReleaseHasADeadlineFrom31) {
  const std::string stall = R"(fault { at: "9s" hold {} })";
  EXPECT_EQ(
      Lone(stall, "release: true", "client-go@0.30").First(kStopNotice, 0), -1);
  EXPECT_EQ(
      Lone(stall, "release: true", "client-go@0.31").First(kStopNotice, 0), 30);
}

TEST(ClientGo, ASlowFailureIsRetriedAtOnceFrom32) {
  const std::string slow =
      R"(fault { at: "9s" count: 2 delay { reply: "1.5s" } } fault { at: "9s" count: 2 reject {} })";
  EXPECT_EQ(Lone(slow, "", "client-go@0.31").First(kSent, 0, 12), 15);
  EXPECT_EQ(Lone(slow, "", "client-go@0.32").First(kSent, 0, 12), 13);
}

TEST(ClientGo, TheReleaseReadsFrom34AndRetriesFrom37) {
  const std::string stop =
      R"(fault { at: "9s" stop {} } fault { at: "8.5s" count: 1 conflict {} })";
  EXPECT_THAT(Statuses(Lone(stop, "release: true", "client-go@0.33"), 9, 9),
              ElementsAre(409));
  EXPECT_THAT(Statuses(Lone(stop, "release: true", "client-go@0.34"), 9, 9),
              ElementsAre(200, 409));
  EXPECT_THAT(Statuses(Lone(stop, "release: true", "client-go@0.37"), 9, 9),
              ElementsAre(200, 409, 200, 200));
}

TEST(ClientGo, From34ADeposedLeaderStillReadsBeforeItStops) {
  const std::string deposed =
      R"(fault { at: "9s" edit_lease { holder: "thief" } } fault { at: "19s" hold {} optional: true })";
  const std::string fields = R"(release: true request_timeout: "5s")";
  EXPECT_NEAR(Lone(deposed, fields, "client-go@0.33").First(kStopNotice, 0), 20,
              kInstant);
  EXPECT_NEAR(Lone(deposed, fields, "client-go@0.34").First(kStopNotice, 0), 25,
              kInstant);
}

TEST(ClientGo, TheReleaseLooksAtTheHolderFrom38) {
  const auto erases = [](const std::string& elector) {
    return Lone(
               R"(fault { at: "8.5s" edit_lease { holder: "next" } } fault { at: "9s" stop {} })",
               "release: true", elector)
        .outcome.verdict.Has(ViolationKind::kForeignRelease);
  };
  EXPECT_TRUE(erases("client-go@0.37"));
  EXPECT_FALSE(erases("client-go@0.38"));
}

TEST(ClientGo, RetriesOnlyWhenToldWhen) {
  EXPECT_EQ(
      Lone(
          R"(fault { at: "9s" count: 1 reject { status: 429 retry_after: "3s" } })")
          .First(kLeaseChanged, 0, 9),
      13);
}

TEST(ClientGo, ALeaseUnderOneSecondIsNeverWritten) {
  const Replay run = Lone(
      "",
      R"(lease_duration: "900ms" renew_deadline: "600ms" retry_period: "200ms")");
  EXPECT_THAT(Statuses(run, 0, 0), ElementsAre(404, 422));
}

TEST(Fabric8, ItsRetriesOutlastTheDeadline) {
  const std::string outage = R"(fault { at: "9s" reject {} })";
  EXPECT_NEAR(Lone(outage, "", "fabric8@6.9.0").First(kStopNotice, 0), 8 + 21.1,
              1e-6);
  EXPECT_NEAR(
      Lone(outage, "release: true", "fabric8@6.9.0").First(kStopNotice, 0),
      8 + 40.2, 1e-6);
  EXPECT_EQ(
      Lone(outage, "release: true", "fabric8@6.8.1").First(kStopNotice, 0), -1);
}

TEST(Fabric8, ReadingItsOwnNameStartsTheWorkBefore77) {
  const std::string own =
      R"(lease { holder: "me" } fault { at: "0s" only: WRITE hold {} })";
  EXPECT_EQ(
      Lone(own, R"(identity: "me")", "fabric8@7.6.0").First(kWorkStarted, 0),
      0);
  EXPECT_EQ(
      Lone(own, R"(identity: "me")", "fabric8@7.7.0").First(kWorkStarted, 0),
      -1);
}

TEST(Fabric8, ExpiryUsesTheRecordsDurationFrom75) {
  const std::string record = R"(lease { holder: "other" duration: "60s" })";
  EXPECT_LT(Lone(record, "", "fabric8@7.4.0").First(kWorkStarted, 0), 20);
  EXPECT_GT(Lone(record, "", "fabric8@7.5.0").First(kWorkStarted, 0), 60);
}

TEST(Fabric8, OnlyVersion6RetriesATimeout) {
  const std::string cut = R"(fault { at: "9s" partition {} })";
  EXPECT_NEAR(Lone(cut, "", "fabric8@6.14.0").First(kStopNotice, 0), 10 + 129.1,
              1e-6);
  for (const char* version :
       {"fabric8@7.0.0", "fabric8@7.9", "fabric8@8.0.0"}) {
    EXPECT_EQ(Lone(cut, "", version).First(kStopNotice, 0), 8 + 12);
  }
}

TEST(Fabric8, RepeatsARequestAtOnceAfterA401ButOnlyOnce) {
  const std::string expiry = R"(fault { at: "9s" expire_credentials {} })";
  EXPECT_THAT(Statuses(Lone(expiry, "", "fabric8@7.7.0"), 9, 10),
              ElementsAre(401, 200, 200));
  EXPECT_THAT(
      Statuses(Lone(expiry, "reloads_token: false", "fabric8@7.7.0"), 9, 10),
      ElementsAre(401, 401));
}

TEST(ControllerRuntime, OnlySomeReleasesHaveARequestTimeout) {
  const auto losses = [](const std::string& version) {
    return Lone(R"(fault { at: "9s" only: WRITE count: 1 drop_reply {} })", "",
                "controller-runtime@" + version)
        .outcome.history.losses.size();
  };
  for (const char* version : {"0.18.5", "0.19.2"}) {
    EXPECT_EQ(losses(version), 1);
  }
  for (const char* version : {"0.18.6", "0.19.3"}) {
    EXPECT_EQ(losses(version), 0);
  }
}

TEST(Presets, AreClientGoWithTheComponentsSettings) {
  const auto stops = [](const std::string& elector,
                        const std::string& fields = "") {
    return Lone(R"(fault { at: "9s" hold {} })", fields, elector)
        .First(kStopNotice, 0);
  };
  EXPECT_NEAR(stops("kube-controller-manager@1.34"), 20, kInstant);
  EXPECT_NEAR(stops("kube-scheduler@1.34"), 25, kInstant);
  EXPECT_NEAR(stops("kube-scheduler@1.34", R"(renew_deadline: "14s")"),
              10 + 14 + 7, kInstant);
  // Its failed read has blanked the object that the release would send.
  EXPECT_EQ(stops("kube-scheduler@1.22"), 20);
}

TEST(Work, AStepUnderWayEndsUnderEveryElector) {
  const std::string step = R"(work { step_time: "7s" })";
  const std::string cut = R"(fault { at: "30s" partition {} })";
  const Replay theirs = Lone(cut, step);
  EXPECT_EQ(theirs.First(kStopNotice, 0), 40);
  EXPECT_EQ(theirs.First(kWorkEnded, 0), 42);
  // Tenure pays for the step with a shorter term.
  const Replay ours = Lone(cut, step, "tenure");
  EXPECT_NEAR(ours.First(kStopNotice, 0) - ours.LastRenewalBefore(0, 30),
              15 / 1.05 - 7, 1e-3);
  EXPECT_EQ(ours.First(kWorkEnded, 0), 15 + 4 * 7);
  EXPECT_EQ(ours.outcome.history.work_cut_short, 0);
}

TEST(Work, AFrozenStepEndsAfterTheThawWhateverItsTermSays) {
  const std::string pause = R"(fault { at: "20s" for: "60s" pause {} })";
  EXPECT_EQ(Lone(pause, "", "tenure").First(kWorkEnded, 0), 80);
  EXPECT_EQ(
      Lone(pause, R"(work { step_time: "7s" })", "tenure").First(kWorkEnded, 0),
      82);
}

TEST(Python, AConnectionErrorThatLastsSkipsTheStopCallback) {
  EXPECT_EQ(Lone(R"(fault { at: "9s" count: 3 refuse {} })", "", "python")
                .First(kElectorEnded, 0),
            -1);
  const Replay run =
      Lone(R"(fault { at: "9s" count: 4 refuse {} })", "", "python");
  EXPECT_EQ(run.First(kElectorEnded, 0), 10);
  EXPECT_EQ(run.First(kWorkEnded, 0), -1);
}

TEST(Ray, TheWatchdogFiresDuringAHungRequestAndTheReleaseIsRefused) {
  EXPECT_EQ(
      Lone(R"(fault { at: "9s" hold {} })", "", "ray").First(kStopNotice, 0),
      18);
  EXPECT_FALSE(Lone(R"(fault { at: "9s" stop {} })", "", "ray")
                   .All(kLeaseChanged, 0)
                   .back()
                   .lease.spec.holder.empty());
}

TEST(Tenure, KeepsItsTermWhenEveryRoundTripTakesThreeSeconds) {
  const Replay run =
      Lone(R"(fault { at: "20s" delay { request: "1.5s" reply: "1.5s" } })", "",
           "tenure");
  EXPECT_THAT(run.outcome.history.losses, IsEmpty());
}

}  // namespace
}  // namespace tenure::model
