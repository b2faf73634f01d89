#include "tools/report/programs.h"

#include <algorithm>
#include <filesystem>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "model/hosts/stock_name.h"
#include "tools/report/words.h"

namespace tenure::report {
namespace {

std::string ThawHint(const RunResult& run) {
  for (const model::Event& event : run.log.events) {
    if (event.kind != model::EventKind::kThawed) continue;
    const model::Candidate& thawed = run.scenario().candidates[event.candidate];
    const auto starts_overlap = [&](const model::Violation& violation) {
      return violation.kind == model::ViolationKind::kTwoLeaders &&
             violation.from == event.at;
    };
    if (thawed.program.command.empty() ||
        !thawed.program.acts_again_from.empty() ||
        std::ranges::none_of(run.outcome.verdict.violations, starts_overlap)) {
      continue;
    }
    return Wrap(
        absl::StrCat(
            thawed.name,
            " counts as acting from the moment it thaws. If its work "
            "asks whether it still leads before each step, give its "
            "program acts_again_from. If not, no elector is safe from a "
            "pause; work { checks_term: false } keeps pauses out of a "
            "search."),
        "");
  }
  return "";
}

// The libraries log when they win, but not when the work has stopped.
std::string UnseenStopHint(const RunResult& run) {
  for (const model::Violation& violation : run.outcome.verdict.violations) {
    if (violation.kind != model::ViolationKind::kTwoLeaders) continue;
    const model::Candidate& older =
        run.scenario().candidates[violation.candidate];
    const model::Program& program = older.program;
    if (program.command.empty() || program.judge_by_writes ||
        !(program.acts_from + program.acts_until).empty()) {
      continue;
    }
    return Wrap(
        absl::StrCat(older.name,
                     " counts as acting until it exits or stands for election "
                     "again. If its work stops sooner, give its program "
                     "acts_until. To count only what it writes to the API "
                     "server, give it judge_by_writes: true."),
        "");
  }
  return "";
}

}  // namespace

std::string ProgramNames(const model::Scenario& scenario) {
  std::vector<std::string> names;
  for (const model::Candidate& candidate : Contenders(scenario)) {
    const std::vector<std::string>& command = candidate.program.command;
    std::string name =
        command.empty() ? model::StockProgramName(candidate)
                        : std::filesystem::path(command[0]).filename().string();
    if (name.empty() || name == "$(TENURE)") name = "tenure exec";
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
  return Printable(absl::StrJoin(names, "+"));
}

std::string FleetTitle(const model::Scenario& scenario, bool programs) {
  return programs ? "real " + ProgramNames(scenario) : FleetName(scenario);
}

std::string DescriptionHints(const RunResult& run) {
  const bool described = std::ranges::any_of(
      Contenders(run.scenario()), [](const model::Candidate& candidate) {
        return !candidate.program.command.empty();
      });
  if (!run.outcome.unready_service.empty())
    return run.outcome.unready_service + "\n";
  if (!run.outcome.last_lines.empty()) {
    return absl::StrCat("No program asked for the lock.",
                        run.outcome.last_lines, "\n");
  }
  if (run.scenario().able_to_lead && run.outcome.history.terms.empty()) {
    return "No line matched acts_from; --show_output shows the lines, and "
           "--verbose the connections.\n";
  }
  if (described && run.outcome.history.terms.empty()) {
    return Wrap(
        absl::StrCat("No line matched acts_from; ", kIfNoLineMatches, "."), "");
  }
  return ThawHint(run) + UnseenStopHint(run);
}

std::optional<Duration> TimeNotJudged(const RunResult& run) {
  const model::History& history = run.outcome.history;
  const std::vector<model::Span> gaps = history.Gaps(history.acting, {});
  if (!run.scenario().able_to_lead || !run.ok() || gaps.empty() ||
      gaps.back().to != history.end ||
      std::ranges::any_of(run.outcome.verdict.violations,
                          &model::Violation::ongoing)) {
    return std::nullopt;
  }
  return history.end - gaps.back().from;
}

std::string NotJudgedText(const RunResult& run) {
  const std::optional<Duration> time = TimeNotJudged(run);
  if (!time) return "";
  return absl::StrCat("NOT JUDGED: nobody leads for the last ",
                      sim::FormatSeconds(*time),
                      " of the run, but in that time no candidate was able to "
                      "for longer than stuck_after.");
}

std::string NotServedText(const RunResult& run) {
  const std::vector<std::string>& lines = run.outcome.not_served;
  if (lines.empty()) return "";
  std::string text =
      Wrap(run.outcome.verdict.violations.empty() && run.ok()
               ? "NOT SERVED: a real cluster may have answered these otherwise."
               : "NOT SERVED: a real cluster may have answered these "
                 "otherwise. Rule "
                 "them out before you blame the program.",
           "");
  for (const std::string& line : lines)
    absl::StrAppend(&text, "  ", line, "\n");
  return text;
}

std::string DeterminismText(const RunResult& run) {
  if (run.live()) {
    return "Real programs ran in real time, so this run is not deterministic.";
  }
  if (run.divergence) {
    return absl::StrCat("NOT DETERMINISTIC: seed ", run.seed,
                        " gave two different runs. ", *run.divergence, " ",
                        run.outcome.preempted ? "A thread was preempted."
                                              : kCausesOfDivergence);
  }
  if (run.outcome.preempted) {
    return "NOT DETERMINISTIC: a thread was preempted by the real clock, so "
           "this run may not repeat.";
  }
  return absl::StrFormat("Real programs ran in virtual time%s: digest %016x.",
                         run.played_twice ? ", twice, and did the same" : "",
                         run.outcome.digest);
}

}  // namespace tenure::report
