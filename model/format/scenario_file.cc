#include "model/format/scenario_file.h"

#include <cerrno>
#include <chrono>
#include <cstddef>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "model/electors/version.h"
#include "model/format/readers.h"
#include "model/format/scenario.pb.h"
#include "model/format/text_cleanup.h"
#include "model/format/text_parser.h"
#include "sim/status_macros.h"

namespace tenure::model {
namespace {

// Each `expect` holds a copy of the fleet.
constexpr size_t kMostCandidatesInAllPlays = 50'000;

void ReadSetting(const Node& root, Scenario& scenario) {
  root.Read("name", scenario.name);
  root.Read("description", scenario.description);
  root.Read("source", scenario.source);
  root.Read("symptom", scenario.symptom);
  root.Read("seed", scenario.seed);
  root.Read("heal", scenario.heal);
  root.Read("duration", scenario.duration);
  if (scenario.duration == Duration(0)) {
    root.Fail("duration",
              "the run needs one above zero, as in duration: \"2m\"");
  }
  if (const auto network = root.Child("network")) {
    Latency& latency = scenario.latency;
    network->Read("latency", latency.range);
    network->Read("latency_p99", latency.p99);
    if (network->Has("latency_p99") &&
        (latency.range.low != latency.range.high ||
         latency.range.low == Duration(0) || latency.p99 < latency.range.low)) {
      network->Fail("latency_p99",
                    "needs `latency` to be the median: one duration above "
                    "zero, and not above the p99");
    }
  }
  if (const auto lease = root.Child("lease")) {
    InitialLease& initial = scenario.lease.emplace();
    for (const std::string& holder : lease->Strings("holder")) {
      initial.holder = InternIdentity(scenario, holder);
    }
    ReadLeaseSeconds(*lease, initial.duration_seconds);
    lease->Read("age", initial.age);
  }
  if (const auto checks = root.Child("checks")) {
    checks->Read("stuck_after", scenario.checks.stuck_after);
    checks->Read("promises", scenario.checks.promises);
  }
}

void ReadCount(const Node& node, const char* field,
               std::optional<CountRange>& range) {
  for (const std::string& text : node.Strings(field)) {
    const std::vector<std::string> ends =
        absl::StrSplit(text, absl::MaxSplits("..", 1));
    CountRange& count = range.emplace();
    if (!absl::SimpleAtoi(ends.front(), &count.low) ||
        !absl::SimpleAtoi(ends.back(), &count.high) || count.low < 0 ||
        count.high < count.low) {
      node.Fail(field, "must be a count or a range of counts, as in \"0..2\"");
    }
  }
}

Expectation ReadExpectation(const Node& node) {
  Expectation expectation;
  for (const int kind : node.Enums("violation")) {
    expectation.violations.push_back(static_cast<ViolationKind>(kind));
  }
  node.Read("ongoing", expectation.ongoing);
  node.Read("max_overlap", expectation.max_overlap);
  node.Read("max_leaderless", expectation.max_leaderless);
  ReadCount(node, "losses", expectation.losses);
  ReadCount(node, "restarts", expectation.restarts);
  ReadCount(node, "holder_changes", expectation.holder_changes);
  return expectation;
}

// "client-go@0.28" is "client-go@v0.28.0".
bool SameElector(const std::string& a, const std::string& b) {
  using Parts = std::pair<std::string, std::string>;
  const Parts first = absl::StrSplit(a, absl::MaxSplits('@', 1));
  const Parts second = absl::StrSplit(b, absl::MaxSplits('@', 1));
  const std::optional<LibraryVersion> version =
      ParseLibraryVersion(first.second);
  return a == b || (first.first == second.first && version &&
                    version == ParseLibraryVersion(second.second));
}

void ReplaceElector(const std::string& elector, Scenario& scenario) {
  for (Candidate& candidate : scenario.candidates) {
    const bool same = candidate.elector_written && candidate.elector == elector;
    const absl::StatusOr<const ElectorKind*> kind = FindElector(elector);
    if (!same && kind.ok() && (*kind)->makes_promises) {
      // These describe how another library was used.
      candidate.settings.request_timeout.reset();
      candidate.settings.on_loss.reset();
      candidate.settings.release.reset();
      candidate.rate_limit.reset();
      candidate.reloads_token = true;
    }
    candidate.elector = elector;
  }
}

// `line` is where to point, if not at the candidate.
absl::Status PrepareFleet(const std::string& path, int line,
                          Scenario& scenario) {
  double events = 0;
  for (Candidate& candidate : scenario.candidates) {
    const int at = line > 0 ? line : candidate.line;
    if (const absl::Status status = Prepare(candidate); !status.ok()) {
      return ErrorAt(path, at,
                     absl::StrCat("candidate \"", candidate.name,
                                  "\": ", status.message()));
    }
    events += sim::Seconds(scenario.duration) * 2 /
              sim::Seconds(candidate.settings.retry_period);
    if (events > kMostEvents) {
      return ErrorAt(
          path, at,
          absl::StrCat("this run needs more than the limit of ", kMostEvents,
                       " events; shorten it, or use fewer candidates or a "
                       "longer retry_period"));
    }
  }
  return absl::OkStatus();
}

Play ReadPlay(const Node& node, const Scenario& written) {
  Play play{.scenario = written, .expectation = ReadExpectation(node)};
  node.Read("name", play.name);
  if (node.Has("elector")) {
    std::string elector;
    node.Read("elector", elector);
    const absl::Status known = PrepareElector(elector, {}).status();
    if (!known.ok()) {
      node.Fail("elector", std::string(known.message()));
      return play;
    }
    ReplaceElector(elector, play.scenario);
  }
  const std::vector<Node> overrides = node.Children("with");
  if (overrides.size() * written.candidates.size() >
      kMostCandidatesInAllPlays) {
    node.Fail("with", "there are too many");
  }
  for (const Node& with : overrides) {
    if (with.Has("replicas")) {
      with.Fail("replicas", "cannot be changed by an expectation");
    }
    int only = kAnyone;
    for (const std::string& name : with.Strings("name")) {
      only = FindCandidate(written, name, with, "name");
    }
    for (int i = 0;
         i < static_cast<int>(written.candidates.size()) && with.ok(); ++i) {
      if (only == kAnyone || only == i) {
        ReadCandidateFields(with, play.scenario, play.scenario.candidates[i]);
      }
    }
  }
  return play;
}

}  // namespace

absl::StatusOr<Scenario> ScenarioFile::With(const std::string& elector) const {
  Scenario scenario = written;
  if (!elector.empty()) {
    TENURE_RETURN_IF_ERROR(PrepareElector(elector, {}).status());
    ReplaceElector(elector, scenario);
  }
  TENURE_RETURN_IF_ERROR(PrepareFleet(path, 0, scenario));
  return scenario;
}

absl::StatusOr<std::vector<Play>> ScenarioFile::Plays(
    const std::string& elector) const {
  std::vector<Play> plays;
  for (const Play& play : expected) {
    if (elector.empty() || SameElector(FleetName(play.scenario), elector)) {
      plays.push_back(play);
    }
  }
  if (plays.empty()) {
    TENURE_ASSIGN_OR_RETURN(plays.emplace_back().scenario, With(elector));
  }
  return plays;
}

absl::StatusOr<ScenarioFile> ParseScenario(std::string text,
                                           const std::string& path) {
  if (text.size() > kMostFileBytes) {
    return ErrorAt(path, 1, "the file is larger than the limit of 1 MiB");
  }
  schema::Scenario message;
  Node::Document document{.path = path};
  TENURE_ASSIGN_OR_RETURN(const Node root,
                          Node::Parse(std::move(text), message, document));

  ScenarioFile file{.path = path};
  file.written.name = std::filesystem::path(path).stem();
  ReadSetting(root, file.written);
  ReadCandidates(root, file.written);
  ReadFaults(root, file.written);
  for (const Node& node : root.Children("expect")) {
    if (file.expected.size() == kMostExpectations ||
        (file.expected.size() + 1) * file.written.candidates.size() >
            kMostCandidatesInAllPlays) {
      node.Fail(absl::StrCat("a scenario has at most ", kMostExpectations,
                             " expectations, and ", kMostCandidatesInAllPlays,
                             " candidates in all of them together"));
    }
    TENURE_RETURN_IF_ERROR(document.status);
    Play& play = file.expected.emplace_back(ReadPlay(node, file.written));
    play.number = static_cast<int>(file.expected.size());
    TENURE_RETURN_IF_ERROR(document.status);
    TENURE_RETURN_IF_ERROR(PrepareFleet(
        path, node.Has("elector") || node.Has("with") ? node.line() : 0,
        play.scenario));
  }
  TENURE_RETURN_IF_ERROR(document.status);
  return file;
}

absl::StatusOr<ScenarioFile> LoadScenario(const std::string& path) {
  std::ifstream in(path, std::ios::binary);
  std::string text(kMostFileBytes + 1, '\0');
  in.read(text.data(), static_cast<std::streamsize>(text.size()));
  if (!in.is_open() || in.bad()) {
    return absl::NotFoundError(absl::StrCat(path, ": ", std::strerror(errno)));
  }
  text.resize(in.gcount());
  return ParseScenario(std::move(text), path);
}

}  // namespace tenure::model
