// Pods, several API servers, and several elections.

#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "model/format/scenario_writer.h"
#include "tests/support/scenarios.h"

namespace tenure::model {
namespace {

using enum EventKind;
using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Pointwise;

Replay Play(const std::string& text, uint64_t seed = 1) {
  return Replay(Inline(text, "client-go@0.34"), seed);
}

std::vector<double> Times(const std::vector<Event>& events) {
  std::vector<double> times;
  times.reserve(events.size());
  for (const Event& event : events) times.push_back(sim::Seconds(event.at));
  return times;
}

bool Is(const Event& event, PodChange change) {
  return event.kind == kPodChanged && event.value == static_cast<int>(change);
}

// -1 if there is none.
double When(const Replay& run, int candidate, PodChange change) {
  for (const Event& event : run.All(kPodChanged, candidate)) {
    if (Is(event, change)) return sim::Seconds(event.at);
  }
  return -1;
}

// Old and new pods after each round, as tests/real/controllers_by_hand.sh
// prints.
std::string Rounds(int replicas, const std::string& pod,
                   const std::string& strategy) {
  const Replay run = Play(absl::StrCat(
      R"(duration: "5m" candidate { replicas: )", replicas, " pod { ", pod,
      R"( } } fault { at: "30s" rolling_update { )", strategy, " } }"));
  std::map<sim::Time, std::string> rounds;
  int old_pods = replicas;
  int new_pods = 0;
  for (const Event& event : run.log.events) {
    if (!Is(event, PodChange::kCreated) &&
        !Is(event, PodChange::kTerminating)) {
      continue;
    }
    new_pods += Is(event, PodChange::kCreated);
    old_pods -= Is(event, PodChange::kTerminating);
    rounds[event.at] = absl::StrCat(old_pods, "/", new_pods);
  }
  return absl::StrJoin(rounds, " ", [](std::string* text, const auto& round) {
    *text += round.second;
  });
}

// The expected texts are the real controller's, of Kubernetes 1.34.3.
TEST(Deployment, RollsAsTheRealControllerDoes) {
  EXPECT_EQ(Rounds(1, "", ""), "1/1 0/1");
  EXPECT_EQ(Rounds(2, "", ""), "2/1 1/2 0/2");
  EXPECT_EQ(Rounds(3, "", ""), "3/1 2/2 1/3 0/3");
  EXPECT_EQ(Rounds(4, "", ""), "3/2 1/4 0/4");
  EXPECT_EQ(Rounds(10, "", ""), "8/5 3/10 0/10");
  EXPECT_EQ(Rounds(5, "", "max_surge: 0 max_unavailable: 1"),
            "4/1 3/2 2/3 1/4 0/5");
  EXPECT_EQ(Rounds(5, "", "max_surge: 1 max_unavailable: 1"), "4/2 2/4 0/5");
  EXPECT_EQ(Rounds(5, "", "max_surge: 2 max_unavailable: 0"),
            "5/2 3/4 1/5 0/5");
}

TEST(Deployment, StallsAsTheRealControllerDoesIfOnlyTheLeaderIsReady) {
  const std::string pod = "ready_when_leading: true";
  EXPECT_EQ(Rounds(1, pod, ""), "1/1");
  EXPECT_EQ(Rounds(3, pod, "max_surge: 1 max_unavailable: 0"), "3/1");
  EXPECT_EQ(Rounds(3, pod, "max_surge: 1 max_unavailable: 1"), "2/2");
  EXPECT_EQ(Rounds(3, pod, "max_surge: 1 max_unavailable: 2"), "1/3");
  EXPECT_EQ(Rounds(3, pod, "max_surge: 1 max_unavailable: 3"), "0/3");
}

// The same script, and the times of one run of it on real kube-schedulers.
TEST(Coordinator, ElectsAsTheRealOneDoes) {
  const Scenario scenario =
      Inline(R"(duration: "170s" network { latency: "1ms" }
      defaults { elector: "kube-scheduler@1.34" coordinated { version: "1.34" } }
      candidate { name: "a" start: "250ms" } candidate { name: "b" start: "3.2s" }
      candidate { name: "c" start: "60.2s" coordinated { version: "1.33" } } candidate { name: "d" start: "110.6s" }
      candidate { name: "e" start: "130.6s" coordinated { version: "1.33" } }
      fault { at: "20s" on: "a" crash {} } fault { at: "60.4s" on: "c" crash {} })");
  const std::vector<double> real = {4.4,   42.7,  60.2,  70.7,
                                    114.2, 130.6, 142.3, 151.7};
  std::vector<std::set<double>> modelled(real.size());
  for (uint64_t seed = 1; seed <= 100; ++seed) {
    const Replay run(scenario, seed);
    const std::vector<double> times = {
        run.First(kWorkStarted, 0), run.First(kWorkStarted, 1),
        run.First(kPreferred, 2),   run.First(kStopNotice, 1),
        run.First(kWorkStarted, 3), run.First(kPreferred, 4),
        run.First(kStopNotice, 3),  run.First(kWorkStarted, 4)};
    for (size_t i = 0; i < real.size(); ++i) modelled[i].insert(times[i]);
  }
  // The real times are rounded, and a real process takes a moment to start.
  constexpr double kSlack = 0.1;
  for (size_t i = 0; i < real.size(); ++i) {
    EXPECT_GT(*modelled[i].begin(), 0) << i;
    EXPECT_GE(real[i], *modelled[i].begin() - kSlack) << i;
    EXPECT_LE(real[i], *modelled[i].rbegin() + kSlack) << i;
    std::cout << real[i] << " against " << *modelled[i].begin() << " to "
              << *modelled[i].rbegin() << "\n";
  }
}

TEST(Deployment, RecreateWaitsUntilTheOldPodsAreGone) {
  const Replay run =
      Play(R"(duration: "2m" candidate { work { stop_time: "7s" } pod {} }
      fault { at: "30s" rolling_update { recreate: true } })");
  EXPECT_EQ(When(run, 1, PodChange::kCreated), 37);
  EXPECT_EQ(run.outcome.history.restarts, 0);
}

TEST(Deployment, AnUnreadyPodGoesFirst) {
  for (uint64_t seed = 1; seed <= 10; ++seed) {
    const Replay run =
        Play(R"(duration: "1m" candidate { name: "p" replicas: 3 pod {} }
        fault { at: "20s" on: "p-2" fail_probe { readiness: true } } fault { at: "30s" rolling_update {} })",
             seed);
    EXPECT_EQ(When(run, 1, PodChange::kTerminating), 32);
    EXPECT_GT(When(run, 0, PodChange::kTerminating), 32);
  }
}

TEST(Deployment, PodsThatPileUpEndTheRunWithAnError) {
  const Replay run = Play(
      R"(duration: "5m" candidate { work { stop_time: "never" } pod { grace_period: "1h" } } fault { at: "10s" every: "30s" on: "leader" delete_pod {} })");
  EXPECT_THAT(std::string(run.outcome.status.message()),
              HasSubstr("3 pods for each replica"));
}

TEST(Deployment, EvictedPodsAreCollectedWhenRoomIsNeeded) {
  const Replay run = Play(
      R"(duration: "10m" candidate { pod {} } fault { at: "10s" every: "1m" on: "leader" evict_pod {} })");
  EXPECT_TRUE(run.outcome.status.ok());
  EXPECT_EQ(run.outcome.history.terms.size(), 11);
}

TEST(Deployment, NoOtherFaultOrCrashLoopHidesAStuckUpdate) {
  for (
      const char* cause :
      {R"(ready_when_leading: true } } fault { at: "1s" every: "30s" for: "1s" delay { reply: "10ms" } })",
       R"(ready_after: "5s" } startup_timeout: "1s" } fault { at: "39s" refuse {} })"}) {
    const Replay run = Play(absl::StrCat(
        R"(duration: "5m" fault { at: "40s" rolling_update {} } candidate { name: "p" pod { )",
        cause));
    EXPECT_TRUE(run.outcome.verdict.Has(ViolationKind::kStuckRollout)) << cause;
  }
}

TEST(Kubelet, KillsWhatOutlastsItsGracePeriodEvenIfItIsFrozen) {
  for (const char* more : {"", R"(fault { at: "19s" pause {} })"}) {
    const Replay run = Play(absl::StrCat(
        R"(duration: "1m" candidate { work { stop_time: "never" } pod { grace_period: "12s" } }
        fault { at: "20s" delete_pod {} })",
        more));
    EXPECT_EQ(run.First(kCrashed, 0), 32);
    EXPECT_EQ(When(run, 0, PodChange::kGone), 32);
    EXPECT_EQ(run.First(kStarted, 1), 22);
  }
}

TEST(Kubelet, BacksOffUpToFiveMinutes) {
  const Replay run = Play(
      R"(duration: "16m" network { latency: "0s" } candidate { startup_timeout: "5s" pod {} } fault { at: "0s" refuse {} })");
  EXPECT_THAT(Times(run.All(kStarted, 0)),
              ElementsAre(0, 1, 11, 31, 71, 151, 311, 611, 911));
}

TEST(Kubelet, AProbeFailsOnAFreezeButNotOnShortStalls) {
  const std::string fleet =
      R"(duration: "2m" candidate { pod { liveness { period: "5s" } } } fault { at: "20s" for: "50s" )";
  EXPECT_EQ(Play(fleet + "pause {} }").outcome.history.restarts, 1);
  const Replay throttled = Play(fleet + "throttle {} }");
  EXPECT_EQ(throttled.All(kFrozen, 0).size(), 500);
  EXPECT_THAT(throttled.All(kProbeFailed, 0), IsEmpty());
}

TEST(Kubelet, AProbeCanDependOnTheServer) {
  const Replay run(Inline(
      R"(duration: "1m" candidate { pod { liveness { period: "2s" checks_server: true } } }
      fault { at: "20s" for: "7s" refuse {} })"));
  EXPECT_NEAR(When(run, 0, PodChange::kUnhealthy), 25, 1);
}

TEST(Node, TakesItsPodsWithItAndTheyStayUntilItReturns) {
  const Replay run = Play(R"(duration: "10m" defaults { pod {} }
      candidate { name: "a" node: "n" } candidate { name: "b" node: "n" } candidate { name: "c" }
      fault { at: "30s" for: "8m" on: "a" node_down {} })");
  for (const int pod : {0, 1}) {
    EXPECT_EQ(run.First(kCrashed, pod), 30);
    EXPECT_EQ(When(run, pod, PodChange::kUnready), 80);
    EXPECT_EQ(When(run, pod, PodChange::kTerminating), 380);
    EXPECT_EQ(When(run, pod, PodChange::kGone), 510);
  }
  EXPECT_THAT(run.All(kCrashed, 2), IsEmpty());
  EXPECT_EQ(run.outcome.history.restarts, 0);
}

TEST(Node, AShortOutageOnlyRestartsTheContainer) {
  const Replay run = Play(
      R"(duration: "10m" candidate { pod {} } fault { at: "30s" for: "1m" node_down {} })");
  EXPECT_THAT(Times(run.All(kStarted, 0)), ElementsAre(0, 90));
  EXPECT_EQ(When(run, 0, PodChange::kTerminating), -1);
}

TEST(LeaderForLife, AForcedDeletionFreesTheLockWhileThePodStillRuns) {
  const std::string text =
      R"(duration: "3m" candidate { replicas: 2 pod { start_time: "0s" } work { stop_time: "9s" } }
      fault { at: "60s" on: "leader" delete_pod { force: )";
  EXPECT_GT(Replay(Inline(text + "true } }", "operator-sdk@0.19"))
                .outcome.verdict.max_overlap,
            Duration(0));
  EXPECT_THAT(Replay(Inline(text + "false } }", "operator-sdk@0.19"))
                  .outcome.verdict.violations,
              IsEmpty());
}

TEST(Targets, TheOldLeaderIsTheOneThatWasReplaced) {
  const Replay run = Play(
      R"(duration: "2m" defaults { on_loss: REJOIN } candidate { name: "a" } candidate { name: "b" start: "1s" }
      fault { at: "5s" on: "old_leader" crash {} } fault { at: "20s" for: "30s" on: "a" partition {} })");
  EXPECT_EQ(run.First(kCrashed, 0), run.First(kWorkStarted, 1));
}

TEST(Targets, PickTakesThatManyAndOthersOnAnotherSeed) {
  std::set<std::vector<int>> picks;
  for (uint64_t seed = 1; seed <= 40; ++seed) {
    std::vector<int> crashed;
    for (
        const Event& event :
        Play(
            R"(duration: "9s" candidate { replicas: 3 pod {} } fault { at: "5s" pick: 2 crash {} })",
            seed)
            .log.events) {
      if (event.kind == kCrashed) crashed.push_back(event.candidate);
    }
    picks.insert(crashed);
  }
  EXPECT_THAT(picks, ElementsAre(ElementsAre(0, 1), ElementsAre(0, 2),
                                 ElementsAre(1, 2)));
}

TEST(Balancer, AFaultOnOneServerHitsJustThoseWhoArePinnedToIt) {
  for (const char* kind : {"hold", "partition", "reject"}) {
    const Replay run = Play(absl::StrCat(
        R"(duration: "40s" cluster { api_servers: 3 } candidate { replicas: 12 }
        fault { at: "10s" server: 2 )",
        kind, " {} }"));
    std::set<bool> seen;
    for (int i = 0; i < 12; ++i) {
      const bool pinned = run.All(kConnected, i).front().value == 1;
      const bool served = std::ranges::any_of(
          run.All(kAnswered, i, 11),
          [](const Event& answer) { return answer.lease.uid != Uid::kNone; });
      EXPECT_NE(served, pinned) << kind;
      seen.insert(pinned);
    }
    EXPECT_EQ(seen.size(), 2);
  }
}

TEST(Balancer, AFailingServerGetsNoNewConnectionsAfterTheHealthCheck) {
  const Replay run = Play(
      R"(duration: "20s" cluster { api_servers: 2 health_check: "5s" } candidate { replicas: 40 start: "0s..10s" }
      fault { at: "0s" server: 1 hold {} })");
  std::map<bool, int> on_bad_server;
  for (const Event& event : run.log.events) {
    if (event.kind == kConnected && event.value == 0) {
      ++on_bad_server[sim::Seconds(event.at) >= 5];
    }
  }
  EXPECT_GT(on_bad_server[false], 0);
  EXPECT_EQ(on_bad_server[true], 0);
}

TEST(Balancer, StayingOnAServerThatIsOutIsBeingStuck) {
  const Replay run = Play(
      R"(duration: "1m" cluster { api_servers: 3 } candidate { name: "a" } fault { at: "1ms" server_of: "a" reject {} })");
  ASSERT_TRUE(run.outcome.verdict.Has(ViolationKind::kStuckFollower));
  EXPECT_NEAR(sim::Seconds(run.outcome.verdict.violations[0].from), 10, 0.01);
}

TEST(ServerTimeout, AnswersWhatIsHeldOrSlowWith504AndDoesNotApplyIt) {
  for (const char* kind : {"hold {}", R"(delay { request: "9s" })"}) {
    const Replay run = Play(absl::StrCat(
        R"(duration: "30s" network { latency: "0s" } cluster { server_timeout: "3s" } candidate {}
        fault { at: "9s" count: 1 )",
        kind, " }"));
    EXPECT_EQ(run.All(kAnswered, 0, 9).front().value, 504);
    EXPECT_EQ(run.First(kAnswered, 0, 9), 13);
    EXPECT_EQ(run.First(kLeaseChanged, 0, 9), 13);
  }
}

TEST(Chance, HitsThatShareOfRequests) {
  const Replay run = Play(
      R"(duration: "2h" candidate {} fault { at: "1s" probability: 0.1 reject {} })");
  const std::vector<Event> answers = run.All(kAnswered, 0);
  EXPECT_NEAR(
      1.0 * std::ranges::count(answers, 503, &Event::value) / answers.size(),
      0.1, 0.015);
  EXPECT_GT(run.outcome.verdict.availability, 0.9);
}

TEST(Chance, ARareFaultHidesNoStuckFollowerAndAFrequentOneIsAnOutage) {
  const std::string fleet =
      R"(duration: "5m" candidate { replicas: 2 pod {} } fault { at: "40s" reject {} probability: )";
  EXPECT_TRUE(
      Play(fleet + R"(0.01 } fault { at: "50s" on: "leader" kill_work {} })")
          .outcome.verdict.Has(ViolationKind::kStuckFollower));
  EXPECT_LT(Replay(Inline(fleet + "0.999 }", "operator-lib@0.2"))
                .outcome.verdict.availability,
            0.2);
}

TEST(Chance, ARateGivesThatManyStartsAtExponentialGaps) {
  const std::vector<double> starts = Times(
      Play(
          R"(duration: "2000s" candidate {} fault { rate: "2/second" probability: 0.5 edit_lease {} })")
          .All(kFaultStarted, kNobody));
  EXPECT_NEAR(starts.size(), 2000, 150);
  int long_gaps = 0;
  for (size_t i = 1; i < starts.size(); ++i) {
    long_gaps += starts[i] - starts[i - 1] > 2;
  }
  EXPECT_NEAR(long_gaps, 2000 / 7.39, 50);
}

TEST(StuckFollower, ALaterFaultOnTheLinkErasesNothing) {
  const Replay run = Play(R"(duration: "210s" candidate { replicas: 2 }
      fault { at: "40s" on: "leader" kill_work {} } fault { at: "200s" for: "1s" refuse {} })");
  ASSERT_TRUE(run.outcome.verdict.Has(ViolationKind::kStuckFollower));
  EXPECT_GT(sim::Seconds(run.outcome.verdict.violations[0].to), 197);
}

TEST(Elections, EachResourceIsJudgedByItself) {
  const std::string fleet =
      R"(duration: "2m" candidate { name: "p" replicas: 2 elections: 3 start: "0s..1s" on_loss: IDLE })";
  EXPECT_THAT(Play(fleet).outcome.verdict.violations, IsEmpty());
  const Replay run = Play(
      fleet +
      R"(fault { at: "20s" on: "p-1/lease-2" edit_lease { holder: "x" duration: "1h" } } checks { stuck_after: "30s" })");
  ASSERT_EQ(run.outcome.verdict.violations.size(), 1);
  EXPECT_EQ(run.outcome.verdict.violations[0].candidate % 3, 1);
  EXPECT_LT(run.outcome.verdict.availability, 0.3);
}

TEST(Elections, OneThatExitsTakesItsWholeProcessWithIt) {
  const Replay run = Play(
      R"(duration: "1m" candidate { name: "p" elections: 3 restart { after: "5s" } }
      fault { at: "20s" on: "p/lease-2" edit_lease { holder: "x" } })");
  const double exit = run.First(kExited, 1);
  for (const int election : {0, 1, 2}) {
    EXPECT_THAT(Times(run.All(kStarted, election)),
                Pointwise(DoubleNear(1e-6), {0.0, exit + 5}));
  }
  EXPECT_EQ(run.outcome.history.restarts, 1);
}

TEST(Elections, ASilentLeaverIsFoundOnlyOnRequest) {
  const std::string text =
      R"(duration: "2m" defaults { on_loss: IDLE } candidate {} candidate { start: "1s" }
      fault { at: "20s" for: "20s" on: "leader" refuse {} })";
  EXPECT_THAT(Play(text).outcome.verdict.violations, IsEmpty());
  const Replay run = Play(text + "checks { enable: LEFT_ELECTION }");
  ASSERT_EQ(run.outcome.verdict.violations.size(), 1);
  EXPECT_EQ(run.outcome.verdict.violations[0].candidate, 0);
  EXPECT_EQ(sim::Seconds(run.outcome.verdict.violations[0].from), 40);
}

TEST(TwoLocks, KeepOutWhoeverKnowsOnlyOneOfThem) {
  for (const char* other : {"first", "second"}) {
    const Replay run = Play(absl::StrCat(
        R"(duration: "2m" candidate { name: "both" lease_name: "first" second_lease_name: "second" }
        candidate { start: "5s" lease_name: ")",
        other, R"(" } fault { at: "60s" on: "both" crash {} })"));
    EXPECT_THAT(run.outcome.verdict.violations, IsEmpty());
    EXPECT_GT(run.First(kWorkStarted, 1), 73);
  }
}

TEST(Loader, ExplainsWhatTheClusterCannotBe) {
  for (
      const auto& [text, cause] : std::map<std::string, std::string>{
          {R"(candidate {} fault { at: "1s" drain {} })",
           "give the candidate `pod {}`"},
          {R"(candidate {} fault { at: "1s" server: 1 hold {} })",
           "there is only one"},
          {R"(cluster { api_servers: 2 } candidate {} fault { at: "1s" server: 3 hold {} })",
           "from 1 to 2"},
          {R"(cluster { api_servers: 2 } candidate {} fault { at: "1s" server: 1 crash {} })",
           "restart_server"},
          {R"(candidate {} fault { rate: "2/fortnight" crash {} })", "12/year"},
          {R"(candidate { pod { replaces: "x" } })", "no Deployment \"x\""},
          {R"(candidate { elections: 2 pod {} })", "cannot have `pod`"},
          {R"(candidate { process: "p" } candidate { process: "p" })",
           "`resource` of their own"},
          {R"(candidate { elector: "operator-lib@0.2" } expect {})",
           "needs `pod {}`"},
          {R"(candidate { coordinated {} } expect {})", "not for tenure"},
          {R"(candidate {} expect { with { pod {} } })",
           "every candidate has one"},
          {R"(candidate {} expect { seeds: 50 share { violation: RESTART under: "1%" } })",
           "seeds: 100"}}) {
    EXPECT_THAT(
        std::string(
            ParseScenario("duration: \"1m\"\n" + text, "f").status().message()),
        ::testing::AllOf(::testing::StartsWith("f:2: "), HasSubstr(cause)));
  }
}

TEST(Writer, KeepsWhatTheClusterIs) {
  for (const char* name :
       {"reports/lock-type-skipped-upgrade",
        "reports/many-leases-one-rate-limiter",
        "reports/preferred-holder-is-gone", "kubernetes/watchdog",
        "kubernetes/crash-loop", "kubernetes/one-bad-server"}) {
    const ScenarioFile file =
        OrDie(LoadScenario(absl::StrCat("scenarios/", name, ".txtpb")));
    for (const TestCase& test_case : file.expected) {
      const std::string text = WriteScenario(test_case.scenario, {});
      EXPECT_EQ(Simulate(Inline(text), 3).digest,
                Simulate(test_case.scenario, 3).digest)
          << text;
    }
  }
}

}  // namespace
}  // namespace tenure::model
