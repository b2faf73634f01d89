#include "tools/cli/tune_several.h"

#include <iostream>
#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "lib/cli/command.h"
#include "lib/os/status_macros.h"
#include "nlohmann/json.hpp"
#include "tools/cli/files.h"
#include "tools/cli/flags.h"
#include "tools/report/advice.h"
#include "tools/report/bar_chart.h"
#include "tools/report/policy.h"
#include "tools/report/unchecked.h"
#include "tools/report/words.h"

namespace tenure::cli {
namespace {

using model::Assessment;
using report::Bar;

Bar TimeBar(std::optional<Duration> time, const char* otherwise) {
  if (!time) return {0, otherwise};
  return {sim::Seconds(*time), sim::FormatSeconds(*time)};
}

Bar WorstFailover(const model::FailoverReport& report) {
  if (report.runs_without_successor > 0) return {0, "never"};
  return TimeBar(report.failover.max(), "");
}

// In the order of the panels.
std::vector<Bar> Bars(const std::optional<Assessment>& found) {
  if (!found) return std::vector(4, Bar{0, "-"});
  return {TimeBar(found->outage(), ""), TimeBar(found->margin, "never stops"),
          WorstFailover(found->crash), WorstFailover(found->graceful)};
}

const char* Verdict(const std::optional<Assessment>& found,
                    const model::Demands& demands) {
  if (!found) return "no timings will do";
  if (!found->safe()) return "UNSAFE";
  return found->Meets(demands) ? "safe" : "safe, but misses the demands";
}

// Nothing if no timings can be recommended.
absl::StatusOr<std::optional<Assessment>> Examine(model::Deployment& deployment,
                                                  const model::Demands& demands,
                                                  bool recommend) {
  if (!recommend) return Assess(deployment);
  TENURE_ASSIGN_OR_RETURN(const std::optional<model::Recommendation> advice,
                          Recommend(deployment, demands));
  if (!advice) return std::nullopt;
  deployment.candidate.settings = advice->settings;
  return advice->evidence;
}

}  // namespace

absl::StatusOr<int> TuneSeveral(std::vector<model::Deployment> deployments,
                                const model::Demands& demands, bool recommend) {
  if (!FLAGS_out.empty()) {
    return absl::InvalidArgumentError(
        "--out cannot be used with several electors, or with --svg");
  }
  TENURE_RETURN_IF_ERROR(CheckReports({FLAGS_svg}, {}));
  std::vector<report::BarPanel> panels = {{"OUTAGE SURVIVED"},
                                          {"MARGIN"},
                                          {"WORST AFTER A CRASH"},
                                          {"WORST AFTER A STOP"}};
  std::vector<std::vector<std::string>> rows = {
      {"ELECTOR", "TIMINGS", "RELEASE", "TIMEOUT", "VERDICT"}};
  for (const report::BarPanel& panel : panels) rows[0].push_back(panel.title);
  std::vector<std::string> titles;
  std::vector<model::Candidate> candidates;
  bool all_ok = true;
  for (model::Deployment& deployment : deployments) {
    TENURE_ASSIGN_OR_RETURN(const std::optional<Assessment> found,
                            Examine(deployment, demands, recommend));
    const model::Candidate& candidate =
        candidates.emplace_back(deployment.candidate);
    const bool ok = found && found->safe() && found->Meets(demands);
    all_ok &= ok;
    const report::Policy policy = report::PolicyOf({.candidates = {candidate}});
    rows.push_back({candidate.elector, found ? policy.timings : "-",
                    policy.release, found ? policy.request_timeout : "-",
                    Verdict(found, demands)});
    titles.push_back(candidate.elector + (found ? " " + policy.timings : ""));
    const std::vector<Bar> bars = Bars(found);
    for (size_t i = 0; i < bars.size(); ++i) {
      panels[i].bars.push_back(bars[i]);
      rows.back().push_back(bars[i].label);
    }
    if (!FLAGS_json) continue;
    report::Json json =
        found ? report::AssessmentJson(deployment, *found, ok)
              : report::Json{{"elector", candidate.elector}, {"ok", false}};
    json["unchecked_models"] = report::UncheckedModels({candidate});
    std::cout << report::Dump(json) << "\n";
  }
  const std::string notes = absl::StrCat(
      "MARGIN is from the end of a cut-off leader's work to the earliest start "
      "of a rival's.\n\"safe\" assumes that ",
      report::kMarginAssumptions, ".\n",
      report::Wrap(report::UncheckedText(candidates), ""));
  if (!FLAGS_json) {
    std::cout << report::Table(rows) << "\n"
              << notes
              << "Name one elector for its reasons, its cures and its settings "
                 "to paste.\n";
  }
  if (!FLAGS_svg.empty()) {
    TENURE_RETURN_IF_ERROR(WriteWhole(
        FLAGS_svg, SvgBars(recommend ? "Recommended timings"
                                     : "The same timings under each elector",
                           titles, panels, notes)));
  }
  return all_ok ? kExitOk : kExitCheckFailed;
}

}  // namespace tenure::cli
