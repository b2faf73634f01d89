// The event sequences of the five founding incidents, and their controls.
// S is when the leader last had a write confirmed.

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/scenarios.h"

namespace tenure::model {
namespace {

using enum EventKind;
using ::testing::AllOf;
using ::testing::Ge;
using ::testing::IsEmpty;
using ::testing::Le;

// What a few 5 ms hops add.
constexpr double kHops = 0.04;

auto Between(double low, double high) {
  return AllOf(Ge(low - kHops), Le(high + kHops));
}

double RenewalBeforeFault(const Replay& run) {
  return run.LastRenewalBefore(0, run.FirstFault());
}

double NextTerm(const Replay& run) {
  return sim::Seconds(run.outcome.history.terms.at(1).from);
}

class Incident : public ::testing::TestWithParam<int> {};
INSTANTIATE_TEST_SUITE_P(Seeds, Incident, ::testing::Range(1, 21));

TEST_P(Incident, ClientGo1155) {
  const Replay run(Bundled("incidents/client-go-1155"), GetParam());
  const double s = RenewalBeforeFault(run);
  EXPECT_THAT(run.First(kWorkStarted, 0), Between(10, 14.4));
  EXPECT_NEAR(run.First(kLeaseChanged, 0, s), s + 2, kHops);
  EXPECT_NEAR(run.Logged("failed to renew lease"), s + 7, kHops);
  EXPECT_EQ(run.All(kAnswered, 0).back().value, http::kConflict);
  EXPECT_NEAR(run.First(kStopNotice, 0), s + 13.6, kHops);
  EXPECT_THAT(run.All(kSent, 0, s + 8), IsEmpty());
  EXPECT_THAT(run.All(kExited, 0), IsEmpty());
}

TEST_P(Incident, OvnKubernetes3070) {
  const Replay run(Bundled("incidents/ovn-kubernetes-3070"), GetParam());
  const double s = RenewalBeforeFault(run);
  EXPECT_NEAR(run.Logged("failed to renew lease"), s + 50, kHops);
  EXPECT_NEAR(run.Logged("resource name may not be empty"), s + 50, kHops);
  EXPECT_NEAR(run.First(kExited, 0), s + 50, kHops);
  const double restart = run.First(kStarted, 0, s);
  EXPECT_EQ(run.First(kSent, 0, s + 49.9), restart);
  EXPECT_NEAR(run.First(kTermGranted, 0, s), restart, kHops);
  EXPECT_EQ(run.All(kLeaseChanged, 0).back().lease.spec.transitions, 0);
  EXPECT_EQ(run.outcome.history.holder_changes, 0);
}

TEST_P(Incident, OvnKubernetes3070WithAFreshIdentityTheHolderChanges) {
  Scenario scenario = Bundled("incidents/ovn-kubernetes-3070");
  for (Candidate& candidate : scenario.candidates) {
    candidate.identity = Identity::kNone;
  }
  const Replay run(scenario, GetParam());
  EXPECT_EQ(run.outcome.history.holder_changes, 1);
  EXPECT_THAT(sim::Seconds(run.outcome.history.terms.at(1).from) -
                  RenewalBeforeFault(run),
              Between(60, 148));
}

TEST_P(Incident, JavaOperatorSdk2056) {
  const Replay run(Bundled("incidents/java-operator-sdk-2056"), GetParam());
  const double s = RenewalBeforeFault(run);
  EXPECT_THAT(NextTerm(run) - s, Between(15, 19.4));
  const std::vector<Event> after = run.All(kAnswered, 0, NextTerm(run));
  ASSERT_EQ(after.size(), 2);
  EXPECT_EQ(after[0].verb, Verb::kPatch);
  EXPECT_EQ(after[0].value, http::kConflict);
  EXPECT_EQ(after[1].verb, Verb::kGet);
  EXPECT_THAT(run.All(kStopNotice, 0), IsEmpty());
  EXPECT_TRUE(run.outcome.verdict.violations.at(0).ongoing);

  const Replay fixed(
      Bundled("incidents/java-operator-sdk-2056", "fabric8@6.9.0"), GetParam());
  EXPECT_NEAR(fixed.First(kStopNotice, 0), sim::Seconds(after[0].at), kHops);
}

TEST_P(Incident, JavaOperatorSdk2056WithTheGetDelayedTheStopCallbackFires) {
  Scenario scenario = Bundled("incidents/java-operator-sdk-2056");
  scenario.faults[0].only = Only::kRead;
  const Replay run(scenario, GetParam());
  EXPECT_NEAR(run.First(kStopNotice, 0), run.First(kAnswered, 0, NextTerm(run)),
              1e-9);
  EXPECT_FALSE(run.outcome.verdict.violations.at(0).ongoing);
}

TEST_P(Incident, Kubernetes125530) {
  const Replay run(Bundled("incidents/kubernetes-125530"), GetParam());
  double last_good = 0;
  for (const Event& event : run.All(kAnswered, 1)) {
    if (event.at < *run.outcome.history.first_fault) {
      last_good = sim::Seconds(event.at);
    }
  }
  int timeouts = 0;
  for (const Event& event : run.All(kCancelled, 1)) {
    timeouts += sim::Seconds(event.at) < last_good + 44.999;
  }
  EXPECT_EQ(timeouts, 3);
  EXPECT_NEAR(run.Logged("http2: client connection lost"), last_good + 45,
              1e-6);
  const double good = run.First(kAnswered, 1, last_good + 1);
  EXPECT_THAT(good - last_good, Between(45, 49.4));
  EXPECT_THAT(NextTerm(run) - good, Between(25, 29.4));
}

TEST_P(Incident, Kubernetes125530WithNoMissedRenewalTheFirstGoodReadWins) {
  Scenario scenario = Bundled("incidents/kubernetes-125530");
  scenario.faults[1].after.reset();
  scenario.faults[1].at = sim::Range::Exactly(std::chrono::seconds(55));
  const Replay run(scenario, GetParam());
  EXPECT_NEAR(NextTerm(run), run.First(kAnswered, 1, 61), kHops);
}

TEST_P(Incident, Volcano3835) {
  const Replay run(Bundled("incidents/volcano-3835"), GetParam());
  const double s = RenewalBeforeFault(run);
  EXPECT_EQ(run.All(kSent, 0, s + 0.1).at(0).verb, Verb::kUpdate);
  EXPECT_NEAR(run.First(kSent, 0, s + 0.1), s + 2, 1e-6);
  EXPECT_NEAR(run.First(kExited, 0), s + 12, 1e-6);
  EXPECT_EQ(run.First(kSent, 0, s + 2.1), run.First(kStarted, 0, s));
  EXPECT_THAT(NextTerm(run) - run.First(kAnswered, 0, s + 12),
              Between(15, 19.4));
}

TEST_P(Incident, Volcano3835WithAStandbyThereIsNoOverlap) {
  Scenario scenario = Bundled("incidents/volcano-3835");
  scenario.candidates.push_back(scenario.candidates[0]);
  scenario.candidates[1].name = "standby";
  scenario.candidates[1].start = sim::Range::Exactly(std::chrono::seconds(1));
  const Replay run(scenario, GetParam());
  EXPECT_THAT(NextTerm(run) - RenewalBeforeFault(run), Between(15, 23.8));
  EXPECT_THAT(run.outcome.verdict.violations, IsEmpty());
}

}  // namespace
}  // namespace tenure::model
