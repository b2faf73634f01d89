#include "model/format/scenario_file.h"

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstddef>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "model/format/readers.h"
#include "model/format/replacement.h"
#include "model/format/scenario.pb.h"
#include "model/format/text_cleanup.h"
#include "model/format/text_parser.h"
#include "model/format/warnings.h"
#include "sim/printable.h"
#include "sim/status_macros.h"

namespace tenure::model {

// Kept so that an expectation can be read again for another elector.
struct ScenarioFile::Source {
  schema::Scenario message;
  Node::Document document;
  std::optional<Node> root;
};

namespace {

// Each `expect` holds a copy of the fleet.
constexpr size_t kMostCandidatesInAllPlays = 50'000;

void ReadSetting(const Node& root, Scenario& scenario) {
  root.Read("name", scenario.name);
  root.Read("description", scenario.description);
  root.Read("source", scenario.source);
  root.Read("symptom", scenario.symptom);
  root.Read("inferred", scenario.inferred);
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
    checks->Read("keeps_term", scenario.checks.keeps_term);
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
  node.Read("max_unserved", expectation.max_unserved);
  ReadCount(node, "losses", expectation.losses);
  ReadCount(node, "restarts", expectation.restarts);
  ReadCount(node, "holder_changes", expectation.holder_changes);
  return expectation;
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

// A file that names no elector describes Tenure's, unless it is a template for
// the electors of its expectations, or has settings that Tenure's refuses.
bool DescribesElector(const ScenarioFile& file, Candidate candidate,
                      const std::string& elector) {
  if (!SameElector(candidate.elector, elector)) return false;
  if (candidate.elector_written) return true;
  return std::ranges::all_of(file.source->message.expect(),
                             [&](const schema::Expect& expect) {
                               return !expect.has_elector() ||
                                      expect.elector() == elector;
                             }) &&
         Prepare(candidate).ok();
}

void ApplyOverrides(const std::vector<Node>& overrides, Scenario& scenario) {
  for (const Node& with : overrides) {
    if (with.Has("replicas")) {
      with.Fail("replicas", "cannot be changed by an expectation");
    }
    for (const std::string& name : with.Strings("name")) {
      for (const int index : FindCandidates(scenario, name, with, "name")) {
        ReadCandidateFields(with, scenario, scenario.candidates[index]);
      }
    }
    if (with.Has("name")) continue;
    for (Candidate& candidate : scenario.candidates) {
      if (with.ok()) ReadCandidateFields(with, scenario, candidate);
    }
  }
}

// Replaces the elector, unless it is "", and then applies the overrides. `line`
// is as for PrepareFleet.
absl::Status BuildFleet(const ScenarioFile& file, const std::string& elector,
                        bool keep_settings, const std::vector<Node>& overrides,
                        int line, Play& play) {
  Scenario kept = play.scenario = file.written;
  for (Candidate& candidate : play.scenario.candidates) {
    if (elector.empty()) break;
    if (!keep_settings && !DescribesElector(file, candidate, elector)) {
      TakeOwnSettings(elector, candidate);
    }
    candidate.elector = elector;
  }
  ApplyOverrides(overrides, play.scenario);
  ApplyOverrides(overrides, kept);
  TENURE_RETURN_IF_ERROR(file.source->document.status);
  TENURE_RETURN_IF_ERROR(PrepareFleet(file.path, line, play.scenario));
  for (size_t i = 0; i < kept.candidates.size(); ++i) {
    for (std::string& change :
         ChangedSettings(kept.candidates[i], play.scenario.candidates[i])) {
      if (std::ranges::count(play.changed, change) > 0) continue;
      play.changed.push_back(std::move(change));
    }
  }
  play.warnings =
      Warnings(*file.source->root, overrides, file.written, play.scenario);
  play.has_overrides = !overrides.empty();
  return absl::OkStatus();
}

// `elector` is for an expectation that names none.
absl::StatusOr<Play> ReadPlay(const ScenarioFile& file, const Node& node,
                              int number, std::string elector,
                              bool keep_settings) {
  Play play{.expectation = ReadExpectation(node), .number = number};
  node.Read("name", play.name);
  node.Read("elector", elector);
  if (node.Has("elector")) {
    const absl::Status known = PrepareElector(elector, {}).status();
    if (!known.ok()) node.Fail("elector", std::string(known.message()));
  }
  if (!keep_settings) node.Read("keep_settings", keep_settings);
  const std::vector<Node> overrides = node.Children("with");
  if (overrides.size() * file.written.candidates.size() >
      kMostCandidatesInAllPlays) {
    node.Fail("with", "there are too many");
  }
  TENURE_RETURN_IF_ERROR(file.source->document.status);
  const int line = elector.empty() && overrides.empty() ? 0 : node.line();
  TENURE_RETURN_IF_ERROR(
      BuildFleet(file, elector, keep_settings, overrides, line, play));
  return play;
}

bool NamesAnElector(const schema::Expect& expect) {
  return expect.has_elector() ||
         std::ranges::any_of(expect.with(), &schema::Candidate::has_elector);
}

}  // namespace

absl::StatusOr<Play> ScenarioFile::Fleet(const std::string& elector,
                                         bool keep_settings) const {
  if (!elector.empty()) {
    TENURE_RETURN_IF_ERROR(PrepareElector(elector, {}).status());
  }
  Play play;
  TENURE_RETURN_IF_ERROR(
      BuildFleet(*this, elector, keep_settings, {}, 0, play));
  return play;
}

absl::StatusOr<Scenario> ScenarioFile::With(const std::string& elector) const {
  TENURE_ASSIGN_OR_RETURN(Play play, Fleet(elector));
  return std::move(play.scenario);
}

absl::StatusOr<std::vector<Play>> ScenarioFile::Plays(
    const std::string& elector, bool keep_settings) const {
  if (!elector.empty()) {
    TENURE_RETURN_IF_ERROR(PrepareElector(elector, {}).status());
  }
  const auto is_about_it = [&](const Play& play) {
    return elector.empty() || SameElector(FleetName(play.scenario), elector);
  };
  const bool has_its_own = std::ranges::any_of(expected, is_about_it);
  const std::vector<Node> nodes = source->root->Children("expect");
  std::vector<Play> plays;
  for (const Play& play : expected) {
    const int index = play.number - 1;
    // A violation is a flaw of the file's own elector, if the file goes on to
    // say what this one does instead.
    const bool applies_to_any =
        !NamesAnElector(source->message.expect(index)) &&
        (play.expectation.violations.empty() || !has_its_own);
    if (!is_about_it(play) && !applies_to_any) continue;
    TENURE_ASSIGN_OR_RETURN(
        plays.emplace_back(),
        ReadPlay(*this, nodes[index], play.number,
                 is_about_it(play) ? "" : elector, keep_settings));
  }
  if (plays.empty()) {
    TENURE_ASSIGN_OR_RETURN(plays.emplace_back(),
                            Fleet(elector, keep_settings));
  }
  return plays;
}

absl::StatusOr<ScenarioFile> ParseScenario(std::string text,
                                           const std::string& path) {
  if (text.size() > kMostFileBytes) {
    return ErrorAt(path, 1, "the file is larger than the limit of 1 MiB");
  }
  const auto source = std::make_shared<ScenarioFile::Source>();
  Node::Document& document = source->document;
  document.path = path;
  TENURE_ASSIGN_OR_RETURN(
      source->root, Node::Parse(std::move(text), source->message, document));
  const Node& root = *source->root;

  ScenarioFile file{.path = path, .source = source};
  // A file's name need not be text.
  file.written.name = sim::Printable(std::filesystem::path(path).stem());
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
    const int number = static_cast<int>(file.expected.size()) + 1;
    TENURE_ASSIGN_OR_RETURN(Play play, ReadPlay(file, node, number, "", false));
    file.expected.push_back(std::move(play));
  }
  TENURE_RETURN_IF_ERROR(document.status);
  return file;
}

absl::StatusOr<ScenarioFile> LoadScenario(const std::string& path) {
  std::ifstream in(path == "-" ? "/dev/stdin" : path, std::ios::binary);
  std::string text(kMostFileBytes + 1, '\0');
  in.read(text.data(), static_cast<std::streamsize>(text.size()));
  if (!in.is_open() || in.bad()) {
    return absl::NotFoundError(absl::StrCat(path, ": ", std::strerror(errno)));
  }
  text.resize(in.gcount());
  return ParseScenario(std::move(text), path);
}

}  // namespace tenure::model
