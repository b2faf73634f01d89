// --on_loss=pause and --progress_timeout.

#include <algorithm>
#include <csignal>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/tools/exec/exec_fixture.h"

namespace tenure::exec {
namespace {

using testing::Eventually;
using ::testing::HasSubstr;
using ::testing::Not;

// One of its two processes has left the process group.
constexpr char kWork[] = R"(trap 'echo got TERM' TERM
  setsid sleep 100 & echo $! >>pids
  echo $$ >>pids; echo ready; while :; do wait; done)";

class ExecPauseTest : public ExecTest {
 protected:
  void Lead(std::vector<std::string> flags = {}) {
    flags.emplace_back("--on_loss=pause");
    Run(kWork, flags);
    ASSERT_TRUE(Prints("ready\n"));
    ASSERT_EQ(Pids().size(), 2);
  }

  void CutOff() {
    server_.SetScript([](const testing::MockRequest&) { return ""; });
    ASSERT_TRUE(AllAre("T"));
  }

  bool AllAre(const std::string& state) {
    return Eventually([&] {
      return std::ranges::all_of(Pids(), [&](pid_t pid) {
        return testing::ProcessStat(pid).at(0) == state;
      });
    });
  }
};

TEST_F(ExecPauseTest, StopsEveryProcessAndContinuesTheSameOnes) {
  Lead();
  const std::vector<pid_t> pids = Pids();
  CutOff();
  // Nobody else may continue it.
  for (const pid_t pid : pids) {
    kill(pid, SIGCONT);
    EXPECT_TRUE(AllAre("T"));
  }
  server_.SetScript(nullptr);
  EXPECT_TRUE(AllAre("S"));
  EXPECT_TRUE(Prints("resumed"));
  EXPECT_EQ(Pids(), pids);
  tenure_->Signal(SIGTERM);
  EXPECT_TRUE(Prints("got TERM"));
}

TEST_F(ExecPauseTest, AWrapperThatStopsItselfOnWakingIsContinuedAgain) {
  Run(R"(trap 'trap - CONT; kill -STOP $$; echo went on' CONT
         sleep 100 & echo $$ >pids; echo ready; while :; do wait; done)",
      {"--on_loss=pause"});
  ASSERT_TRUE(Prints("ready\n"));
  CutOff();
  server_.SetScript(nullptr);
  EXPECT_TRUE(Prints("went on\n"));
}

TEST_F(ExecPauseTest, KillsWithoutContinuingOnceAnotherHasLed) {
  Lead({"--exit_on_loss"});
  CutOff();
  server_.SetHolder("rival");
  server_.SetScript(nullptr);
  EXPECT_EQ(tenure_->Wait(), 75);
  EXPECT_EQ(Survivors(), 0);
  EXPECT_TRUE(Prints("may not run again"));
  EXPECT_THAT(dir_.Read("out"), Not(HasSubstr("got TERM")));
}

TEST_F(ExecPauseTest, TheGuardPausesWhileTenureIsFrozen) {
  Lead();
  ASSERT_TRUE(Freeze(tenure_->pid()));
  EXPECT_TRUE(AllAre("T"));
  tenure_->Signal(SIGCONT);
  EXPECT_TRUE(AllAre("S"));
}

TEST_F(ExecPauseTest, APausedCommandDiesWithTenure) {
  Lead();
  CutOff();
  tenure_->Signal(SIGKILL);
  EXPECT_TRUE(Eventually([&] { return Survivors() == 0; }));
}

TEST_F(ExecTest, ACommandThatStopsReportingProgressLosesItsTerm) {
  Run(R"(for i in $(seq 20); do echo >"$TENURE_PROGRESS_FILE"; sleep 0.1; done
         echo hangs; exec sleep 100)",
      {"--progress_timeout=1500ms"});
  ASSERT_TRUE(Prints("stopped reporting progress"));
  const std::string out = dir_.Read("out");
  EXPECT_LT(out.find("hangs"), out.find("stopped reporting progress"));
}

}  // namespace
}  // namespace tenure::exec
