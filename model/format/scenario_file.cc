#include "model/format/scenario_file.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <optional>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "lib/os/printable.h"
#include "lib/os/status_macros.h"
#include "model/checks/check.h"
#include "model/format/program_rules.h"
#include "model/format/readers.h"
#include "model/format/replacement.h"
#include "model/format/text_parser.h"
#include "model/format/warnings.h"
#include "model/scenario/scenario.pb.h"

namespace tenure::model {

// Kept so that an expectation can be read again for another elector.
struct ScenarioFile::Source {
  schema::Scenario message;
  Document document;
  Field<schema::Scenario> root{Location(document), message};
};

namespace {

// Each `expect` holds a copy of the fleet.
constexpr size_t kMaxCandidatesInAllCases = 50'000;

void ReadSetting(const Field<schema::Scenario>& root, Scenario& scenario) {
  Read(TENURE_FIELD(root, name), scenario.name);
  Read(TENURE_FIELD(root, description), scenario.description);
  Read(TENURE_FIELD(root, source), scenario.source);
  Read(TENURE_FIELD(root, symptom), scenario.symptom);
  Read(TENURE_FIELD(root, inferred), scenario.inferred);
  Read(TENURE_FIELD(root, seed), scenario.seed);
  Read(TENURE_FIELD(root, heal), scenario.heal);
  Read(TENURE_FIELD(root, duration), scenario.duration);
  if (scenario.duration == Duration(0)) {
    TENURE_FIELD(root, duration)
        .Fail("must be set, and above zero, as in duration: \"2m\"");
  }
  const auto network = TENURE_FIELD(root, network);
  Latency& latency = scenario.latency;
  Read(TENURE_FIELD(network, latency), latency.range);
  Read(TENURE_FIELD(network, latency_p99), latency.p99);
  if (network->has_latency_p99() &&
      (latency.range.low != latency.range.high ||
       latency.range.low == Duration(0) || latency.p99 < latency.range.low)) {
    TENURE_FIELD(network, latency_p99)
        .Fail(
            "needs `latency` to be the median: one duration above zero, and "
            "not above the p99");
  }
  if (const auto lease = TENURE_FIELD(root, lease)) {
    InitialLease& initial = scenario.lease.emplace();
    std::string holder;
    Read(TENURE_FIELD(lease, holder), holder);
    initial.holder = InternIdentity(scenario, holder);
    ReadLeaseSeconds(TENURE_FIELD(lease, duration), initial.duration_seconds);
    Read(TENURE_FIELD(lease, age), initial.age);
  }
  const auto cluster = TENURE_FIELD(root, cluster);
  for (const auto& field : TENURE_FIELD(cluster, manifests)) {
    ManifestPath& manifest = scenario.manifests.emplace_back();
    Read(field, manifest.path);
    manifest.line = field.line();
    if (manifest.path.empty()) field.Fail("is empty");
  }
  ControlPlane& plane = scenario.control_plane;
  Read(TENURE_FIELD(cluster, api_servers), plane.api_servers, 1,
       kMaxApiServers);
  if (const auto timeout = TENURE_FIELD(cluster, server_timeout)) {
    ReadPeriod(timeout, plane.server_timeout.emplace());
  }
  Read(TENURE_FIELD(cluster, health_check), plane.health_check);
  const auto checks = TENURE_FIELD(root, checks);
  Read(TENURE_FIELD(checks, stuck_after), scenario.checks.stuck_after);
  Read(TENURE_FIELD(checks, fenced_overlap), scenario.checks.fenced_overlap);
  Read(TENURE_FIELD(checks, promises), scenario.checks.promises);
  if (checks->keeps_term()) {
    scenario.checks.enabled.insert(Name(ViolationKind::kUnforcedLoss));
  }
  for (const int number : checks->enable()) {
    scenario.checks.enabled.insert(Name(ViolationOf(number)));
  }
}

// `line` is where to point, if not at the candidate.
absl::Status PrepareFleet(const std::string& path, int line,
                          Scenario& scenario) {
  if (const std::optional<ProgramError> error = FindProgramError(scenario)) {
    return ErrorAt(path, line > 0 ? line : error->line, error->cause);
  }
  double events = 0;
  const std::vector<int> firsts = FirstOfEachProcess(scenario);
  for (Candidate& candidate : scenario.candidates) {
    if (!HasElector(scenario, candidate)) continue;
    const int at = line > 0 ? line : candidate.line;
    if (const absl::Status status = PrepareCandidate(candidate); !status.ok()) {
      return ErrorAt(path, at,
                     absl::StrCat("candidate \"", candidate.name,
                                  "\": ", status.message()));
    }
    const Candidate& first =
        scenario.candidates[firsts[&candidate - scenario.candidates.data()]];
    if (std::tie(candidate.start, candidate.restart, candidate.rate_limit) !=
        std::tie(first.start, first.restart, first.rate_limit)) {
      return ErrorAt(
          path, at,
          absl::StrCat("the elections of process \"", candidate.process,
                       "\" must have the same start, restart and rate_limit"));
    }
    events += sim::Seconds(scenario.duration) * 2 /
              sim::Seconds(candidate.settings.retry_period);
    if (events > kMaxEvents) {
      return ErrorAt(
          path, at,
          absl::StrCat("this run needs more than the limit of ", kMaxEvents,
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
         PrepareCandidate(candidate).ok();
}

void ApplyOverrides(const Overrides& overrides, Scenario& scenario) {
  for (const auto& with : overrides) {
    if (const std::optional<Location> fixed = FindFixedField(with, scenario)) {
      return fixed->Fail("cannot be changed by an expectation");
    }
    if (const auto name = TENURE_FIELD(with, name)) {
      for (const int index : FindCandidates(scenario, name)) {
        if (scenario.candidates[index].is_service) CheckFieldsOfService(with);
        ReadCandidateFields(with, scenario, scenario.candidates[index]);
      }
      continue;
    }
    for (Candidate& candidate : scenario.candidates) {
      if (with.ok() && !candidate.is_service)
        ReadCandidateFields(with, scenario, candidate);
    }
  }
}

// Replaces the elector, unless it is "", and then applies the overrides. `line`
// is as for PrepareFleet.
absl::Status BuildFleet(const ScenarioFile& file, const std::string& elector,
                        bool keep_settings, const Overrides& overrides,
                        int line, TestCase& test_case) {
  if (!elector.empty() && file.written.able_to_lead) {
    return ErrorAt(file.path, std::max(line, 1),
                   "with able_to_lead the programs hold their own election, so "
                   "there is no elector to replace");
  }
  Scenario kept = test_case.scenario = file.written;
  for (Candidate& candidate : test_case.scenario.candidates) {
    if (elector.empty() || candidate.is_service) break;
    if (!keep_settings && !DescribesElector(file, candidate, elector)) {
      TakeOwnSettings(elector, candidate);
    }
    candidate.elector = elector;
  }
  ApplyOverrides(overrides, test_case.scenario);
  ApplyOverrides(overrides, kept);
  TENURE_RETURN_IF_ERROR(file.source->document.status);
  TENURE_RETURN_IF_ERROR(PrepareFleet(file.path, line, test_case.scenario));
  for (size_t i = 0; i < kept.candidates.size(); ++i) {
    for (std::string& change : ChangedSettings(
             kept.candidates[i], test_case.scenario.candidates[i])) {
      if (std::ranges::count(test_case.changed, change) > 0) continue;
      test_case.changed.push_back(std::move(change));
    }
  }
  test_case.warnings =
      Warnings(file.source->root, overrides, file.written, test_case.scenario);
  test_case.has_overrides = !overrides.empty();
  return absl::OkStatus();
}

// `elector` is for an expectation that names none.
absl::StatusOr<TestCase> ReadTestCase(const ScenarioFile& file,
                                      const Field<schema::Expect>& message,
                                      int number, std::string elector,
                                      bool keep_settings) {
  TestCase test_case{.expectation = ReadExpectation(message), .number = number};
  Read(TENURE_FIELD(message, name), test_case.name);
  ReadElector(TENURE_FIELD(message, elector), elector);
  if (!keep_settings) Read(TENURE_FIELD(message, keep_settings), keep_settings);
  const Overrides overrides = TENURE_FIELD(message, with);
  if (overrides.size() * file.written.candidates.size() >
      kMaxCandidatesInAllCases) {
    overrides.front().Fail(
        "there are too many `with` blocks for this many candidates");
  }
  TENURE_RETURN_IF_ERROR(file.source->document.status);
  const int line = elector.empty() && overrides.empty() ? 0 : message.line();
  TENURE_RETURN_IF_ERROR(
      BuildFleet(file, elector, keep_settings, overrides, line, test_case));
  // A bound on what is never checked would always hold.
  for (const ShareBound& share : test_case.expectation.shares) {
    EnableCheck(share.violation, test_case.scenario);
    const CheckKind& check = CheckOf(share.violation);
    if (const char* why = WhyImpossible(check, test_case.scenario)) {
      return ErrorAt(file.path, message.line(),
                     absl::StrCat(check.name, " cannot occur, because ", why));
    }
  }
  return test_case;
}

absl::StatusOr<ScenarioFile> Compile(
    const std::shared_ptr<ScenarioFile::Source>& source) {
  Document& document = source->document;
  const std::string& path = document.path;
  const Field<schema::Scenario>& root = source->root;
  ScenarioFile file{.path = path, .source = source};
  // A file's name need not be text.
  file.written.name = os::Printable(std::filesystem::path(path).stem());
  ReadSetting(root, file.written);
  ReadCandidates(root, file.written);
  ReadServices(root, file.written);
  ReadFaults(root, file.written);
  for (const auto& message : TENURE_FIELD(root, expect)) {
    if (file.expected.size() == kMaxExpectations ||
        (file.expected.size() + 1) * file.written.candidates.size() >
            kMaxCandidatesInAllCases) {
      message.Refuse(absl::StrCat(
          "a scenario has at most ", kMaxExpectations, " expectations, and ",
          kMaxCandidatesInAllCases, " candidates in all of them together"));
    }
    TENURE_RETURN_IF_ERROR(document.status);
    const int number = static_cast<int>(file.expected.size()) + 1;
    TENURE_ASSIGN_OR_RETURN(TestCase test_case,
                            ReadTestCase(file, message, number, "", false));
    file.expected.push_back(std::move(test_case));
  }
  TENURE_RETURN_IF_ERROR(document.status);
  return file;
}

bool NamesAnElector(const schema::Expect& expect) {
  return expect.has_elector() ||
         std::ranges::any_of(expect.with(), &schema::Candidate::has_elector);
}

}  // namespace

absl::StatusOr<TestCase> ScenarioFile::Fleet(const std::string& elector,
                                             bool keep_settings) const {
  if (!elector.empty()) {
    TENURE_RETURN_IF_ERROR(PrepareElector(elector, {}).status());
  }
  TestCase test_case;
  TENURE_RETURN_IF_ERROR(
      BuildFleet(*this, elector, keep_settings, {}, 0, test_case));
  return test_case;
}

absl::StatusOr<Scenario> ScenarioFile::With(const std::string& elector) const {
  TENURE_ASSIGN_OR_RETURN(TestCase test_case, Fleet(elector));
  return std::move(test_case.scenario);
}

absl::StatusOr<std::vector<TestCase>> ScenarioFile::TestCases(
    const std::string& elector, bool keep_settings) const {
  if (!elector.empty()) {
    TENURE_RETURN_IF_ERROR(PrepareElector(elector, {}).status());
  }
  const auto is_about_it = [&](const TestCase& test_case) {
    return elector.empty() ||
           SameElector(FleetName(test_case.scenario), elector);
  };
  const bool has_its_own = std::ranges::any_of(expected, is_about_it);
  const auto messages = TENURE_FIELD(source->root, expect);
  std::vector<TestCase> test_cases;
  for (const TestCase& test_case : expected) {
    const int index = test_case.number - 1;
    // A violation is a flaw of the file's own elector, if the file goes on to
    // say what this one does instead.
    const bool applies_to_any =
        !NamesAnElector(source->message.expect(index)) &&
        (test_case.expectation.violations.empty() || !has_its_own);
    if (!is_about_it(test_case) && !applies_to_any) continue;
    TENURE_ASSIGN_OR_RETURN(
        test_cases.emplace_back(),
        ReadTestCase(*this, messages[index], test_case.number,
                     is_about_it(test_case) ? "" : elector, keep_settings));
  }
  if (test_cases.empty()) {
    TENURE_ASSIGN_OR_RETURN(test_cases.emplace_back(),
                            Fleet(elector, keep_settings));
  }
  return test_cases;
}

absl::StatusOr<ScenarioFile> CompileScenario(const schema::Scenario& message) {
  const auto source = std::make_shared<ScenarioFile::Source>();
  source->message = message;
  return Compile(source);
}

absl::StatusOr<ScenarioFile> ParseScenario(const std::string& text,
                                           const std::string& path) {
  if (text.size() > kMaxFileBytes) {
    return ErrorAt(path, 1, "the file is larger than the limit of 1 MiB");
  }
  const auto source = std::make_shared<ScenarioFile::Source>();
  source->document.path = path;
  TENURE_RETURN_IF_ERROR(ParseText(text, source->message, source->document));
  return Compile(source);
}

absl::StatusOr<ScenarioFile> LoadScenario(const std::string& path) {
  std::ifstream in(path == "-" ? "/dev/stdin" : path, std::ios::binary);
  std::string text(kMaxFileBytes + 1, '\0');
  in.read(text.data(), static_cast<std::streamsize>(text.size()));
  if (!in.is_open() || in.bad()) {
    return absl::NotFoundError(absl::StrCat(path, ": ", std::strerror(errno)));
  }
  text.resize(in.gcount());
  return ParseScenario(text, path);
}

}  // namespace tenure::model
