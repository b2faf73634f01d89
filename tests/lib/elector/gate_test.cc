#include "lib/elector/gate.h"

#include <atomic>
#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/lib/elector/elector_fixture.h"

namespace tenure {
namespace {

using ::testing::ElementsAre;
using testing::Eventually;
using ::testing::IsEmpty;

class GateTest : public LeaderElectorTest {
 protected:
  GateTest() {
    options_.pause = true;
    options_.on_start = [this](const Term& term) {
      terms_.Add(term);
      const Gate gate(term);
      while (gate.Wait()) {
        ++steps_;
        gate.term().SleepFor(std::chrono::milliseconds(5));
      }
    };
    options_.on_pause = [this] { changes_.Add("pause"); };
    options_.on_resume = [this] { changes_.Add("resume"); };
  }

  // Returns the gate of the work, which is paused.
  Gate CutOff() {
    const Gate gate(terms_.at(0));
    AnswerAllWith(testing::Refusal(http::kUnavailable, "away"));
    EXPECT_EQ(changes_.at(0), "pause");
    return gate;
  }

  Record<std::string> changes_;
  std::atomic<int> steps_ = 0;
};

TEST_F(GateTest, TheWorkWaitsAndGoesOnWithItsTokenButItsTermStaysOver) {
  LeaderElector& elector = Start();
  const Gate gate = CutOff();
  EXPECT_FALSE(gate.open() || gate.ended() || elector.leading());
  const Term first = terms_.at(0);
  ASSERT_TRUE(Eventually([&] { return Term::Now() > first.stop_by(); }));
  EXPECT_FALSE(absl::IsDeadlineExceeded(elector.health()));
  const int steps = steps_;
  ASSERT_TRUE(Reports(elector, "away"));
  EXPECT_EQ(steps_, steps);

  server_.SetScript(nullptr);
  EXPECT_EQ(changes_.at(1), "resume");
  EXPECT_TRUE(Eventually([&] { return steps_ > steps; }));
  EXPECT_TRUE(gate.open() && elector.leading());
  EXPECT_EQ(gate.fencing_token(), first.fencing_token());
  EXPECT_FALSE(first.valid());
  EXPECT_EQ(first.Wait(), StopReason::kDeadline);
  EXPECT_THAT(stops_.all(), IsEmpty());
  const ElectorCounters counted = elector.counters();
  EXPECT_THAT((std::vector{counted.terms, counted.losses, counted.pauses,
                           counted.resumes}),
              ElementsAre(1, 0, 1, 1));
}

TEST_F(GateTest, AnotherHolderEndsThePause) {
  const LeaderElector& elector = Start();
  const Gate gate = CutOff();
  server_.SetHolder("rival");
  server_.SetScript(nullptr);
  EXPECT_FALSE(gate.Wait());
  EXPECT_EQ(stops_.at(0), StopReason::kDeposed);
  EXPECT_EQ(elector.counters().losses, 1);
  EXPECT_THAT(changes_.all(), ElementsAre("pause"));
}

TEST_F(GateTest, SoDoesTheLimit) {
  options_.timings.max_pause = std::chrono::milliseconds(100);
  options_.rejoin = false;
  LeaderElector& elector = Start();
  terms_.at(0);
  AnswerAllWith("");
  elector.Wait();
  EXPECT_THAT(stops_.all(), ElementsAre(StopReason::kDeadline));
  // Its elector is gone.
  electors_.clear();
  EXPECT_EQ(Gate(terms_.at(0)).WaitForEnd(), StopReason::kDeadline);
}

TEST_F(GateTest, WorkThatAsksOnlyItsTermLosesItAsWithoutPausing) {
  options_.rejoin = false;
  options_.on_start = [this](const Term& term) {
    terms_.Add(term);
    term.Wait();
  };
  LeaderElector& elector = Start();
  terms_.at(0);
  AnswerAllWith("");
  elector.Wait();
  EXPECT_THAT(stops_.all(), ElementsAre(StopReason::kDeadline));
  EXPECT_EQ(elector.counters().losses, 1);
}

TEST_F(GateTest, ShutdownWakesWorkThatWaits) {
  LeaderElector& elector = Start();
  const Gate gate = CutOff();
  elector.Shutdown();
  elector.Wait();
  EXPECT_EQ(gate.ended(), StopReason::kShutdown);
}

TEST_F(GateTest, WithoutPausingItClosesForGoodAtTheDeadline) {
  options_.pause = false;
  Start();
  const Gate gate(terms_.at(0));
  AnswerAllWith("");
  EXPECT_EQ(gate.WaitForEnd(), StopReason::kDeadline);
  EXPECT_EQ(stops_.at(0), StopReason::kDeadline);
  EXPECT_THAT(changes_.all(), IsEmpty());
}

}  // namespace
}  // namespace tenure
