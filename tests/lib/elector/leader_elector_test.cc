#include "lib/elector/leader_elector.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/match.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/lib/elector/elector_fixture.h"
#include "tests/lib/kube/mock_server.h"
#include "tests/lib/kube/sandbox.h"

namespace tenure {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using testing::Eventually;
using ::testing::HasSubstr;
using testing::MockRequest;
using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace)

TEST_F(LeaderElectorTest, LeadsRenewsAndReleases) {
  LeaderElector& elector = Start();
  const Term term = terms_.at(0);
  const MonoTime first_deadline = term.deadline();
  ASSERT_TRUE(Renews(elector, 2));
  EXPECT_TRUE(term.SleepFor(1ms));
  EXPECT_GT(term.deadline(), first_deadline);
  EXPECT_TRUE(elector.leading());
  EXPECT_TRUE(elector.health().ok());
  EXPECT_EQ(elector.lease(), "default/lock");
  EXPECT_EQ(elector.leader(), elector.identity());
  EXPECT_THAT(server_.holder(), ::testing::MatchesRegex("me_[0-9a-f]{16}"));

  const std::string identity = elector.identity();
  electors_.clear();
  EXPECT_FALSE(term.SleepFor(Duration::max()));
  EXPECT_THAT(stops_.all(), ElementsAre(StopReason::kShutdown));
  EXPECT_THAT(leaders_.all(), ElementsAre(identity, ""));
  EXPECT_EQ(server_.holder(), "");
}

TEST_F(LeaderElectorTest, ExplainsTheWaitAfterCreatingTheLeaseAndNoOther) {
  options_.timings.missing_lease_wait = 300ms;
  for (const size_t term : {0, 1}) {
    Start();
    terms_.at(term);
    electors_.clear();
    EXPECT_THAT(
        log_.all(),
        Contains(HasSubstr("claimed the new Lease; waiting 300ms")).Times(1));
  }
}

TEST_F(LeaderElectorTest, ResigningHandsOverToATwinWithALargerToken) {
  LeaderElector& first = Start();
  const Term old_term = terms_.at(0);
  LeaderElector& twin = Start();
  ASSERT_TRUE(Eventually([&] { return twin.counters().watch_events > 0; }));
  EXPECT_EQ(twin.leader(), first.identity());
  EXPECT_FALSE(twin.leading());
  first.Resign();
  EXPECT_GT(terms_.at(1).fencing_token(), old_term.fencing_token());
  EXPECT_TRUE(twin.leading());
  EXPECT_EQ(old_term.Wait(), StopReason::kResigned);
}

TEST_F(LeaderElectorTest, BlockedCallbacksDelayNeitherRenewalNorTheEnd) {
  options_.on_start = [this](const Term& term) {
    terms_.Add(term);
    unblocked_.wait(false);
  };
  options_.log = options_.on_new_leader = [this](const std::string&) {
    unblocked_.wait(false);
  };
  LeaderElector& elector = Start();
  const Term term = terms_.at(0);
  ASSERT_TRUE(Renews(elector, 5));
  AnswerAllWith("");
  EXPECT_EQ(stops_.at(0), StopReason::kDeadline);
  EXPECT_FALSE(term.valid());
  EXPECT_TRUE(Reports(elector, "the work has outlived its term"));

  server_.SetScript(nullptr);
  Unblock();
  EXPECT_GT(terms_.at(1).fencing_token(), term.fencing_token());
  EXPECT_FALSE(term.valid());
  EXPECT_EQ(elector.counters().losses, 1);
}

TEST_F(LeaderElectorTest, KeepsTheLeaseUntilOnStopHasReturned) {
  options_.on_stop = [this](StopReason) { unblocked_.wait(false); };
  LeaderElector& elector = Start();
  const Term term = terms_.at(0);
  elector.Shutdown();
  EXPECT_EQ(term.Wait(), StopReason::kShutdown);
  const MonoTime stop_by = term.stop_by();
  // More than a second's worth: the limit moves with the first renewal of each.
  ASSERT_TRUE(Renews(elector, 25));
  EXPECT_GT(term.stop_by(), stop_by);
  EXPECT_EQ(server_.holder(), elector.identity());
  Unblock();
  elector.Wait();
  EXPECT_EQ(server_.holder(), "");
}

TEST_F(LeaderElectorTest, WorkThatReturnsGivesUpTheLease) {
  options_.on_start = [](const Term&) {};
  Start();
  EXPECT_EQ(stops_.at(0), StopReason::kWorkEnded);
  EXPECT_EQ(leaders_.at(1), "");
}

TEST_F(LeaderElectorTest, WorkThatStallsLosesItsTerm) {
  options_.timings.progress_timeout = 700ms;
  Start();
  const Term term = terms_.at(0);
  for (int i = 0; i < 50; ++i) {
    term.ReportProgress();
    ASSERT_TRUE(term.SleepFor(20ms));
  }
  EXPECT_EQ(stops_.at(0), StopReason::kNoProgress);
}

TEST_F(LeaderElectorTest, FinishesWhenDeposedIfNotToRejoin) {
  options_.rejoin = false;
  LeaderElector& elector = Start();
  terms_.at(0);
  server_.SetHolder("usurper");
  elector.Wait();
  EXPECT_THAT(stops_.all(), ElementsAre(StopReason::kDeposed));
  EXPECT_EQ(elector.leader(), "usurper");
  EXPECT_EQ(server_.holder(), "usurper");
}

TEST_F(LeaderElectorTest, KeepsItsTermThroughATokenRotation) {
  dir_.Write("token", "old");
  dir_.Write("config", server_.Kubeconfig("tokenFile: token"));
  LeaderElector& elector = Start();
  const Term term = terms_.at(0);
  dir_.Write("token", "new");
  server_.SetScript(
      [](const MockRequest& request) -> std::optional<std::string> {
        if (request.token == "new") return std::nullopt;
        return testing::Refusal(401, "Unauthorized");
      });
  ASSERT_TRUE(Renews(elector, 3));
  EXPECT_TRUE(term.valid());
  EXPECT_TRUE(elector.health().ok());
}

TEST_F(LeaderElectorTest, APluginThatFailsAtTheStartIsRunAgain) {
  dir_.Write("config", server_.Kubeconfig(testing::kPluginUser));
  dir_.Write("plugin", "#!/bin/sh\nexit 3");
  LeaderElector& elector = Start();
  ASSERT_TRUE(Reports(elector, "exited with status 3"));
  EXPECT_TRUE(absl::IsUnauthenticated(elector.health()));
  dir_.Write("plugin", std::string("#!/bin/sh\n") + testing::kIssueToken);
  terms_.at(0);
  EXPECT_TRUE(elector.health().ok());
  EXPECT_EQ(server_.requests().front().token, "issued");
}

TEST_F(LeaderElectorTest, ARefusedWriteIsUnhealthyAndLoggedOnce) {
  server_.SetScript(
      [](const MockRequest& request) -> std::optional<std::string> {
        if (request.method == "GET") return std::nullopt;
        return testing::Refusal(403, "forbidden");
      });
  LeaderElector& elector = Start();
  ASSERT_TRUE(
      Eventually([&] { return elector.counters().failed_requests > 5; }));
  EXPECT_TRUE(absl::IsPermissionDenied(elector.health()));
  server_.SetScript(nullptr);
  terms_.at(0);
  EXPECT_TRUE(elector.health().ok());
  electors_.clear();
  EXPECT_THAT(log_.all(), Contains(HasSubstr("Bind a Role")).Times(1));
}

TEST_F(LeaderElectorTest, AFollowerThatMayNotUpdateIsNeverHealthyUntilItMay) {
  server_.SetHolder("other");
  AnswerDryRunsWith(testing::Refusal(403, "forbidden"));
  LeaderElector& elector = Start();
  // For longer than the refusal of a real request is remembered.
  const MonoTime until = Term::Now() + 2500ms;
  while (Term::Now() < until) {
    ASSERT_FALSE(elector.health().ok());
    std::this_thread::sleep_for(100us);
  }
  EXPECT_TRUE(Reports(elector, "cannot update the Lease default/lock"));
  EXPECT_TRUE(absl::IsPermissionDenied(elector.health()));
  server_.SetScript(nullptr);
  EXPECT_TRUE(Healthy(elector));
}

TEST_F(LeaderElectorTest, TheCreatorOfTheLeaseIsCheckedWhileItWaits) {
  options_.timings.missing_lease_wait = 1h;
  AnswerDryRunsWith(testing::Refusal(403, "forbidden"));
  EXPECT_TRUE(Reports(Start(), "in a dry run, cannot update"));
}

// The mock ignores `dryRun`, as a careless proxy might.
TEST_F(LeaderElectorTest, ADryRunIsRareAndCannotChangeTheLease) {
  server_.SetHolder("other");
  const MonoTime began = Term::Now();
  LeaderElector& elector = Start();
  ASSERT_TRUE(Eventually([&] { return elector.counters().requests > 10; }));
  EXPECT_TRUE(Healthy(elector));
  const int dry_runs = DryRuns();
  EXPECT_GE(dry_runs, 1);
  EXPECT_LE(dry_runs, 1 + (Term::Now() - began) / 1s);
  server_.SetHolder("");
  // The third write, after the two above.
  EXPECT_EQ(terms_.at(0).fencing_token(), 3);
}

TEST_F(LeaderElectorTest, ADryRunThatProvesNothingIsNotIllHealth) {
  server_.SetHolder("other");
  for (const std::string& answer :
       {testing::Refusal(400, "dryRun is not supported"),
        testing::Refusal(500, "oops"), std::string()}) {
    AnswerDryRunsWith(answer);
    const int before = DryRuns();
    EXPECT_TRUE(Healthy(Start())) << answer;
    EXPECT_TRUE(Eventually([&] { return DryRuns() > before; }));
    electors_.clear();
  }
  EXPECT_THAT(log_.all(), Contains(HasSubstr("dry run")).Times(0));
}

TEST_F(LeaderElectorTest, ADryRunThatMeetsARotatedTokenReadsTheNewOne) {
  server_.SetHolder("other");
  dir_.Write("token", "old");
  dir_.Write("config", server_.Kubeconfig("tokenFile: token"));
  server_.SetScript(
      [this](const MockRequest& request) -> std::optional<std::string> {
        if (!request.is_dry_run() || request.token == "new") return {};
        dir_.Write("token", "new");
        return testing::Refusal(401, "Unauthorized");
      });
  EXPECT_TRUE(Healthy(Start()));
  electors_.clear();
  EXPECT_THAT(log_.all(), Contains(HasSubstr("401")).Times(0));
}

TEST_F(LeaderElectorTest, PollsWhenItMayNotWatch) {
  server_.SetHolder("other");
  server_.SetScript(
      [](const MockRequest& request) -> std::optional<std::string> {
        if (!request.is_watch()) return std::nullopt;
        return testing::Refusal(403, "forbidden");
      });
  LeaderElector& elector = Start();
  ASSERT_TRUE(
      Eventually([&] { return elector.counters().failed_requests > 0; }));
  EXPECT_TRUE(Healthy(elector));
  server_.SetHolder("");
  EXPECT_TRUE(terms_.at(0).valid());
}

TEST_F(LeaderElectorTest, ASilentServerIsUnhealthyAndDoesNotHoldUpShutdown) {
  AnswerAllWith("");
  LeaderElector& elector = Start();
  EXPECT_TRUE(Reports(elector, "did not answer in time"));
  elector.Shutdown();
  elector.Wait();
  EXPECT_TRUE(Eventually([&] { return server_.open_connections() == 0; }));
}

TEST_F(LeaderElectorTest, RefusesBadOptionsBeforeAnyRequest) {
  const auto error = [this](void (*spoil)(ElectorOptions&)) {
    ElectorOptions options = options_;
    spoil(options);
    return LeaderElector::Start(options).status().ToString();
  };
  EXPECT_THAT(error([](auto& o) { o.on_start = nullptr; }),
              HasSubstr("on_start"));
  EXPECT_THAT(error([](auto& o) { o.lease = "a/B"; }),
              HasSubstr("name a Lease"));
  EXPECT_THAT(error([](auto& o) { o.identity = "\n"; }), HasSubstr("identity"));
  EXPECT_THAT(error([](auto& o) { o.timings.renew_deadline = 2s; }),
              HasSubstr("renew_deadline 2s >= lease_duration 2s"));
  EXPECT_THAT(error([](auto& o) { o.cluster.context = "x"; }),
              HasSubstr("no context \"x\""));
  EXPECT_TRUE(server_.requests().empty());
}

TEST_F(LeaderElectorTest, WarnsInAPodIfClientGoWouldUseAnotherLease) {
  dir_.Write("pod/token", "t");
  dir_.Write("pod/namespace", "shop");
  options_.cluster.service_account_directory = dir_.Path("pod");
  setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1", 1);
  for (const char* lease : {"lock", "default/lock"}) {
    options_.lease = lease;
    EXPECT_EQ(Start().lease(), "default/lock");
    electors_.clear();
  }
  unsetenv("KUBERNETES_SERVICE_HOST");
  EXPECT_THAT(log_.all(),
              Contains(AllOf(HasSubstr("default/lock"), HasSubstr("shop/lock"),
                             HasSubstr("NAMESPACE/NAME")))
                  .Times(1));
}

TEST_F(LeaderElectorTest, TheExampleLeadsAndReleases) {
  server_.SetHolder("");
  testing::Child example({"lib/example/example", "lock"}, dir_.Path("out"),
                         {"KUBECONFIG=" + dir_.Path("config")});
  ASSERT_TRUE(Eventually([&] {
    return absl::StrContains(dir_.Read("out"), "working with token 2");
  }));
  example.Signal(SIGTERM);
  EXPECT_EQ(example.Wait(), 0) << dir_.Read("out");
  EXPECT_EQ(server_.holder(), "");
}

TEST_F(LeaderElectorTest, TheDefaultLogDelaysNoExit) {
  const os::Fd stalled = testing::FullPipe(dir_.Path("stalled"));
  server_.SetHolder("other");
  testing::Child example({"lib/example/example", "lock"}, dir_.Path("stalled"),
                         {"KUBECONFIG=" + dir_.Path("config")});
  ASSERT_TRUE(Eventually([&] { return server_.requests().size() > 1; }));
  example.Signal(SIGTERM);
  EXPECT_EQ(example.Wait(), 0);
}

TEST_F(LeaderElectorTest, ControlCharactersFromOutsideStayText) {
  options_.identity = "me\u009b";
  options_.cluster.kubeconfig = dir_.Write("file\x1b", server_.Kubeconfig());
  server_.SetHolder("holder\x1b\u009b");
  LeaderElector& elector = Start();
  EXPECT_EQ(leaders_.at(0), "holder\x1b\u009b");
  AnswerAllWith(testing::Refusal(401, "message\u009b"));
  EXPECT_TRUE(Reports(elector, R"(message\xc2\x9b)"));
  electors_.clear();
  for (const char* text : {R"(me\xc2\x9b)", R"(holder\x1b\xc2\x9b)",
                           R"(message\xc2\x9b)", R"(file\x1b)"}) {
    EXPECT_THAT(log_.all(), Contains(HasSubstr(text)));
  }
  options_.cluster.kubeconfig = "absent\x1b";
  EXPECT_THAT(LeaderElector::Start(options_).status().ToString(),
              HasSubstr(R"(absent\x1b)"));
}

TEST(LinkingTest, AProgramThatUsesTheLibraryGetsNothingElseOfTheProject) {
  const std::string targets = os::ReadFile("tests/lib/elector/linked").value();
  EXPECT_THAT(targets, HasSubstr("//lib/core:core"));
  for (const char* outside : {"//sim", "//model", "//tools:", "//tools/cli",
                              "//tools/commands", "protobuf", "gflags"}) {
    EXPECT_THAT(targets, ::testing::Not(HasSubstr(outside)));
  }
}

}  // namespace
}  // namespace tenure
