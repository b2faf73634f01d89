// Runs `tenure exec` as a user would, with shell scripts for commands.

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <array>
#include <csignal>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/lib/kube/mock_server.h"
#include "tests/lib/kube/sandbox.h"
#include "tests/tools/exec/exec_fixture.h"

namespace tenure::exec {
namespace {

using ::testing::AllOf;
using testing::Child;
using testing::Eventually;
using ::testing::HasSubstr;
using testing::MockRequest;

// Three processes that ignore TERM. One has left the process group.
constexpr char kStubborn[] = R"(trap '' TERM
  sleep 100 & echo $! >>pids
  setsid sleep 100 & echo $! >>pids
  echo $$ >>pids; echo ready; wait)";

TEST_F(ExecTest, PassesTheTokenInAndTheStatusOutAndReleases) {
  Run("echo \"<$TENURE_FENCING_TOKEN $TENURE_LEASE ${TENURE_IDENTITY%_*}>\"; "
      "exit 7",
      {"--identity=$(a) b"});
  EXPECT_EQ(tenure_->Wait(), 7);
  EXPECT_TRUE(Prints("<2 shop/lock $(a) b>"));
  EXPECT_EQ(server_.holder(), "");
}

TEST_F(ExecTest, ReportsDeathBySignalAsAShellDoes) {
  Run("kill -USR2 $$", {"--release=false"});
  EXPECT_EQ(tenure_->Wait(), 128 + SIGUSR2);
  EXPECT_NE(server_.holder(), "");
}

TEST_F(ExecTest, AFollowerRunsNothingAndStopsCleanly) {
  server_.SetHolder("other");
  Run("echo ran >ran");
  ASSERT_TRUE(Prints("the Lease names other"));
  tenure_->Signal(SIGHUP);
  tenure_->Signal(SIGTERM);
  EXPECT_EQ(tenure_->Wait(), 0);
  EXPECT_EQ(dir_.Read("ran"), "");
  EXPECT_EQ(server_.holder(), "other");
}

TEST_F(ExecTest, ForwardsSignals) {
  Run("trap 'echo got-hup' HUP; trap 'exit 9' INT; echo ready; "
      "while :; do sleep 0.02; done");
  ASSERT_TRUE(Prints("ready"));
  tenure_->Signal(SIGHUP);
  EXPECT_TRUE(Prints("got-hup"));
  tenure_->Signal(SIGINT);
  EXPECT_EQ(tenure_->Wait(), 9);
}

TEST_F(ExecTest, KeepsRenewingThroughADrainLongerThanTheLease) {
  Run("trap 'sleep 2.5; exit 5' TERM; echo ready; while :; do sleep 0.02; done",
      {"--drain_time=1m"});
  ASSERT_TRUE(Prints("ready"));
  tenure_->Signal(SIGTERM);
  EXPECT_EQ(tenure_->Wait(), 5);
}

TEST_F(ExecTest, KillsWhatIgnoresTermAndOnlyThenReleases) {
  WatchForRelease();
  Run(kStubborn);
  ASSERT_TRUE(Prints("ready"));
  ASSERT_EQ(Survivors(), 3);
  tenure_->Signal(SIGTERM);
  EXPECT_EQ(tenure_->Wait(), 128 + SIGKILL);
  EXPECT_EQ(dir_.Read("alive_at_release"), "0");
}

TEST_F(ExecTest, ClearsUpAfterACommandThatEnds) {
  WatchForRelease();
  Run("trap '' TERM; setsid sleep 100 & echo $! >pids; exit 3");
  EXPECT_EQ(tenure_->Wait(), 3);
  EXPECT_EQ(dir_.Read("alive_at_release"), "0");
}

TEST_F(ExecTest, StopsTheCommandOnALossAndStartsItAgain) {
  Run("trap 'echo got-term; exit' TERM; echo \"run $TENURE_FENCING_TOKEN\" "
      ">>runs;"
      "echo ready; sleep 100 & wait");
  ASSERT_TRUE(Prints("ready"));
  server_.SetScript([](const MockRequest&) { return ""; });
  EXPECT_TRUE(Prints("got-term"));
  server_.SetScript(nullptr);
  EXPECT_TRUE(Eventually(
      [&] { return absl::StrContains(dir_.Read("runs"), "\nrun"); }));
  EXPECT_TRUE(tenure_->Running());
}

TEST_F(ExecTest, ExitsOnALossIfAskedTo) {
  Run(kStubborn, {"--exit_on_loss"});
  ASSERT_TRUE(Prints("ready"));
  server_.SetHolder("usurper");
  EXPECT_EQ(tenure_->Wait(), 75);
  EXPECT_EQ(Survivors(), 0);
}

TEST_F(ExecTest, NothingOutlivesAKilledTenure) {
  // With such a lease, no deadline can be what kills them.
  Run(kStubborn, {"--lease_duration=1h", "--renew_deadline=30m"});
  ASSERT_TRUE(Prints("ready"));
  tenure_->Signal(SIGKILL);
  EXPECT_TRUE(Eventually([&] { return Survivors() == 0; }));
}

TEST_F(ExecTest, NothingOutlivesTheTermOfAFrozenTenure) {
  Run(kStubborn);
  ASSERT_TRUE(Prints("ready"));
  tenure_->Signal(SIGSTOP);
  EXPECT_TRUE(Eventually([&] { return Survivors() == 0; }));
  tenure_->Signal(SIGCONT);
  EXPECT_TRUE(Eventually([&] { return Survivors() == 3; }));
}

TEST_F(ExecTest, NothingOutlivesTheTermOfAFrozenGuard) {
  Run(kStubborn);
  ASSERT_TRUE(Prints("ready"));
  kill(GuardPid(), SIGSTOP);
  server_.SetHolder("usurper");
  EXPECT_TRUE(Eventually([&] { return Survivors() == 0; }));
}

TEST_F(ExecTest, NothingOutlivesAKilledGuard) {
  WatchForRelease();
  Run(kStubborn);
  ASSERT_TRUE(Prints("ready"));
  kill(GuardPid(), SIGKILL);
  EXPECT_EQ(tenure_->Wait(), 128 + SIGKILL);
  EXPECT_EQ(dir_.Read("alive_at_release"), "0");
}

TEST_F(ExecTest, TheGroupDiesEvenIfTenureAndTheGuardDieTogether) {
  Run("sleep 100 & echo $! >>pids; echo $$ >>pids; echo ready; wait");
  ASSERT_TRUE(Prints("ready"));
  const pid_t guard = GuardPid();
  // Frozen, it can do as little as if it were dead.
  ASSERT_TRUE(Freeze(tenure_->pid()));
  kill(guard, SIGKILL);
  EXPECT_TRUE(Eventually([&] { return Survivors() == 0; }));
}

TEST_F(ExecTest, AFrozenGuardStillKillsWhenTenureIsKilled) {
  Run(kStubborn, {"--lease_duration=1h", "--renew_deadline=30m"});
  ASSERT_TRUE(Prints("ready"));
  ASSERT_TRUE(Freeze(tenure_->pid()));
  ASSERT_TRUE(Freeze(GuardPid()));
  tenure_->Signal(SIGKILL);
  EXPECT_TRUE(Eventually([&] { return Survivors() == 0; }));
}

TEST_F(ExecTest, AFrozenGuardDoesNotHoldUpAFollowersExit) {
  server_.SetHolder("other");
  Run("true");
  ASSERT_TRUE(Prints("the Lease names other"));
  ASSERT_TRUE(Freeze(GuardPid()));
  tenure_->Signal(SIGTERM);
  EXPECT_EQ(tenure_->Wait(), 0);
}

TEST_F(ExecTest, AFollowerWhoseGuardIsKilledExitsAsALeaderDoes) {
  server_.SetHolder("other");
  Run("true");
  ASSERT_TRUE(Prints("the Lease names other"));
  kill(GuardPid(), SIGKILL);
  EXPECT_EQ(tenure_->Wait(), 128 + SIGKILL);
  EXPECT_TRUE(Prints("the guard process died"));
}

// It adopts a plugin's orphans as a subreaper, just as it would as pid 1.
TEST_F(ExecTest, ReapsTheOrphansThatItAdopts) {
  server_.SetHolder("other");
  UsePlugin("for i in 1 2 3; do sleep 100 >/dev/null & echo $! >>pids; done");
  Run("true");
  ASSERT_TRUE(Prints("the Lease names other"));
  ASSERT_EQ(testing::ChildrenOf(tenure_->pid()).size(), 4);
  for (const pid_t orphan : Pids()) kill(orphan, SIGKILL);
  EXPECT_TRUE(Eventually(
      [&] { return testing::ChildrenOf(tenure_->pid()).size() == 1; }));
  EXPECT_TRUE(tenure_->Running());
}

TEST_F(ExecTest, AStalledLogDelaysNoNewTermReleaseOrExit) {
  StallTheLog();
  Run("trap '' TERM; echo run >>runs; echo blocked >&2");
  ASSERT_TRUE(Writes("runs", "run"));
  server_.SetHolder("");
  ASSERT_TRUE(Writes("runs", "run\nrun"));
  tenure_->Signal(SIGTERM);
  EXPECT_EQ(tenure_->Wait(), 128 + SIGKILL);
  EXPECT_EQ(server_.holder(), "");
}

TEST_F(ExecTest, ACommandThatCannotStartReleasesWhateverTheLogDoes) {
  const std::string script = dir_.Write("script", "#!/no/such/shell\n");
  Launch({script});
  EXPECT_EQ(tenure_->Wait(), 127);
  EXPECT_TRUE(Prints("cannot run " + script + ": No such file"));
  StallTheLog();
  Launch({script});
  EXPECT_EQ(tenure_->Wait(), 127);
  EXPECT_EQ(server_.holder(), "");
  dir_.Write("config", "clusters: [");
  Launch({script});
  EXPECT_EQ(tenure_->Wait(), 2);
}

TEST_F(ExecTest, APluginIsHeardAndAStalledLogDoesNotBlockIt) {
  UsePlugin("echo logging-in >&2");
  Run("exit 7");
  EXPECT_EQ(tenure_->Wait(), 7);
  EXPECT_TRUE(Prints("logging-in\n"));
  StallTheLog();
  Run("exit 7");
  EXPECT_EQ(tenure_->Wait(), 7);
}

TEST_F(ExecTest, StopsAtOnceWhileTheFirstPluginRuns) {
  UsePlugin("echo $$ >pids; exec sleep 100");
  for (const int signal : {SIGINT, SIGTERM}) {
    dir_.Write("pids", "");
    Run("true");
    ASSERT_TRUE(Writes("pids", "\n"));
    tenure_->Signal(signal);
    EXPECT_EQ(tenure_->Wait(), 0);
    EXPECT_EQ(Survivors(), 0);
  }
  EXPECT_TRUE(server_.requests().empty());
}

TEST_F(ExecTest, StopsWhileReadingTheKubeconfigHangs) {
  const std::string path = dir_.Path("fifo");
  ASSERT_EQ(mkfifo(path.c_str(), S_IRWXU), 0);
  Run("true", {"--kubeconfig=" + path});
  os::Fd writer;
  // This succeeds only once it has a reader.
  ASSERT_TRUE(Eventually([&] {
    writer = os::Fd(open(path.c_str(), O_WRONLY | O_NONBLOCK));
    return writer.valid();
  }));
  tenure_->Signal(SIGTERM);
  EXPECT_EQ(tenure_->Wait(), 0);
}

TEST_F(ExecTest, RunsAFailedPluginAgainAndReportsItsStatus) {
  UsePlugin("test -e tried || { touch tried; exit 3; }");
  Run("exit 7");
  EXPECT_EQ(tenure_->Wait(), 7);
  EXPECT_THAT(dir_.Read("out"), HasSubstr("exited with status 3"));
}

TEST_F(ExecTest, ControlCharactersInNamesStayText) {
  const std::string name = "\x1b[2J\u009bé";
  for (const std::string& word :
       {name, "--kubeconfig=" + name, "--http=" + name, "--lease=" + name}) {
    dir_.Write("out", "");
    Launch({word, "true"});
    EXPECT_EQ(tenure_->Wait(), 2);
    EXPECT_THAT(dir_.Read("out"), HasSubstr(R"(\x1b[2J\xc2\x9bé)"));
  }
}

TEST_F(ExecTest, ServesHealthAndMetrics) {
  const int port = testing::ListenOnLoopback().port;
  Run("echo ready; sleep 100",
      {absl::StrCat("--http=127.0.0.1:", port), R"(--identity=a_"}\)"});
  ASSERT_TRUE(Prints("ready"));
  ASSERT_TRUE(Eventually([&] { return !Fetch(port, "GET /").empty(); }));
  std::vector<os::Fd> idle_clients(100);
  for (os::Fd& client : idle_clients) client = testing::ConnectToLoopback(port);
  EXPECT_THAT(Fetch(port, "GET /healthz?verbose"), HasSubstr("200 OK"));
  EXPECT_THAT(
      Fetch(port, "GET /metrics"),
      AllOf(HasSubstr(
                R"(tenure_leading{lease="shop/lock",identity="a_\"}\\"} 1)"),
            ::testing::ContainsRegex("tenure_terms_total[^\n]*\"[}] 1\n")));
  EXPECT_THAT(Fetch(port, "GET /other"), HasSubstr("404"));
  EXPECT_THAT(Fetch(port, "POST /healthz"), HasSubstr("405"));

  server_.SetScript(
      [](const MockRequest&) { return testing::Refusal(403, "no"); });
  ASSERT_TRUE(Prints("Bind a Role"));
  EXPECT_THAT(Fetch(port, "GET /healthz"),
              AllOf(HasSubstr("503"), HasSubstr("Bind a Role")));
  EXPECT_THAT(dir_.Read("out"), ::testing::Not(HasSubstr("secret-token")));
}

TEST_F(ExecTest, AFollowerThatMayNotUpdateIsNotReady) {
  const int port = testing::ListenOnLoopback().port;
  server_.SetHolder("other");
  server_.SetScript(
      [](const MockRequest& request) -> std::optional<std::string> {
        if (request.method != "PUT") return std::nullopt;
        return testing::Refusal(403, "forbidden");
      });
  Run("true", {absl::StrCat("--http=127.0.0.1:", port)});
  ASSERT_TRUE(Prints("cannot update the Lease"));
  EXPECT_THAT(Fetch(port, "GET /healthz"),
              AllOf(HasSubstr("503"), HasSubstr("Bind a Role")));
}

TEST_F(ExecTest, FlagsEndAtTheCommandsFirstWord) {
  Launch({"--identity", "me", "echo", "<", "--release=false", "--help", "-h",
          "--other", ">"});
  EXPECT_EQ(tenure_->Wait(), 0);
  EXPECT_THAT(dir_.Read("out"),
              HasSubstr("< --release=false --help -h --other >"));
  EXPECT_EQ(server_.holder(), "");
}

TEST_F(ExecTest, HelpBeforeTheCommandIsOurs) {
  Launch({"--identity", "me", "--help", "echo"});
  EXPECT_EQ(tenure_->Wait(), 0);
  EXPECT_THAT(dir_.Read("out"), HasSubstr("Usage: tenure exec"));
  EXPECT_TRUE(server_.requests().empty());
}

TEST_F(ExecTest, BadUsageExitsWithTwoBeforeAnyRequest) {
  const struct {
    std::vector<std::string> words;
    std::string error;
  } cases[] = {
      {{}, "needs a command"},
      {{"--lease=", "true"}, "needs a Lease"},
      {{"--lease=a/b/c", "true"}, "cannot name a Lease"},
      {{"--exit_on_loss", "true", "--", "echo"}, "write --FLAG=true"},
      {{"--release", "false", "echo"}, "write --FLAG=false"},
      {{"echo", "--", "echo"}, "echo is not a flag"},
      {{"--leese=x", "echo", "--help"}, "has no flag --leese"},
      {{"no-such-program"}, "is not on PATH"},
      {{"/"}, "is not an executable file"},
      {{"--stop_time=2s", "true"}, "no time is left to renew"},
      {{"--drain_time=soon", "true"}, "--drain_time"},
      {{"--on_loss=idle", "true"}, "rejoin, exit or pause"},
      {{"--max_pause=1s", "true"}, "needs --on_loss=pause"},
      {{"--sidecar", "--http=127.0.0.1:1", "--", "true"}, "runs no command"},
      {{"--sidecar"}, "needs --http or --leader_label"},
      {{"--leader_label=leader", "--pod=me", "true"}, "KEY=VALUE"},
      {{"--http=8080", "true"}, "is not IP:PORT"},
      {{absl::StrCat("--http=127.0.0.1:", server_.port()), "true"}, "in use"},
      {{"--kubeconfig=absent", "true"}, "absent: no such kubeconfig"},
  };
  for (const auto& [words, error] : cases) {
    dir_.Write("out", "");
    Launch(words);
    EXPECT_EQ(tenure_->Wait(), 2) << error;
    EXPECT_THAT(dir_.Read("out"), HasSubstr(error));
  }
  EXPECT_TRUE(server_.requests().empty());
}

}  // namespace
}  // namespace tenure::exec
