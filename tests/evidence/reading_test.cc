// Logs as people paste them.

#include <algorithm>
#include <random>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "lib/os/posix.h"
#include "tests/evidence/logs.h"

namespace tenure::evidence {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr char kWon[] = "successfully acquired lease shop/till";

std::string Klog(const std::string& time, const std::string& message = kWon) {
  return absl::StrCat("I", time, "       1 leaderelection.go:271] ", message,
                      "\n");
}

TEST(Reading, EveryLoggerAndWrapperGivesTheSameLine) {
  const std::string klog =
      "I0602 10:00:05.250000       7 leaderelection.go:271] successfully "
      "acquired lease shop/till";
  const std::vector<std::pair<std::string, std::string>> forms = {
      {klog, "a"},
      {"\xEF\xBB\xBF" + klog + "\r", "a"},
      {"    " + klog + "  ", "a"},
      {"> " + klog, "a"},
      {"2026-06-02T18:00:05.250310417+08:00 " + klog, "a"},
      {"2026-06-02T10:00:05.250310417Z stderr F " + klog, "a"},
      {"[pod/till-7d/app] 2026-06-02T10:00:05.250310417Z " + klog, "till-7d"},
      {"\x1b[32mtill-7d\x1b[0m \x1b[33mapp\x1b[0m " + klog, "till-7d"},
      {"till-1  | " + klog, "till-1"},
      {"==> till-2 <==\n" + klog, "till-2"},
      {"Jun  2 12:00:05 node-1 till[7]: " + klog, "node-1/till"},
      {"2026-06-02T12:00:05+0200 node-1 till[7]: " + klog, "node-1/till"},
      {R"({"log":")" + klog +
           R"(\n","stream":"stderr","time":"2026-06-02T10:00:05.2503Z"})",
       "a"},
      {R"({"time": "2026-06-02T10:00:05.2503Z", "log": ")" + klog +
           R"(\n", "stre)",
       "a"},
      {R"({"__REALTIME_TIMESTAMP":"1780394405250310","_HOSTNAME":"node-1","MESSAGE":")" +
           klog + "\"}",
       "node-1"},
      {R"({"ts":1780394405250.000,"caller":"leaderelection/leaderelection.go:271","msg":"successfully acquired lease shop/till\n","v":0})",
       "a"},
      {R"({"level":"info","ts":1780394405.25,"msg":"Successfully acquired lease","lock":"shop/till"})",
       "a"},
      {R"({"log":"{\"ts\":\"2026-06-02T10:00:05.250Z\",\"msg\":\"Successfully acquired lease\",\"lock\":\"shop/till\"}\n","time":"2026-06-02T10:00:05.9Z"})",
       "a"},
      {"1.78039440525e+09\tINFO\tsuccessfully acquired lease shop/till", "a"},
      {"2026-06-02T12:00:05.250+0200\tINFO\tSuccessfully acquired "
       "lease\t{\"lock\": \"shop/till\", \"time\": \"2020-01-01T00:00:00Z\"}",
       "a"},
      {R"(time=2026-06-02T10:00:05.250Z level=INFO msg="Successfully acquired lease" lock=shop/till)",
       "a"},
      {"2026/06/02 10:00:05.250000 INFO Successfully acquired lease "
       "lock=shop/till",
       "a"},
      {"2026-06-02 10:00:05,250 DEBUG LeaderElector:150 - Successfully "
       "Acquired leader lease 'LeaseLock: shop - till (till-3)'",
       "till-3"},
  };
  for (const auto& [text, process] : forms) {
    SCOPED_TRACE(text);
    const Logs logs = Logs::Of("noise\n" + text + "\nmore noise");
    ASSERT_EQ(logs.evidence.observations.size(), 1);
    const Observation& line = logs.evidence.observations[0];
    EXPECT_EQ(line.kind, Kind::kAcquired);
    EXPECT_EQ(line.lock, "shop/till");
    EXPECT_EQ(line.process, process);
    EXPECT_EQ(TimeOf(&line), "2026-06-02 10:00:05.250");
  }
}

TEST(Reading, AWrapperGivesTheYearAndTheZone) {
  const Logs logs =
      Logs::Of("2023-12-31T23:30:00.1Z " + Klog("0101 05:00:00.100000"));
  EXPECT_EQ(TimeOf(logs.only().election.terms[0].start),
            "2023-12-31 23:30:00.100");
  EXPECT_THAT(logs.evidence.notes, IsEmpty());
}

TEST(Reading, ANeighbourGivesThemToo) {
  const Logs logs =
      Logs::Of(Klog("0602 18:00:05.000000") +
               R"({"ts":"2024-06-02T10:00:20Z","msg":"reconciled"})");
  EXPECT_EQ(TimeOf(logs.only().election.terms[0].start),
            "2024-06-02 10:00:05.000");
}

TEST(Reading, WithNoYearItSaysSoAndCrossesTheNewYear) {
  const std::string text =
      Klog("0101 00:00:03.000000", "failed to renew lease shop/till: x") +
      Klog("1231 23:59:50.000000");
  const Logs logs = Logs::Of(text);
  const Term& term = logs.only().election.terms.at(0);
  EXPECT_EQ(TimeOf(term.start), "2025-12-31 23:59:50.000");
  EXPECT_EQ(TimeOf(term.end), "2026-01-01 00:00:03.000");
  EXPECT_THAT(logs.evidence.notes, Contains(HasSubstr("no year")));

  const Logs told =
      Logs::Of(text, {.year = 2020, .zone = absl::FixedTimeZone(3600)});
  EXPECT_EQ(TimeOf(told.only().election.terms.at(0).start),
            "2019-12-31 22:59:50.000");
  EXPECT_THAT(told.evidence.notes, IsEmpty());
}

TEST(Reading, OrderAndRepeatsDoNotMatter) {
  std::map<std::string, std::string> files;
  for (const char* name : {"scheduler-a", "scheduler-b"}) {
    files[name] =
        os::ReadFile(absl::StrCat("tests/evidence/logs/", name, ".log"))
            .value();
  }
  const Logs clean(files);
  ASSERT_GT(clean.only().election.max_overlap, Duration(0));
  for (int seed = 1; seed <= 20; ++seed) {
    std::mt19937 random(seed);
    std::map<std::string, std::string> mixed;
    for (const auto& [name, text] : files) {
      std::vector<std::string> lines = absl::StrSplit(text + text, '\n');
      std::ranges::shuffle(lines, random);
      mixed[name] = absl::StrJoin(lines, "\n");
    }
    const Logs logs(mixed);
    EXPECT_EQ(logs.only().election.max_overlap,
              clean.only().election.max_overlap);
    EXPECT_EQ(logs.causes(), clean.causes());
  }
}

// Wherever a log is cut, what is still stated is what the whole log states.
TEST(Reading, ACutNeverChangesAStatement) {
  const std::string first =
      os::ReadFile("tests/evidence/logs/scheduler-a.log").value();
  const std::string second =
      os::ReadFile("tests/evidence/logs/scheduler-b.log").value();
  const Logs whole({{"a", first}, {"b", second}});
  const Settings& all = whole.only().settings;
  ASSERT_TRUE(all.renew_deadline.value && all.request_timeout.value &&
              all.release.value);
  for (size_t cut = 0; cut < first.size(); cut += 23) {
    for (const std::string& part : {first.substr(0, cut), first.substr(cut)}) {
      SCOPED_TRACE(part);
      const Logs logs({{"a", part}, {"b", second}});
      for (const Diagnosis& each : logs.locks) {
        const Settings& left = each.settings;
        EXPECT_TRUE(!left.renew_deadline.value ||
                    left.renew_deadline.value == all.renew_deadline.value);
        EXPECT_TRUE(!left.request_timeout.value ||
                    left.request_timeout.value == all.request_timeout.value);
        EXPECT_NE(left.release.value, false);
        EXPECT_NE(each.election.max_overlap, Duration(0));
      }
    }
  }
}

TEST(Reading, ALongRunKeepsItsEndsAndItsGap) {
  std::string text;
  for (int i = 0; i < 5000; ++i) {
    const int at = 2 * i + (i >= 3000 ? 60 : 0);
    text += Klog(absl::StrFormat("0602 %02d:%02d:%02d.000000", at / 3600,
                                 at / 60 % 60, at % 60),
                 "successfully renewed lease shop/till");
  }
  const Logs logs = Logs::Of(text);
  int64_t count = 0;
  std::vector<int64_t> lines;
  for (const Observation& each : logs.evidence.observations) {
    count += 1 + each.folded;
    lines.push_back(each.line);
  }
  EXPECT_EQ(count, 5000);
  EXPECT_LT(lines.size(), 300);
  EXPECT_THAT(lines, ::testing::IsSupersetOf({1, 3000, 3001, 5000}));
  EXPECT_EQ(logs.only().settings.retry_period.value, std::chrono::seconds(2));
}

TEST(Reading, LinesAreFoundAcrossBuffersAndAfterAHugeLine) {
  const std::string filler = std::string((1 << 20) - 40, 'x') + "\n";
  const Logs logs =
      Logs::Of(filler + Klog("0602 10:00:00.000000") +
               std::string(3 << 20, 'y') + "\n" + Klog("0602 11:00:00.000000"));
  ASSERT_EQ(logs.evidence.observations.size(), 2);
  EXPECT_EQ(logs.evidence.observations[0].line, 2);
  EXPECT_EQ(logs.evidence.observations[1].line, 4);
}

TEST(Reading, WhatItLeavesOutIsSaid) {
  const Logs logs = Logs::Of(absl::StrCat(
      kWon, "\n", R"({"auditID":"1","requestURI":"/leases/till","ve)"));
  EXPECT_TRUE(logs.evidence.incomplete);
  EXPECT_THAT(logs.evidence.notes,
              Contains(HasSubstr("a:1: a line about an election has no time")));
  EXPECT_THAT(logs.evidence.notes,
              Contains(HasSubstr("a:2: a JSON record is damaged")));
}

TEST(Reading, OtherLeasesAreNotElections) {
  const Logs logs = Logs::Of(
      "E0602 10:00:00.000000 1 controller.go:195] \"Failed to update lease\" "
      "err=\"Put "
      "\\\"https://h/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/"
      "leases/n\\\": EOF\"\n"
      "2026-06-02T10:00:00Z INFO Wait completed, proceeding to shutdown the "
      "manager\n");
  EXPECT_THAT(logs.locks, IsEmpty());
}

}  // namespace
}  // namespace tenure::evidence
