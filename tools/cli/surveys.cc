#include "tools/cli/surveys.h"

#include <algorithm>
#include <filesystem>
#include <iostream>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "lib/cli/version.h"
#include "lib/os/status_macros.h"
#include "model/explore/survey.h"
#include "model/format/scenario_writer.h"
#include "model/format/settings.h"
#include "nlohmann/json.hpp"
#include "sim/parallel.h"
#include "tools/cli/checked_search.h"
#include "tools/cli/choose_runner.h"
#include "tools/cli/dispatch.h"
#include "tools/cli/files.h"
#include "tools/cli/flags.h"
#include "tools/cli/shrunk_finding.h"
#include "tools/report/explain.h"
#include "tools/report/policy.h"
#include "tools/report/programs.h"
#include "tools/report/survey.h"
#include "tools/report/unchecked.h"
#include "tools/report/words.h"

namespace tenure::cli {
namespace {

using report::Json;

// Whether the same faults do no such harm, on many seeds, once release is off.
bool NeedsRelease(model::TestCase test_case, model::ViolationKind kind) {
  constexpr uint64_t kSeeds = 200;
  const auto releases = [&] {
    return std::ranges::any_of(test_case.scenario.candidates,
                               &model::Candidate::may_release);
  };
  if (FLAGS_programs || !releases() ||
      !ApplySettings({{"release", "false"}}, test_case).ok() || releases()) {
    return false;
  }
  const model::Scenario& scenario = test_case.scenario;
  return !Simulate(scenario, scenario.seed).verdict.Has(kind) &&
         ShareOfSeeds(model::ModelRunner(), scenario, kind, kSeeds, 1).shown ==
             0;
}

absl::StatusOr<Json> Describe(const std::string& path,
                              const model::Runner& runner,
                              const model::FailureMode& mode,
                              const model::SearchOptions& options,
                              const model::KeepGoing& keep_going) {
  TENURE_ASSIGN_OR_RETURN(
      const ShrunkFinding shrunk,
      Shrink(path, runner, mode.example, options, keep_going));
  const model::ViolationKind kind = mode.example.kind;
  const model::Scenario& scenario = shrunk.test_case->scenario;
  const std::vector<model::Violation>& all =
      shrunk.run.outcome.verdict.violations;
  const auto violation = std::ranges::find(all, kind, &model::Violation::kind);
  const bool shown = violation != all.end();
  return Json{{"kind", Name(kind)},
              {"fault_kinds", FaultKindsOf(scenario)},
              {"seeds", mode.seeds},
              {"implausibility", Implausibility(scenario)},
              {"needs_release", NeedsRelease(*shrunk.test_case, kind)},
              {"summary", shown ? shrunk.run.Headline(*violation)
                                : "(its saved scenario does not show it)"},
              {"explanation", shown ? Explain(shrunk.run, *violation) : ""},
              {"scenario", shrunk.scenario}};
}

// The same for all shards of one search, and for no other.
std::string Fingerprint(const model::Scenario& fleet,
                        const model::SearchOptions& options, bool list_all) {
  std::string text = absl::StrCat(kVersion, WriteScenario(fleet, {}));
  for (const model::FaultKind* kind : options.KindsFor(fleet)) {
    text += kind->name;
  }
  absl::StrAppendFormat(&text, "%s %d %d %d %d %d %d %d %d",
                        options.hunt.kind ? Name(*options.hunt.kind) : "",
                        options.hunt.endless, options.max_faults,
                        options.max_length.value_or(Duration(0)).count(),
                        options.vary_timings, options.real_programs,
                        options.first_seed, options.shard.count, list_all);
  return absl::StrFormat("%016x", sim::HashName(text));
}

Json Notes(const model::TestCase& fleet, const model::SearchOptions& options,
           const model::SearchResult& counts) {
  std::vector<std::string> notes = {
      report::ChangedText(fleet),
      report::UncheckedText(fleet.scenario.candidates, options.real_programs),
      options.vary_timings ? "Each seed drew timings of its own." : "",
      fleet.scenario.faults.empty() ? ""
                                    : "The file's own faults were in every "
                                      "run, and may hide what others would do.",
      counts.stopped ? "The search was stopped early." : "",
      counts.cut_short > 0
          ? "Some runs passed the simulator's limits, and were cut short."
          : "",
      counts.passed_over > 0
          ? "Some violations were not counted, because their faults were "
            "outside what Tenure's elector guarantees (see docs/guarantees.md)."
          : ""};
  std::erase(notes, "");
  return notes;
}

absl::Status SaveFindings(const Json& survey, const std::string& prefix) {
  int number = 0;
  for (const Json& finding : survey.at("findings")) {
    std::string name = absl::StrFormat(
        "%s%02d-%s-%s", prefix, ++number,
        absl::AsciiStrToLower(finding.at("kind").get<std::string>()),
        absl::StrJoin(finding.at("fault_kinds").get<std::vector<std::string>>(),
                      "-"));
    // A shard's file could put anything there.
    std::ranges::replace_if(
        name, [](char c) { return !absl::ascii_isalnum(c) && c != '_'; }, '-');
    TENURE_RETURN_IF_ERROR(
        WriteWhole(absl::StrCat(FLAGS_out, "/", name, ".txtpb"),
                   finding.at("scenario").get<std::string>()));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Json> SurveyOne(const std::string& path,
                               const model::TestCase& fleet,
                               const model::SearchOptions& options,
                               bool list_all,
                               const model::KeepGoing& keep_going,
                               const model::KeepGoing& keep_shrinking) {
  const auto runner = ChooseRunner(path);
  TENURE_RETURN_IF_ERROR(CheckPrograms(path, *runner, fleet.scenario));
  const model::Survey survey =
      SurveyFleet(*runner, fleet.scenario, options, list_all, keep_going);
  const model::SearchResult& counts = survey.counts;
  if (survey.failing == 0 || !counts.error.ok()) {
    TENURE_RETURN_IF_ERROR(CheckResult(path, fleet.scenario, counts,
                                       counts.runs / kRunsPerCutShort));
  }
  Json with = Json::object();
  for (const model::ViolationKind kind : model::kViolationKinds) {
    if (const uint64_t seeds = survey.with_kind[static_cast<size_t>(kind)]) {
      with[Name(kind)] = seeds;
    }
  }
  Json json = {
      {"name", fleet.scenario.name},
      {"elector", FleetName(fleet.scenario)},
      {"fleet",
       report::FleetTitle(fleet.scenario, options.real_programs) +
           report::SetSuffix(fleet) +
           (fleet.number > 0 ? absl::StrCat(" (expect ", fleet.number, ")")
                             : "")},
      {"runs", counts.runs},
      {"runs_failing", survey.failing},
      {"runs_with", with},
      {"runs_with_loss", survey.with_loss},
      {"max_overlap_s", survey.max_overlap},
      {"stopped_early", counts.stopped},
      {"runs_cut_short", counts.cut_short},
      {"runs_passed_over", counts.passed_over},
      {"notes", Notes(fleet, options, counts)},
      {"search", Fingerprint(fleet.scenario, options, list_all)},
      {"shards", Json::array({options.shard.index})},
      {"shard_count", options.shard.count}};
  report::AddPolicy(fleet, json, options.real_programs);
  if (list_all) {
    // Shrinking on real programs has threads of its own.
    std::vector<absl::StatusOr<Json>> findings(survey.modes.size());
    sim::ParallelFor(findings.size(), options.real_programs ? 1 : options.jobs,
                     [&](uint64_t index, int /*worker*/) {
                       findings[index] =
                           Describe(path, *runner, survey.modes[index], options,
                                    keep_shrinking);
                       return true;
                     });
    json["findings"] = Json::array();
    for (const absl::StatusOr<Json>& finding : findings) {
      TENURE_RETURN_IF_ERROR(finding.status());
      json["findings"].push_back(*finding);
    }
  }
  report::CompleteSurvey(json);
  return json;
}

absl::Status CheckSurveyOutputs(const std::vector<std::string>& inputs) {
  TENURE_RETURN_IF_ERROR(CheckReports({FLAGS_svg}, inputs));
  if (FLAGS_out.empty()) return absl::OkStatus();
  std::error_code error;
  std::filesystem::create_directories(FLAGS_out, error);
  // Files of an earlier search would pass for findings of this one.
  if (!error && std::filesystem::is_empty(FLAGS_out, error)) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      absl::StrCat(FLAGS_out,
                   ": with --all or --merge, --out must be a new or empty "
                   "folder, which gets one scenario for each finding",
                   error ? ": " + error.message() : ""));
}

absl::StatusOr<int> ReportSurveys(const std::vector<Json>& surveys) {
  std::string text = report::SurveyTable(surveys);
  bool found = false;
  bool has_findings = false;
  for (size_t i = 0; i < surveys.size(); ++i) {
    const Json& survey = surveys[i];
    found |= survey.at("found").get<bool>();
    if (FLAGS_json) std::cout << report::Dump(survey) << "\n";
    if (!survey.contains("findings")) continue;
    has_findings = true;
    absl::StrAppend(&text, "\n", report::FindingsText(survey, FLAGS_verbose));
    if (FLAGS_out.empty()) continue;
    TENURE_RETURN_IF_ERROR(SaveFindings(
        survey, surveys.size() > 1 ? absl::StrCat("fleet", i + 1, "-") : ""));
  }
  if (found && !has_findings) {
    text += "Add --all to list the ways in which each fails.\n";
  } else if (found) {
    text += FLAGS_out.empty()
                ? "\nAdd --out=FOLDER to save the scenario of each.\n"
                : absl::StrCat("\nReplay: ", ProgramName(), " run ",
                               ShellWord(FLAGS_out),
                               FLAGS_programs ? " --programs" : "", "\n");
  }
  if (!FLAGS_json) std::cout << text;
  if (!FLAGS_svg.empty()) {
    TENURE_RETURN_IF_ERROR(WriteWhole(FLAGS_svg, report::SurveySvg(surveys)));
  }
  return found ? kExitCheckFailed : kExitOk;
}

}  // namespace tenure::cli
