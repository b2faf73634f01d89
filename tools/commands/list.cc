#include <filesystem>
#include <iostream>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "lib/os/spelling.h"
#include "lib/os/status_macros.h"
#include "model/format/scenario_file.h"
#include "tools/cli/files.h"
#include "tools/commands/commands.h"
#include "tools/report/figures.h"
#include "tools/report/inspection.h"
#include "tools/report/policy.h"
#include "tools/report/unchecked.h"
#include "tools/report/words.h"

namespace tenure::cli {
namespace {

using Rows = std::vector<std::vector<std::string>>;

absl::StatusOr<std::vector<model::ScenarioFile>> LoadBundled() {
  const std::string folder = BundledScenarios();
  if (folder.empty()) {
    return absl::NotFoundError(
        "the bundled scenarios are not beside this program");
  }
  TENURE_ASSIGN_OR_RETURN(const std::vector<std::string> paths,
                          ScenarioFilesAt(folder));
  std::vector<model::ScenarioFile> files;
  for (const std::string& path : paths) {
    TENURE_ASSIGN_OR_RETURN(files.emplace_back(), model::LoadScenario(path));
    files.back().path = std::filesystem::path(path)
                            .lexically_relative(folder)
                            .replace_extension();
  }
  return files;
}

absl::StatusOr<std::string> Electors() {
  Rows rows = {{"ELECTOR", "VERSIONS", ""}};
  Rows checked = {{"MODEL", "HELD TO THE REAL LIBRARY"}};
  for (const model::ElectorKind& kind : model::ElectorKinds()) {
    if (kind.name != "tenure") {
      const std::string versions = model::CheckedVersions(kind.name);
      checked.push_back({kind.name, versions.empty() ? "unchecked" : versions});
    }
    rows.push_back({kind.name + (kind.versions.empty() ? "" : "@VERSION"),
                    kind.versions, kind.summary});
  }
  return report::Table(rows) + "\n" + report::Table(checked) +
         "Any other version is an unchecked model, and its verdicts say so.\n";
}

absl::StatusOr<std::string> Faults() {
  Rows rows = {{"FAULT", "GROUP", ""}};
  for (const model::FaultKind& kind : model::FaultKinds()) {
    rows.push_back({kind.name, kind.group, kind.summary});
  }
  return report::Table(rows);
}

absl::StatusOr<std::string> Scenarios() {
  TENURE_ASSIGN_OR_RETURN(const std::vector<model::ScenarioFile> files,
                          LoadBundled());
  Rows rows = {{"SCENARIO", ""}};
  for (const model::ScenarioFile& file : files) {
    rows.push_back({file.path, file.written.symptom});
  }
  return report::Table(rows);
}

std::string Cell(const model::TestCase& test_case) {
  const report::RunResult run =
      report::RunOnce(test_case, test_case.scenario.seed, false);
  const model::Outcome& outcome = run.outcome;
  std::string text = report::VerdictSummary(report::RangesOf(run));
  if (outcome.verdict.violations.empty()) {
    if (!outcome.history.losses.empty()) {
      absl::StrAppend(&text, "; terms lost: ", outcome.history.losses.size());
    }
    if (outcome.verdict.max_leaderless > Duration(0)) {
      absl::StrAppend(&text, "; ",
                      sim::FormatSeconds(outcome.verdict.max_leaderless),
                      " with no leader");
    }
  }
  absl::StrAppend(&text, "; availability ",
                  report::Percent(outcome.verdict.availability));
  if (outcome.history.work_cut_short > 0) text += "; work ended by its Term";
  const report::Policy policy = report::PolicyOf(test_case.scenario);
  absl::StrAppend(&text, " (release ", policy.release, ", ", policy.on_loss);
  if (!test_case.changed.empty()) {
    absl::StrAppend(&text, "; changed ",
                    absl::StrJoin(test_case.changed, ", "));
  }
  text += ")";
  std::string name = report::CaseName(run);
  if (!report::UncheckedModels(test_case.scenario.candidates).empty()) {
    absl::StrAppend(&name, " (", report::kUncheckedMark, ")");
  }
  return name == "tenure" ? text : absl::StrCat(name, ": ", text);
}

// The table of docs/verdicts.md.
absl::StatusOr<std::string> Verdicts() {
  TENURE_ASSIGN_OR_RETURN(const std::vector<model::ScenarioFile> files,
                          LoadBundled());
  std::string table =
      "| Scenario | Source | Symptom | Other electors | `tenure` "
      "|\n|---|---|---|---|---|\n";
  for (const model::ScenarioFile& file : files) {
    // The table is of models, and this folder is for real programs.
    if (file.path.starts_with("services/")) continue;
    TENURE_ASSIGN_OR_RETURN(const std::vector<model::TestCase> test_cases,
                            file.TestCases());
    std::vector<std::string> others;
    std::vector<std::string> ours;
    for (const model::TestCase& test_case : test_cases) {
      (FleetName(test_case.scenario) == "tenure" ? ours : others)
          .push_back(Cell(test_case));
    }
    if (const auto fallback = file.TestCases("tenure"); ours.empty()) {
      ours.push_back(fallback.ok() ? Cell(fallback->front())
                                   : "refuses the timings");
    }
    const auto escaped = [](const std::string& text) {
      return absl::StrReplaceAll(report::Printable(text),
                                 {{"|", "\\|"}, {"<", "&lt;"}});
    };
    absl::StrAppend(&table, "| [", file.path, "](../scenarios/", file.path,
                    ".txtpb) | ", escaped(file.written.source), " | ",
                    escaped(file.written.symptom),
                    file.written.inferred.empty() ? "" : " (cause inferred)",
                    " | ", absl::StrJoin(others, "<br>"), " | ",
                    absl::StrJoin(ours, "<br>"), " |\n");
  }
  return table;
}

absl::StatusOr<std::string> Listing(const std::string& topic) {
  if (topic == "electors") return Electors();
  if (topic == "faults") return Faults();
  if (topic == "presets") return report::PresetsText();
  if (topic == "sources") return report::SourcesText();
  if (topic == "scenarios") return Scenarios();
  if (topic == "verdicts") return Verdicts();
  const std::vector<std::string> topics = {"electors", "faults",    "presets",
                                           "sources",  "scenarios", "verdicts"};
  return absl::InvalidArgumentError(
      absl::StrCat("cannot list \"", topic, "\"", os::DidYouMean(topic, topics),
                   " (there are: ", absl::StrJoin(topics, ", "), ")"));
}

absl::StatusOr<int> List(const std::vector<std::string>& arguments) {
  std::vector<std::string> parts;
  for (const std::string& topic :
       arguments.empty()
           ? std::vector<std::string>{"electors", "faults", "scenarios"}
           : arguments) {
    TENURE_ASSIGN_OR_RETURN(parts.emplace_back(), Listing(topic));
  }
  std::cout << absl::StrJoin(parts, "\n");
  return kExitOk;
}

}  // namespace

Command ListCommand() {
  return {
      .name = "list",
      .arguments = "[electors|faults|presets|sources|scenarios|verdicts]",
      .summary =
          "List the electors, the kinds of fault and the bundled scenarios.",
      .details =
          "`presets` are the components that `inspect` knows, and `sources` "
          "gives "
          "the files\nthat each version was read from. "
          "`verdicts` plays every bundled scenario, and\nprints a Markdown "
          "table.",
      .run = List};
}

}  // namespace tenure::cli
