// Scenarios with services and peers: their format, and who is able to lead.

#include <algorithm>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "model/checks/judge.h"
#include "model/explore/schedule.h"
#include "model/format/scenario_writer.h"
#include "tests/support/scenarios.h"

namespace tenure::model {
namespace {

using enum EventKind;
using ::testing::HasSubstr;

constexpr char kPeers[] = R"(
  duration: "100s"
  defaults { program { command: "p" acts_from: "leads" } }
  candidate { name: "a" } candidate { name: "b" } candidate { name: "c" }
)";
constexpr char kChecks[] =
    R"(checks { stuck_after: "10s" enable: NEEDLESS_ELECTION })";
constexpr char kMajority[] = R"(able_to_lead { majority_of: ["a", "b", "c"] })";
// The candidates need the proxy (6), which needs a member of the store (3 to
// 5).
constexpr char kChain[] = R"(
  service { name: "store" replicas: 3 program { command: "s" args: "$(ADDRESS_STORE_1):1" }
            able_to_serve { majority_of: "store" } }
  service { name: "proxy" program { command: "x" ready_from: "up" } restart {}
            able_to_serve { reaches: "store" } }
  able_to_lead { reaches: "proxy" }
)";

// Every process starts at 0 s, and is ready at once.
class Timeline {
 public:
  explicit Timeline(const std::string& needs)
      : scenario_(Inline(kPeers + needs + kChecks)) {
    for (int i = 0; i < std::ssize(scenario_.candidates); ++i) {
      At(0, {kStarted, i, 1});
      if (scenario_.candidates[i].is_service) At(0, {kReady, i});
    }
  }

  Timeline& At(int second, Event event) {
    event.at = sim::Time(std::chrono::seconds(second));
    events_.push_back(event);
    return *this;
  }
  Timeline& Link(int second, int one, int other, PeerLinkState state) {
    return At(second, {.kind = kPeerLinkChanged,
                       .candidate = one,
                       .value = other,
                       .detail = state});
  }
  Timeline& Cut(int second, int one, int other) {
    return Link(second, one, other, {.blocked = true});
  }
  Timeline& Leads(int candidate, int from, int to) {
    At(from, {kWorkStarted, candidate});
    At(to, {kStopNotice, candidate, static_cast<int>(StopReason::kDeadline)});
    return At(to, {kWorkEnded, candidate});
  }

  Timeline& AllowOverlap(int seconds) {
    scenario_.checks.fenced_overlap = std::chrono::seconds(seconds);
    return *this;
  }

  Verdict Judged() {
    EventStream stream;
    Judge judge(scenario_, stream);
    std::ranges::stable_sort(events_, {}, &Event::at);
    for (const Event& event : events_) stream.Emit(event);
    return std::move(judge).Finish(sim::Time(scenario_.duration)).second;
  }
  bool IsStuck() { return Judged().Has(ViolationKind::kStuckFollower); }
  bool LosesNeedlessly() {
    return Leads(0, 1, 50).Judged().Has(ViolationKind::kNeedlessElection);
  }

 private:
  Scenario scenario_;
  std::vector<Event> events_;
};

TEST(AbleToLead, TakesAMajorityThatIncludesItself) {
  EXPECT_TRUE(Timeline(kMajority).Cut(1, 0, 1).Cut(1, 0, 2).IsStuck());
  EXPECT_FALSE(
      Timeline(kMajority).Cut(1, 0, 1).Cut(1, 0, 2).Cut(1, 1, 2).IsStuck());
  EXPECT_FALSE(Timeline(kMajority).Cut(1, 0, 1).At(1, {kFrozen, 2}).IsStuck());
  EXPECT_FALSE(Timeline(kMajority)
                   .Link(1, 0, 1, {.lossy = true})
                   .At(1, {kExited, 2})
                   .IsStuck());
  // It can connect again.
  EXPECT_TRUE(Timeline(kMajority)
                  .Link(1, 0, 1, {.newest_dead = true, .any_dead = true})
                  .At(1, {kExited, 2})
                  .IsStuck());
}

TEST(AbleToLead, FollowsWhatEachServiceNeeds) {
  EXPECT_TRUE(Timeline(kChain).At(1, {kExited, 3}).IsStuck());
  EXPECT_FALSE(Timeline(kChain).At(1, {kExited, 3}).Cut(1, 4, 5).IsStuck());
  EXPECT_FALSE(
      Timeline(kChain).At(1, {kExited, 3}).Cut(1, 6, 4).Cut(1, 6, 5).IsStuck());
  Timeline restarted(kChain);
  EXPECT_FALSE(restarted.At(1, {kExited, 6}).At(2, {kStarted, 6, 2}).IsStuck());
  EXPECT_TRUE(restarted.At(3, {kReady, 6}).IsStuck());
}

TEST(AbleToLead, AFaultThatDisablesACandidateRestartsTheCountOnce) {
  const auto pause_c = [](Timeline& timeline, int second) {
    timeline.At(second, {kFaultStarted})
        .At(second, {kFrozen, 2})
        .At(second + 1, {kThawed, 2});
  };
  Timeline harmless(kMajority);
  EXPECT_TRUE(harmless.Leads(0, 1, 85).At(92, {kFaultStarted}).IsStuck());
  Timeline once(kMajority);
  pause_c(once.Leads(0, 1, 85), 92);
  EXPECT_FALSE(once.IsStuck());
  Timeline again(kMajority);
  again.Leads(0, 1, 75);
  for (const int second : {80, 88, 96}) pause_c(again, second);
  EXPECT_TRUE(again.IsStuck());
}

TEST(AbleToLead, ACandidateOnAPoorLinkMayStillBeNextInLine) {
  const auto poor = [] {
    return Timeline(kChain)
        .Leads(0, 1, 85)
        .Link(50, 1, 6, {.lossy = true})
        .At(92, {kFaultStarted});
  };
  EXPECT_TRUE(poor().IsStuck());
  EXPECT_FALSE(poor().At(92, {kExited, 1, true}).IsStuck());
  EXPECT_FALSE(poor().Cut(92, 1, 6).IsStuck());
  EXPECT_FALSE(
      poor()
          .Link(92, 1, 6,
                {.lossy = true,
                 .delay = sim::Range::Exactly(std::chrono::minutes(1))})
          .IsStuck());
}

TEST(AbleToLead, ASmallDelayExcusesNobody) {
  for (const int milliseconds : {100, 101}) {
    const PeerLinkState slow = {
        .delay = sim::Range::Exactly(std::chrono::milliseconds(milliseconds))};
    EXPECT_EQ(
        Timeline(kMajority).Link(1, 0, 1, slow).At(1, {kExited, 2}).IsStuck(),
        milliseconds == 100);
  }
}

bool HasStuckService(Timeline& timeline) {
  return timeline.Judged().Has(ViolationKind::kStuckService);
}

TEST(StuckService, IsOneThatNoFaultKeepsFromBeingReady) {
  const Event killed = {kExited, 6, true};
  EXPECT_FALSE(HasStuckService(Timeline(kChain).At(5, killed)));
  EXPECT_TRUE(HasStuckService(Timeline(kChain).At(5, {kExited, 6})));
  EXPECT_FALSE(HasStuckService(Timeline(kChain)
                                   .At(5, killed)
                                   .At(6, {kStarted, 6, 2})
                                   .At(16, {kReady, 6})));
  EXPECT_TRUE(HasStuckService(Timeline(kChain)
                                  .At(5, killed)
                                  .At(6, {kStarted, 6, 2})
                                  .At(17, {kReady, 6})));
  // What it needs is gone.
  EXPECT_FALSE(HasStuckService(Timeline(kChain)
                                   .At(4, {kExited, 3, true})
                                   .At(4, {kExited, 4, true})
                                   .At(5, {kExited, 6})));
}

TEST(StuckService, IsNotExcusedByItsFellowsOrItsClients) {
  Timeline ensemble(kChain);
  for (const int member : {3, 4, 5}) ensemble.At(5, {kExited, member, true});
  EXPECT_FALSE(HasStuckService(ensemble.At(6, {kStarted, 3, 2})));
  EXPECT_TRUE(HasStuckService(ensemble.At(7, {kStarted, 4, 2})));
  EXPECT_TRUE(
      HasStuckService(Timeline(kChain).Cut(2, 0, 6).At(5, {kExited, 6})));
  EXPECT_FALSE(
      HasStuckService(Timeline(kChain).Cut(2, 3, 6).At(5, {kExited, 6})));
}

TEST(StuckService, IsExcusedByAFaultOnItself) {
  const Event exits = {kExited, 6};
  EXPECT_FALSE(HasStuckService(
      Timeline(kChain).Cut(2, 0, 6).Cut(2, 1, 6).Cut(2, 2, 6).At(5, exits)));
  EXPECT_FALSE(HasStuckService(
      Timeline(kChain).At(2, {kClockChanged, 6, 50'000}).At(5, exits)));

  EXPECT_FALSE(
      HasStuckService(Timeline(kChain).At(5, exits).At(6, {kKeptDown, 6})));
}

TEST(StuckService, IsTheMemberThatExitsAndNotTheOneThatWaits) {
  Timeline timeline(kChain);
  for (const int member : {3, 4, 5}) timeline.At(5, {kExited, member, true});
  timeline.At(6, {kStarted, 3, 2}).At(6, {kStarted, 4, 2}).At(7, {kExited, 4});
  const Verdict verdict = timeline.Judged();
  ASSERT_EQ(verdict.violations.size(), 1);
  EXPECT_EQ(verdict.violations[0].candidate, 4);

  Timeline all_exit(kChain);
  for (const int member : {3, 4, 5}) all_exit.At(5, {kExited, member});
  EXPECT_TRUE(HasStuckService(all_exit));
}

TEST(StuckService, IsOneThatKeepsExitingThoughItRestartsAtOnce) {
  for (const int last : {26, 32}) {
    Timeline timeline(kChain);
    for (int exit = 20; exit <= last; exit += 3) {
      timeline.At(exit, {kExited, 6})
          .At(exit, {kStarted, 6, 2})
          .At(exit, {kReady, 6});
    }
    EXPECT_EQ(HasStuckService(timeline), last == 32);
  }
}

TEST(StuckService, AddsUpTheGapsOfACrashLoop) {
  for (const int period : {14, 15}) {
    Timeline timeline(kChain);
    for (int exit = 20; exit < 60; exit += period) {
      timeline.At(exit, {kExited, 6})
          .At(exit + 4, {kStarted, 6, 2})
          .At(exit + 4, {kReady, 6});
    }
    EXPECT_EQ(HasStuckService(timeline), period == 14);
  }
}

TEST(FencedOverlap, IsAllowedOnceForATermHoweverOftenItFreezes) {
  for (const int end : {31, 32}) {
    Timeline timeline(kMajority);
    timeline.AllowOverlap(5)
        .Leads(0, 1, end)
        .Leads(1, 20, 100)
        .At(23, {kWorkPaused, 0})
        .At(29, {kWorkResumed, 0});
    EXPECT_EQ(timeline.Judged().Has(ViolationKind::kTwoLeaders), end == 32);
  }
}

TEST(FencedOverlap, ChargesEachTermWithItsOwnOverlaps) {
  const auto has_two_leaders = [](Timeline& timeline) {
    return timeline.AllowOverlap(5).Judged().Has(ViolationKind::kTwoLeaders);
  };
  EXPECT_FALSE(has_two_leaders(
      Timeline(kMajority).Leads(0, 1, 24).Leads(1, 20, 28).Leads(2, 24, 100)));
  EXPECT_TRUE(has_two_leaders(Timeline(kMajority)
                                  .Leads(0, 1, 22)
                                  .Leads(1, 20, 30)
                                  .Leads(2, 22, 100)
                                  .At(25, {kWorkPaused, 1})
                                  .At(26, {kWorkResumed, 1})));
}

TEST(AbleToLead, ALeaderThatIsCutOffServesNobody) {
  Timeline timeline(kMajority);
  timeline.Leads(0, 1, 100).Cut(10, 0, 1).Cut(20, 0, 2).Link(27, 0, 1, {});
  EXPECT_EQ(timeline.Judged().max_unserved, std::chrono::seconds(7));
}

TEST(NeedlessElection, NeedsOneMajorityThatWasCalmForTheWholeBound) {
  EXPECT_TRUE(Timeline(kMajority).Cut(45, 0, 2).LosesNeedlessly());
  EXPECT_TRUE(Timeline(kMajority)
                  .Cut(5, 0, 2)
                  .Cut(30, 0, 1)
                  .Link(40, 0, 1, {})
                  .LosesNeedlessly());
  EXPECT_FALSE(Timeline(kMajority)
                   .Cut(5, 0, 2)
                   .Cut(30, 0, 1)
                   .Link(41, 0, 1, {})
                   .LosesNeedlessly());
  // It had a majority at every moment, but not the same one.
  EXPECT_FALSE(Timeline(kMajority)
                   .Cut(5, 0, 1)
                   .Link(45, 0, 1, {})
                   .Cut(45, 0, 2)
                   .LosesNeedlessly());
  EXPECT_FALSE(Timeline(kMajority)
                   .At(44, {kFrozen, 0})
                   .At(45, {kThawed, 0})
                   .LosesNeedlessly());
  EXPECT_FALSE(Timeline(kMajority)
                   .At(5, {kClockChanged, 0, 2'000'000})
                   .LosesNeedlessly());
  EXPECT_FALSE(Timeline(kMajority)
                   .Cut(5, 0, 2)
                   .Link(5, 0, 1, {.newest_dead = true, .any_dead = true})
                   .LosesNeedlessly());
}

TEST(PeerFormat, WhatASearchDrawsCanBeSavedAndLoaded) {
  for (const char* needs : {kMajority, kChain}) {
    ScheduleDrawer drawer(Inline(std::string(kPeers) + needs + kChecks),
                          {.real_programs = true});
    std::string all;
    for (uint64_t seed = 1; seed <= 100; ++seed) {
      const std::string text = WriteScenario(drawer.Draw(seed), {});
      EXPECT_EQ(WriteScenario(Inline(text), {}), text);
      all += text;
    }
    for (const char* part : {" to: ", "direction: IN", "direction: OUT",
                             "dead_connection", "clock"}) {
      EXPECT_THAT(all, HasSubstr(part));
    }
    if (needs == kChain) {
      EXPECT_THAT(all, HasSubstr("on: \"store-2\""));
      EXPECT_THAT(all, HasSubstr("able_to_serve { reaches: \"store-1\""));
    }
  }
}

TEST(PeerFormat, RefusesWhatCouldNotWork) {
  const std::string valid = std::string(kPeers) + kMajority + kChecks + "\n";
  const std::string service =
      R"(service { name: "s" program { command: "s" } )";
  for (const auto& [text, error] :
       std::vector<std::pair<std::string, std::string>>{
           {std::string(kPeers) + kMajority,
            "test:5: able_to_lead: needs a limit"},
           {std::string(kPeers) + kChecks, "it needs able_to_lead"},
           {std::string(kPeers) + kChecks + R"(able_to_lead { reaches: "a" })",
            "is a candidate"},
           {std::string(kPeers) + R"(fault { at: "1s" to: "a" partition {} })",
            "need a `service`"},
           {std::string(kPeers) + R"(checks { fenced_overlap: "1s" })",
            "must capture the term"},
           {valid + R"(service { name: "s" })",
            "test:6: service \"s\": it needs program"},
           {valid + R"(service { name: "a" })", "\"a\" is already in use"},
           {valid + R"(service { name: "A" program { command: "s" } })",
            "variable ADDRESS_A"},
           {valid + service + "replicas: 30 }", "at most 32 processes"},
           {valid + service + R"(able_to_serve { reaches: "s" } })",
            "depend on itself"},
           {valid + R"(expect { with { name: "c" start: "1h" } })",
            "test:6: candidate \"c\": the run is over before it starts"},
           {valid + R"(candidate { pod {} })", "no fixed address"},
           {valid + R"(candidate { elector: "tenure" })",
            "leave out `elector`"},
           {valid + R"(candidate { program { ready_from: "x" } })",
            "is for a service"},
           {valid + R"-(candidate { program { args: "$(ADDRESS_D)" } })-",
            "no address \"ADDRESS_D\""},
           {valid + R"-(candidate { program { args: "$(SERVER)" } })-",
            "cluster {} adds it"},
           {valid + R"(fault { at: "1s" delete_lease {} })",
            "delete_lease needs the Lease"},
           {valid + R"(fault { after { event: RENEWED } crash {} })",
            "event: needs the Lease"},
           {valid + R"(fault { at: "1s" to: "a" crash {} })",
            "crash is not one"},
           {valid + R"(fault { at: "1s" on: "a" to: "a" refuse {} })",
            "no link to itself"},
           {valid + R"(fault { at: "1s" only: READ partition {} })",
            "does not see the requests"},
           {valid + R"(fault { at: "1s" direction: IN dead_connection {} })",
            "is for partition and refuse"},
           {valid + R"(expect { elector: "tenure" })", "no elector to replace"},
           {valid + R"(expect { on_some_seed: DUPLICATE_TERM })",
            "no acts_from captures"}}) {
    const absl::StatusOr<ScenarioFile> file = ParseScenario(text, "test");
    const absl::Status status =
        file.ok() ? file->With().status() : file.status();
    EXPECT_THAT(std::string(status.message()), HasSubstr(error)) << text;
  }
}

}  // namespace
}  // namespace tenure::model
