// Real programs meet drawn faults, and the diagnosis gets only their logs. What
// it states is held to what the simulator saw.

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <fstream>
#include <iostream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/strings/substitute.h"
#include "gmock/gmock.h"
#include "lib/os/posix.h"
#include "model/evidence/diagnosis.h"
#include "model/evidence/fit.h"
#include "model/format/scenario_file.h"
#include "model/runner/program_runner.h"
#include "re2/re2.h"
#include "sim/chooser.h"
#include "sim/cores.h"
#include "sim/parallel.h"

namespace tenure::evidence {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;

constexpr int kIncidents = 200;

// $0 is its length. The first word is its kind.
constexpr const char* kFaults[] = {
    R"(partition {} on: "leader" for: "$0")",
    R"(hold {} for: "$0")",
    R"(drop_reply {} on: "leader" for: "$0")",
    R"(dead_connection {} on: "leader")",
    R"(refuse {} for: "$0")",
    R"(reject { status: 503 } on: "leader" for: "$0")",
    R"(reject { status: 403 } on: "leader" for: "$0")",
    R"(reject { status: 429 retry_after: "1s" } for: "$0")",
    R"(conflict {} on: "leader" for: "$0")",
    R"(pause {} on: "leader" for: "$0")",
    R"(crash {} on: "leader")",
    R"(stop {} on: "leader")",
    R"(delete_lease {})"};

constexpr char kScheduler[] = R"txt(
  elector: "kube-scheduler@1.34"
  program {
    command: ["kube-scheduler", "--kubeconfig=$(KUBECONFIG)", "--secure-port=0",
              "--leader-elect-lease-duration=$(LEASE_DURATION)",
              "--leader-elect-renew-deadline=$(RENEW_DEADLINE)",
              "--leader-elect-retry-period=$(RETRY_PERIOD)"]
    acts_from: "(?i)successfully acquired lease"
  })txt";

struct Played {
  bool is_scheduler = false;
  std::string fault;
  std::string text;
  model::Scenario scenario;
  model::Outcome outcome;
  // By candidate.
  std::map<std::string, std::string> logs;
};

// A run is in a forked worker, which closes the descriptors that it inherits.
class Appender : public std::streambuf {
 public:
  explicit Appender(std::string path) : path_(std::move(path)) {}

 protected:
  std::streamsize xsputn(const char* text, std::streamsize size) override {
    std::ofstream(path_, std::ios::app).write(text, size);
    return size;
  }

 private:
  std::string path_;
};

Played Play(uint64_t index) {
  sim::SeededChooser chooser(index + 1);
  sim::Stream draws(&chooser, "incident", "");
  const auto draw = [&](int low, int high) {
    return std::chrono::floor<seconds>(
        draws.Within({seconds(low), seconds(high) + milliseconds(999)}));
  };
  const seconds period = draw(1, 3);
  const seconds deadline = 2 * period + draw(2, 8);
  const seconds lease = deadline + draw(1, 7);
  const Duration at = draws.Within({seconds(4), seconds(7)});
  const seconds length = deadline + period + draw(1, 12);

  Played played{.is_scheduler = index % 2 == 0};
  const std::string fault = absl::Substitute(
      kFaults[index / 2 % std::size(kFaults)], sim::FormatDuration(length));
  played.fault = fault.substr(0, fault.find(' '));
  played.text = absl::StrFormat(
      R"(duration: "%s"
         defaults { lease_duration: "%ds" renew_deadline: "%ds" retry_period: "%ds" %s }
         candidate { name: "a" } candidate { name: "b" start: "1s" }
         fault { at: "%s" %s })",
      sim::FormatDuration(at + length + lease + 5 * period), lease.count(),
      deadline.count(), period.count(),
      played.is_scheduler
          ? kScheduler
          : absl::StrCat(R"(elector: "controller-runtime@0.25" release: )",
                         draw(0, 1) == seconds(1) ? "true" : "false"),
      sim::FormatDuration(at), fault);
  played.scenario =
      model::ParseScenario(played.text, "incident").value().With().value();

  const std::string path =
      absl::StrCat(::testing::TempDir(), "/output-", index);
  Appender appender(path);
  std::ostream echo(&appender);
  played.outcome =
      model::ProgramRunner("incident", &echo).Run(played.scenario, index + 1);
  const std::string output = os::ReadFile(path).value();
  for (const absl::string_view line : absl::StrSplit(output, '\n')) {
    std::string name;
    std::string text;
    if (RE2::FullMatch(std::string(line), R"( *\S+ +(\w) \| (.*))", &name,
                       &text)) {
      played.logs[name] += text + "\n";
    }
  }
  return played;
}

class RoundTrip : public ::testing::Test {
 protected:
  void Check(const Played& played) {
    LogReader reader;
    for (const auto& [name, text] : played.logs) {
      std::istringstream input(text);
      ASSERT_TRUE(reader.Read(name, input).ok());
    }
    const Evidence evidence = reader.Finish({.year = 2026});
    const std::vector<Diagnosis> all = Diagnose(evidence);
    ASSERT_EQ(all.size(), 1);
    const Diagnosis& diagnosis = all.front();
    const std::string version = played.is_scheduler ? "0.34" : "0.37";
    EXPECT_LE(diagnosis.library.lowest, version);
    EXPECT_GE(diagnosis.library.highest, version);
    CheckSettings(played, diagnosis.settings);
    CheckTerms(played, diagnosis.election);
    CheckOverlap(played, diagnosis.election);

    const auto cause = std::ranges::find_if(
        diagnosis.causes,
        [](const Cause& each) { return !each.known->faults.empty(); });
    const bool shown = cause != diagnosis.causes.end();
    const bool named =
        shown && std::ranges::count(cause->known->faults, played.fault) > 0;
    Count("fault: shown", shown);
    Count("fault: among the first cause's kinds", named);
    Count("fault: the first of those kinds",
          shown && cause->known->faults[0] == played.fault);
    if (!named) {
      std::cout << "not named: " << played.fault << " on "
                << played.scenario.candidates[0].elector << "; said "
                << (shown ? cause->known->name : "not shown") << "\n";
    }
    const std::optional<Fit> fit = FitScenario(evidence, diagnosis, /*runs=*/1);
    Count("replay: found", fit.has_value());
    if (fit) Count("replay: agrees", fit->agrees());
  }

  void Count(const std::string& what, bool yes) {
    tally_[what].first += yes ? 1 : 0;
    ++tally_[what].second;
  }

  std::map<std::string, std::pair<int, int>> tally_;

 private:
  template <typename Value>
  void CheckSetting(const std::string& name, const Reading<Value>& reading,
                    Value truth) {
    Count("stated: " + name, reading.value.has_value());
    EXPECT_EQ(reading.value.value_or(truth), truth)
        << name << ": " << reading.reasoning;
    EXPECT_LE(reading.at_least.value_or(truth), truth) << name;
    EXPECT_GE(reading.at_most.value_or(truth), truth) << name;
    EXPECT_EQ(reading.conflict, nullptr) << name;
  }

  void CheckSettings(const Played& played, const Settings& stated) {
    const model::Candidate& candidate = played.scenario.candidates[0];
    const model::ElectorSettings truth =
        model::ResolveSettings(candidate.elector, candidate.settings);
    CheckSetting("lease duration", stated.lease_duration, truth.lease_duration);
    CheckSetting("renew deadline", stated.renew_deadline, truth.renew_deadline);
    CheckSetting("retry period", stated.retry_period, truth.retry_period);
    CheckSetting("request timeout", stated.request_timeout,
                 *truth.request_timeout);
    CheckSetting("release", stated.release, *truth.release);
  }

  static double Tolerance(const Observation& line) {
    return line.coarse ? 1.05 : 0.05;
  }

  static double RunTime(const Played& played, const Observation& line) {
    return absl::ToDoubleSeconds(line.at - absl::UnixEpoch()) -
           sim::Seconds(played.scenario.date.time_since_epoch());
  }

  void CheckTerms(const Played& played, const Election& election) {
    const model::History& history = played.outcome.history;
    ASSERT_EQ(election.terms.size(), history.terms.size());
    for (size_t i = 0; i < history.terms.size(); ++i) {
      const Term& term = election.terms[i];
      const model::Span& truth = history.terms[i];
      EXPECT_EQ(term.process, played.scenario.candidates[truth.candidate].name);
      ASSERT_NE(term.start, nullptr);
      EXPECT_NEAR(RunTime(played, *term.start), sim::Seconds(truth.from),
                  Tolerance(*term.start));
      if (truth.to < history.end)
        Count("stated: a term's end", term.end != nullptr);
      if (term.end == nullptr) continue;
      EXPECT_NEAR(RunTime(played, *term.end), sim::Seconds(truth.to),
                  Tolerance(*term.end));
      EXPECT_EQ(term.lost.value_or(played.fault != "stop"),
                played.fault != "stop");
    }
  }

  void CheckOverlap(const Played& played, const Election& election) {
    const double truth = sim::Seconds(played.outcome.verdict.max_overlap);
    if (played.outcome.history.terms.size() > 1) {
      Count("stated: the overlap, or that there was none",
            election.max_overlap.has_value());
    }
    if (truth > 0) {
      Count("a real overlap: stated", election.max_overlap > Duration(0));
      Count("a real overlap: stated or bounded",
            election.closest && election.closest->overlaps());
    }
    if (!election.closest) return;
    const double tolerance =
        Tolerance(*election.terms[election.closest->to].start);
    if (election.max_overlap) {
      EXPECT_NEAR(sim::Seconds(*election.max_overlap), truth, tolerance);
      EXPECT_EQ(*election.max_overlap > Duration(0), truth > 0);
    } else if (election.closest->overlaps()) {
      EXPECT_GE(sim::Seconds(election.closest->overlap), truth - tolerance);
    }
  }
};

TEST_F(RoundTrip, WhatItStatesIsRight) {
  ASSERT_TRUE(model::CheckTracing().ok());
  std::vector<Played> all(kIncidents);
  sim::ParallelFor(kIncidents, sim::AvailableCores(),
                   [&](uint64_t i, int /*worker*/) {
                     all[i] = Play(i);
                     return true;
                   });
  for (const Played& played : all) {
    SCOPED_TRACE(
        absl::StrCat("seed: ", &played - all.data() + 1, " ", played.text));
    ASSERT_TRUE(played.outcome.status.ok()) << played.outcome.status;
    ASSERT_THAT(played.outcome.ineffective_faults, ::testing::IsEmpty());
    Check(played);
  }
  for (const auto& [what, count] : tally_) {
    std::cout << what << ": " << count.first << " of " << count.second << "\n";
  }
  // Saying "not shown" to everything would never be wrong.
  for (const auto& [what, percent] :
       {std::pair("stated: a term's end", 85),
        {"stated: the overlap, or that there was none", 75},
        {"stated: release", 45},
        {"stated: request timeout", 40},
        {"stated: renew deadline", 25},
        {"stated: retry period", 10},
        {"a real overlap: stated or bounded", 90},
        {"replay: agrees", 85}}) {
    EXPECT_GE(tally_.at(what).first * 100, tally_.at(what).second * percent)
        << what;
  }
  EXPECT_GE(tally_["fault: among the first cause's kinds"].first,
            kIncidents * 9 / 10);
}

}  // namespace
}  // namespace tenure::evidence
