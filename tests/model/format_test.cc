#include <fstream>
#include <sstream>

#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "model/explore/schedule.h"
#include "model/format/scenario_writer.h"
#include "model/scenario/scenario.pb.h"
#include "tests/support/scenarios.h"

namespace tenure::model {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::StartsWith;

constexpr char kHead[] = "duration: \"1m30s\"\ncandidate { name: \"alpha\" }\n";

std::string Refusal(const std::string& text) {
  const absl::StatusOr<ScenarioFile> file = ParseScenario(text, "f");
  return std::string(
      (file.ok() ? file->TestCases().status() : file.status()).message());
}

TEST(Loader, NamesTheLineAndTheCause) {
  const std::vector<std::pair<const char*, const char*>> cases = {
      {R"(netwrok { })", R"(did you mean "network"?)"},
      {R"(fault { at: "1s" crahs {} })", R"(did you mean "crash"?)"},
      {"defaults { on_loss: REJOYN\n}", R"(did you mean "REJOIN"?)"},
      {R"(fault { at: "15" crash {} })", "has no unit"},
      {R"(fault { at: 15 crash {} })", R"(such as "15s")"},
      {R"(fault { at: 15s crash {} })", "in straight quotes"},
      {R"(fault { at: "15 sec" crash {} })", "is not a duration"},
      {R"(fault { at: “15s” crash {} })", "in straight quotes"},
      {R"(fault { at: "1s" on: "alpah" crash {} })",
       R"(unknown candidate "alpah"; did you mean "alpha"?)"},
      {R"(defaults { elector: "clientgo@0.30" })",
       R"(did you mean "client-go"?)"},
      {R"(defaults { elector: "client-go@0.16" })",
       "client-go@0.17 to client-go@0.38"},
      {R"(candidate { elector: "client-go@0.37" on_loss: PAUSE })",
       "which client-go has from 0.38"},
      {R"(candidate { elector: "ray" on_loss: PAUSE })", "ray cannot pause"},
      {R"(defaults { elector: "kube-scheduler@0.34" })", "1.20 to 1.37"},
      {R"(fault { at: "0s...50s" crash {} })", "three dots"},
      {R"(candidate { name: "r" replicas: 2 } fault { after { event: LOST by: "r" } crash {} })",
       R"(takes one candidate, such as "r-1")"},
      {R"(expect { elector: "fabric8@6.7.1" })", "6.7.2 to 6.14"},
      {R"(expect { elector: "fabric8@6.9.0" with { retry_period: "5s" } })",
       "2.2 x retry_period"},
      {R"(candidate { elector: "client-go@0.30" renew_deadline: "15s" })",
       "client-go refuses 15s/15s/2s"},
      {R"(candidate { on_loss: IDLE })", "never goes idle"},
      {R"(candidate { name: "alpha" })", "already a candidate"},
      {R"(candidate { replicas: 10000 })", "at most 10000 candidates"},
      {R"(candidate { replicas: 2000 retry_period: "1ms" })",
       "limit of 100000000 events"},
      {R"(fault { at: "2m" crash {} })", "can never take effect"},
      {R"(fault { at: "1s" only: READ conflict {} })", "can never take effect"},
      {R"(fault { at: "1s" delay {} })", "can never take effect"},
      {R"(candidate { name: "b" start: "9s" } fault { at: "1s" on: "b" crash {} })",
       "does not start until 9s"},
      {R"(fault { at: "1s" })", "has no kind"},
      {R"(fault { crash {} })", "needs `at` or `after`"},
      {R"(fault { at: "1s" crash {} stop {} })",
       R"("stop" is specified along with field "crash")"},
      {R"(fault { at: "1s" count: 2 crash {} })", "picks requests"},
      {R"(fault { at: "1s" crash {})", "closing }"},
      {R"(duration: "2m")", "specified multiple times"},
      {R"(expect { losses: "many" })", "a range of counts"},
      {"description: \"caf\xE9\"", "not valid UTF-8"},
  };
  for (const auto& [line, cause] : cases) {
    EXPECT_THAT(Refusal(kHead + std::string(line)),
                AllOf(StartsWith("f:3: "), HasSubstr(cause)))
        << line;
  }
}

TEST(Loader, SaysWhatAFileShouldBe) {
  EXPECT_THAT(Refusal(""), StartsWith("f:1: duration: "));
  EXPECT_THAT(Refusal("# nothing\n"), StartsWith("f:1: duration: "));
  EXPECT_THAT(Refusal(std::string("\xFF\xFE"
                                  "d\0u\0",
                                  6)),
              HasSubstr("save the file as UTF-8"));
  EXPECT_THAT(Refusal(std::string("d\0u\0r\0", 6)),
              HasSubstr("save the file as UTF-8"));
  EXPECT_THAT(Refusal("duration: 1m\ncandidates:\n  - name: a\n"),
              HasSubstr("protobuf text format"));
  EXPECT_THAT(Refusal(R"({"duration": "1m"})"),
              HasSubstr("protobuf text format"));
  EXPECT_THAT(Refusal(std::string(kMaxFileBytes + 1, ' ')), HasSubstr("1 MiB"));
  std::string faults = kHead;
  for (int i = 0; i <= kMaxFaults; ++i) {
    faults += "fault { at: \"1s\" crash {} }\n";
  }
  EXPECT_THAT(Refusal(faults),
              StartsWith("f:1003: a scenario has at most 1000 faults"));
}

TEST(Loader, ReadsAFileAsPeopleSaveIt) {
  const std::string clean =
      "# “quoted” note\nduration: \"1m30s\"\ncandidate { name: \"Zoë 节点\" "
      "start: \"500ms\" }\n"
      "fault { at: \"41.5s\" on: \"Zoë 节点\" crash {} }\nexpect { losses: 0 "
      "}\n";
  const uint64_t digest = Simulate(Inline(clean), 1).digest;
  for (const std::string& saved :
       {"\xEF\xBB\xBF" + clean, absl::StrReplaceAll(clean, {{"\n", "\r\n"}}),
        absl::StrReplaceAll(clean, {{"\n", "\r"}}),
        absl::StrReplaceAll(clean, {{": ", ":\t"}}),
        absl::StrReplaceAll(clean, {{"{ ", "{\xC2\xA0"}})}) {
    EXPECT_EQ(Simulate(Inline(saved), 1).digest, digest);
  }
}

TEST(Loader, AcceptsValidTextFormatHoweverItIsLaidOut) {
  EXPECT_EQ(
      Refusal("duration: \"1m\" candidate { on_loss:\nEXIT name: \"a\" }"), "");
  EXPECT_EQ(
      Refusal(kHead + std::string("expect { losses : 0 restarts:\n0..1 }")),
      "");
  EXPECT_THAT(
      Refusal("duration: \"1m\" candidate { on_loss:\nEXIT nmae: \"a\" }"),
      HasSubstr("did you mean"));
}

TEST(Loader, KeepsOddSpacesAndCountsInsideStrings) {
  const std::string text = "a\u00A0b losses: 0 # c";
  EXPECT_EQ(Inline(kHead + ("description:\u00A0'" + text + "'")).description,
            text);
}

TEST(Loader, ValidatesAScenarioThatHasNoText) {
  Scenario scenario = Bundled("fleets/tenure");
  EXPECT_TRUE(CompileScenario(ToMessage(scenario, {})).ok());
  scenario.faults = {MakeFault("delay")};
  EXPECT_THAT(
      std::string(CompileScenario(ToMessage(scenario, {})).status().message()),
      HasSubstr("needs a `request` or `reply` delay"));
}

TEST(Schema, HasExactlyTheListedFaultsAndChecks) {
  EXPECT_EQ(schema::Fault::descriptor()->oneof_decl(0)->field_count(),
            FaultKinds().size());
  for (const FaultKind& kind : FaultKinds()) {
    EXPECT_NE(schema::Fault::descriptor()->FindFieldByName(kind.name), nullptr)
        << kind.name;
  }
  EXPECT_EQ(schema::Violation_descriptor()->value_count(),
            kViolationKinds.size());
  for (const ViolationKind kind : kViolationKinds) {
    EXPECT_NE(schema::Violation_descriptor()->FindValueByName(Name(kind)),
              nullptr)
        << Name(kind);
  }
}

TEST(Loader, TakesAHundredLeasesAndNoMore) {
  std::string text = "duration: \"1m\"";
  for (int i = 0; i < 100; ++i) {
    text += " candidate { lease_name: \"" + std::to_string(i) + "\" }";
  }
  EXPECT_EQ(Refusal(text), "");
  EXPECT_THAT(Refusal(text + R"( candidate { lease_name: "more" })"),
              HasSubstr("at most 100"));
}

TEST(Loader, TheNameOfReplicasStandsForThemAll) {
  const TestCase test_case =
      OrDie(
          ParseScenario(
              R"(duration: "1m" candidate { name: "a" } candidate { name: "r" replicas: 2 }
         fault { at: "1s" on: "r" crash {} } expect { with { name: "r" can_watch: false } })",
              "f"))
          .expected.at(0);
  EXPECT_EQ(test_case.scenario.faults[0].on, (std::vector{1, 2}));
  EXPECT_TRUE(test_case.scenario.candidates[0].can_watch);
  EXPECT_FALSE(test_case.scenario.candidates[2].can_watch);
}

TEST(Loader, TenureDropsOptionsThatDescribeAnotherLibrary) {
  const std::string text =
      R"(duration: "1m" candidate { elector: "client-go@0.22" lease_duration: "20s"
                                                        release: false on_loss: IDLE request_timeout: "1h" })";
  const ElectorSettings ours = Inline(text, "tenure").candidates[0].settings;
  EXPECT_EQ(ours.lease_duration, std::chrono::seconds(20));
  EXPECT_FALSE(ours.release || ours.on_loss || ours.request_timeout);
  EXPECT_EQ(Inline(text, "client-go@0.36").candidates[0].on_loss,
            OnLoss::kIdle);
}

TEST(Writer, WhatItWritesPlaysTheSameRun) {
  SearchOptions options;
  for (const FaultKind& kind : FaultKinds()) options.kinds.push_back(&kind);
  std::vector<ScheduleDrawer> drawers = {
      {Bundled("fleets/tenure"), options},
      {Bundled("fleets/tenure-pods"), options}};
  int compared = 0;
  for (uint64_t seed = 1; seed <= 600; ++seed) {
    const Scenario& drawn = drawers[seed % 4 == 0].Draw(seed);
    if (std::ranges::any_of(drawn.candidates, [&](const Candidate& c) {
          return c.start.low > drawn.duration;
        })) {
      continue;
    }
    const std::string text = WriteScenario(drawn, {});
    ASSERT_EQ(Simulate(Inline(text), seed).digest, Simulate(drawn, seed).digest)
        << text;
    ++compared;
  }
  EXPECT_GT(compared, 150);
}

TEST(Reference, MentionsEveryFieldOfTheSchema) {
  std::stringstream schema;
  std::stringstream reference;
  schema << std::ifstream("model/scenario/scenario.proto").rdbuf();
  reference << std::ifstream("docs/scenarios.md").rdbuf()
            << std::ifstream("docs/checks.md").rdbuf()
            << std::ifstream("docs/kubernetes.md").rdbuf()
            << std::ifstream("docs/services.md").rdbuf()
            << std::ifstream("docs/search.md").rdbuf()
            << std::ifstream("docs/programs.md").rdbuf();
  int fields = 0;
  for (std::string line; std::getline(schema, line);) {
    const std::vector<std::string> words =
        absl::StrSplit(line, ' ', absl::SkipEmpty());
    if (words.size() < 3 || words[words.size() - 2] != "=" ||
        words[0] == "syntax") {
      continue;
    }
    ++fields;
    EXPECT_NE(reference.str().find(words[words.size() - 3]), std::string::npos)
        << line;
  }
  EXPECT_GT(fields, 100);
}

}  // namespace
}  // namespace tenure::model
