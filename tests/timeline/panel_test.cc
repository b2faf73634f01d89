// What panels say, held to the runs that they are made from.

#include <filesystem>
#include <set>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/scenarios.h"
#include "tools/timeline/run_panel.h"

namespace tenure::timeline {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

Panel PanelOf(const model::TestCase& test_case) {
  return RunPanel(
      report::RunOnce(test_case, test_case.scenario.seed, /*with_log=*/true));
}

// All the words of the panel of a bundled scenario's expectation.
std::string Words(const std::string& name, int expectation = 0) {
  const Panel panel =
      PanelOf(model::OrDie(model::LoadScenario("scenarios/" + name + ".txtpb"))
                  .expected.at(expectation));
  std::string words;
  for (const Episode& episode : panel.episodes) {
    absl::StrAppend(&words, episode.title, "\n", episode.why, "\n");
    for (const report::StoryLine& line : episode.events)
      absl::StrAppend(&words, line.who, " ", line.text, "\n");
  }
  for (const Row& row : panel.rows) {
    for (const Mark& mark : row.marks)
      absl::StrAppend(&words, row.name, ": ", mark.text, "\n");
  }
  return words;
}

void ExpectToAgreeWithItsRun(const model::TestCase& test_case) {
  const report::RunResult run =
      report::RunOnce(test_case, test_case.scenario.seed, /*with_log=*/true);
  const Panel panel = RunPanel(run);
  std::set<std::pair<sim::Time, sim::Time>> spans;
  std::set<Duration> lengths = {Duration(0)};
  for (const Episode& episode : panel.episodes) {
    const bool is_new = spans.emplace(episode.from, episode.to).second;
    EXPECT_TRUE(is_new || episode.is_violation) << episode.title;
    lengths.insert(episode.to - episode.from);
  }
  EXPECT_TRUE(lengths.contains(run.outcome.verdict.max_leaderless));
  EXPECT_TRUE(lengths.contains(run.outcome.verdict.max_overlap));
  for (const Row& row : panel.rows) {
    for (const Mark& mark : row.marks) {
      EXPECT_LE(mark.from, mark.to) << mark.text;
      if (mark.style == "watch" || mark.style == "request") {
        EXPECT_LE(mark.point.value_or(mark.to), mark.to) << mark.text;
      }
    }
  }
}

TEST(Panel, AgreesWithEachBundledRun) {
  int runs = 0;
  for (const char* folder : {"assumptions", "hazards", "incidents",
                             "kubernetes", "regressions", "reports"}) {
    for (const auto& file : std::filesystem::directory_iterator(
             std::string("scenarios/") + folder)) {
      SCOPED_TRACE(file.path());
      const model::ScenarioFile loaded =
          model::OrDie(model::LoadScenario(file.path()));
      for (const model::TestCase& test_case : loaded.expected) {
        ExpectToAgreeWithItsRun(test_case);
        ++runs;
      }
    }
  }
  EXPECT_GT(runs, 150);
}

TEST(Panel, TellsAWriteThatLandsAfterItsClientHasGone) {
  const std::string words = Words("reports/etcd-defrag-stall");
  EXPECT_THAT(words,
              HasSubstr("had sent before it went down landed at 80.005s"));
  EXPECT_THAT(words,
              HasSubstr("The server handles it afterwards, with 200 OK"));
}

TEST(Panel, TellsAStopThatCameBeforeTheLastRenewal) {
  const std::string words = Words("reports/release-before-work-stops");
  EXPECT_THAT(words, HasSubstr("a told its work to stop at 40s"));
  EXPECT_THAT(words, HasSubstr("Lease emptied by a"));
}

TEST(Panel, TellsRecordsThatNoCandidateWrote) {
  EXPECT_THAT(
      Words("reports/future-timestamp-pins-lease"),
      ::testing::ContainsRegex("written by someone else.*s in the future"));
  EXPECT_THAT(Words("reports/cold-start-waits-out-dead-lease"),
              HasSubstr("From the start the Lease named long-gone"));
}

TEST(Panel, AHealthyStartShowsNoTrouble) {
  const Panel panel =
      PanelOf({model::Inline(R"(duration: "1m" candidate { replicas: 3 })")});
  ASSERT_EQ(panel.rows.size(), 4);
  for (const Row& row : panel.rows) {
    for (const Mark& mark : row.marks) {
      EXPECT_THAT(mark.style,
                  Not(::testing::AnyOf("expired", "error", "no answer")))
          << mark.text;
    }
  }
}

TEST(Panel, ExplainsNothingPastTheEndOfItsLog) {
  const model::TestCase test_case{
      model::Inline(R"(duration: "2m" candidate { replicas: 2 }
      fault { at: "60s" on: "leader" crash {} })")};
  report::RunResult run = report::RunOnce(test_case, 1, /*with_log=*/true);
  std::erase_if(run.log.events, [](const model::Event& event) {
    return sim::Seconds(event.at) > 40;
  });
  run.log.truncated = true;
  const Panel panel = RunPanel(run);
  EXPECT_EQ(panel.episodes.front().why, "The run is too long to say why.");
  EXPECT_THAT(panel.notes.back(), HasSubstr("too long to show after"));
}

}  // namespace
}  // namespace tenure::timeline
