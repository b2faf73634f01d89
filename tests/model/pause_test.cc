// What pausing achieves in virtual time.

#include <string>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "model/explore/failover.h"
#include "tests/support/scenarios.h"

namespace tenure::model {
namespace {

using enum EventKind;
using std::chrono::milliseconds;
using ::testing::IsEmpty;

Scenario Three(const std::string& rest, const std::string& fields = "") {
  return Inline(absl::StrCat(
      R"(network { latency: "5ms" } defaults { on_loss: PAUSE )", fields,
      R"(} candidate { name: "a" } candidate { replicas: 2 start: "20s" } )",
      rest));
}

FailoverReport Measure(const Scenario& scenario, uint64_t runs) {
  return OrDie(MeasureFailover(ModelRunner(), scenario, 1, runs, 2));
}

TEST(Pause, TheSameWorkResumesWithinAPeriodAndARoundTrip) {
  for (const char* kind :
       {"refuse {}", "partition {}", "hold {}", "reject { status: 503 }",
        R"(reject { status: 429 retry_after: "1s" })"}) {
    // Short outages meet the deadline and the lease's end, so they get more.
    for (const auto& [length, runs] :
         {std::pair("1s..30s", 3000), {"30s..10m", 200}}) {
      SCOPED_TRACE(absl::StrCat(kind, " for ", length));
      const FailoverReport report = Measure(
          Three(absl::StrCat("duration: ", runs > 200 ? R"("90s")" : R"("11m")",
                             R"( fault { at: "30s..32s" for: ")", length, "\" ",
                             kind, "}")),
          runs);
      EXPECT_EQ(report.runs_same_process, runs);
      EXPECT_EQ(report.losses + report.runs_with_overlap, 0);
      ASSERT_EQ(report.recovery.size(), runs);
      // Zero would mean that no outage had ever stopped the work.
      EXPECT_GT(report.recovery.max(), Duration(0));
      EXPECT_LE(report.recovery.max(), milliseconds(2010));
    }
  }
}

TEST(Pause, FailoverAfterACrashIsNoSlower) {
  const FailoverReport report = Measure(
      Three(R"(duration: "1m" fault { at: "30s..32s" on: "a" crash {} })"),
      10'000);
  EXPECT_EQ(report.runs_without_successor + report.runs_same_process, 0);
  EXPECT_LE(report.since_last_renewal.max(), milliseconds(15'050));
}

TEST(Pause, AHolderThatAloneWasCutOffIsReplacedAndNeverActsAgain) {
  const Replay run(Three(
      R"(duration: "2m" fault { at: "30s" for: "40s" on: "a" partition {} })"));
  EXPECT_THAT(run.outcome.verdict.violations, IsEmpty());
  EXPECT_GT(run.First(kPauseNotice, 0), 30);
  EXPECT_EQ(run.First(kWorkPaused, 0), run.First(kPauseNotice, 0));
  EXPECT_LE(run.outcome.verdict.max_leaderless, milliseconds(5050));
  EXPECT_THAT(run.All(kWorkResumed, 0), IsEmpty());
  EXPECT_NEAR(run.First(kStopNotice, 0), 70, 1);
}

TEST(Pause, WorkFinishesItsStepBeforeItWaits) {
  const Replay run(
      Three(R"(duration: "2m" fault { at: "30s" for: "40s" refuse {} })",
            R"(work { step_time: "3s" })"));
  const double late = run.First(kWorkPaused, 0) - run.First(kPauseNotice, 0);
  EXPECT_GT(late, 0);
  EXPECT_LE(late, 3);
  EXPECT_NEAR(run.First(kWorkResumed, 0), 70, 1.1);
}

TEST(Pause, AFrozenLeaderThatNobodyReplacedResumes) {
  const Replay run(Inline(R"(duration: "2m" candidate { on_loss: PAUSE }
                             fault { at: "30s" for: "40s" pause {} })"));
  EXPECT_THAT(run.outcome.verdict.violations, IsEmpty());
  EXPECT_EQ(run.First(kWorkResumed, 0), run.First(kResumeNotice, 0));
  EXPECT_GT(run.First(kWorkResumed, 0), 70);
}

TEST(Bench, ARestartedProcessIsNotTheSameOne) {
  const FailoverReport report = Measure(
      Inline(
          R"(duration: "2m" candidate { on_loss: EXIT restart { after: "0s" } }
                fault { at: "30s" for: "20s" refuse {} })"),
      20);
  EXPECT_EQ(report.runs_same_process, 0);
  EXPECT_EQ(report.recovery.size(), 20);
  // The new process waits out the record of the old one.
  EXPECT_GE(report.recovery.min(), std::chrono::seconds(15));
}

}  // namespace
}  // namespace tenure::model
