#include "tools/cli/checked_search.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "lib/os/status_macros.h"
#include "model/checks/check.h"
#include "tools/cli/flags.h"
#include "tools/cli/replay.h"
#include "tools/cli/shard.h"
#include "tools/cli/silent_programs.h"
#include "tools/cli/test_cases.h"
#include "tools/report/programs.h"

DEFINE_string(hunt, "",
              "look only for this violation, such as TWO_LEADERS, LOST_TERM or "
              "ENDLESS_OVERLAP");
DEFINE_string(faults, "",
              "use only these kinds of fault, or the groups network, server, "
              "process and pods (A,B,...)");
DEFINE_string(without, "",
              "leave out these kinds or groups of fault (A,B,...)");
DEFINE_bool(vary_timings, false,
            "also choose random timings and latency for each seed");
DEFINE_bool(
    guide, true,
    "with --programs, first try the faults that break the candidates' models");

namespace tenure::cli {
namespace {

// The subject of a sentence about a kind that --faults has chosen.
std::string AsAskedFor(const model::FaultKind& kind) {
  if (absl::StrContains(FLAGS_faults, kind.name))
    return absl::StrCat("--faults=", kind.name);
  return absl::StrCat("--faults=", kind.group, " includes ", kind.name,
                      ", which");
}

// Empty if it can.
std::string WhyItCannotOccur(model::ViolationKind kind,
                             const model::Scenario& fleet) {
  using When = model::CheckKind::When;
  const model::CheckKind& check = CheckOf(kind);
  if (FLAGS_programs && check.needs_model) {
    return "it cannot be seen from outside a real process";
  }
  const auto promises = [](const model::Candidate& candidate) {
    return candidate.makes_promises && (!FLAGS_programs || HasModel(candidate));
  };
  if (check.when == When::kPromised && !fleet.able_to_lead &&
      !fleet.checks.enabled.contains(check.name) &&
      std::ranges::none_of(fleet.candidates, promises)) {
    return "it is checked only for the tenure elector, which no candidate uses";
  }
  const char* why = WhyImpossible(check, fleet);
  return why == nullptr ? "" : why;
}

}  // namespace

absl::StatusOr<model::SearchOptions> SearchOptionsFor(
    const std::string& path, const model::Scenario& fleet) {
  model::SearchOptions options{.vary_timings = FLAGS_vary_timings,
                               .real_programs = FLAGS_programs,
                               .first_seed = FirstSeed(fleet.seed)};
  TENURE_ASSIGN_OR_RETURN(options.hunt, model::ParseHunt(FLAGS_hunt));
  TENURE_ASSIGN_OR_RETURN(options.kinds, model::ParseFaultKinds(FLAGS_faults));
  TENURE_ASSIGN_OR_RETURN(options.without,
                          model::ParseFaultKinds(FLAGS_without));
  if (!options.without.empty() && options.KindsFor(fleet).empty()) {
    return absl::InvalidArgumentError("--without leaves no kind of fault");
  }
  if (options.vary_timings && (HasPods(fleet) || HasSharedProcesses(fleet))) {
    return absl::InvalidArgumentError(
        path +
        ": --vary_timings does not work with pods, or with several elections "
        "in one process");
  }
  TENURE_ASSIGN_OR_RETURN(options.shard, CurrentShard());
  TENURE_ASSIGN_OR_RETURN(options.jobs, Jobs());
  if (FLAGS_programs && options.vary_timings) {
    return absl::InvalidArgumentError(
        "--vary_timings is for models: a real program may not take its timings "
        "from the file");
  }
  if (WasGiven("guide") && !FLAGS_programs) {
    return absl::InvalidArgumentError(
        "--guide is for a search with --programs");
  }
  for (const model::FaultKind* kind : options.kinds) {
    const char* why =
        kind->why_ignored && !kind->needs_pod
            ? kind->why_ignored(model::MakeFault(kind->name), fleet)
            : nullptr;
    if (kind->needs_pod && !HasPods(fleet)) {
      return absl::InvalidArgumentError(absl::StrCat(
          path, ": ", AsAskedFor(*kind), " needs a candidate with `pod {}`"));
    }
    if (FLAGS_programs && kind->needs_model) {
      why = "cannot be applied to a real process";
    }
    if (!CanStrike(*kind, fleet)) {
      why = model::kNeedsLease;
    }
    if (why == nullptr) continue;
    const std::string problem =
        absl::StrCat(path, ": ", AsAskedFor(*kind), " ", why);
    if (options.kinds.size() == 1 || options.KindsFor(fleet).empty()) {
      return absl::InvalidArgumentError(problem);
    }
    Warn(problem);
  }
  if (!options.hunt.kind) return options;
  if (const std::string why = WhyItCannotOccur(*options.hunt.kind, fleet);
      !why.empty()) {
    return absl::InvalidArgumentError(absl::StrCat(
        path, ": ", Name(*options.hunt.kind), " cannot occur, because ", why));
  }
  return options;
}

absl::Status CheckPrograms(const std::string& path, const model::Runner& runner,
                           const model::Scenario& fleet) {
  if (runner.hosting() == model::Hosting::kModels) return absl::OkStatus();
  // With no faults drawn, every candidate has its chance to take part.
  model::TestCase plain{fleet};
  // Services take so long to shrink that a mistake is best found now.
  if (fleet.has_peers) plain.scenario.faults.clear();
  const report::RunResult run =
      report::RunOnce(runner, plain, fleet.seed, /*with_log=*/true);
  if (run.outcome.Failed()) return run.outcome.status;
  TENURE_RETURN_IF_ERROR(RuleOutTheServer(runner, run));
  WarnOfSilentPrograms(path, run);
  if (plain.scenario.faults.empty() && run.outcome.history.terms.empty()) {
    return model::ErrorAt(
        path, 1,
        "even with no faults, no line matched acts_from; `tenure run "
        "--programs --show_output` shows the lines");
  }
  if (NoWriteWasJudged(fleet, run.outcome)) {
    return model::ErrorAt(path, 1, model::kNoWriteWasJudged);
  }
  return absl::OkStatus();
}

model::SearchResult RunSearch(const std::string& path,
                              const model::Runner& runner,
                              const model::Scenario& fleet,
                              const model::SearchOptions& options,
                              const model::KeepGoing& keep_going,
                              std::optional<model::Guidance>& guidance) {
  if (absl::Status status = CheckPrograms(path, runner, fleet); !status.ok()) {
    return {.error = status};
  }
  if (!options.real_programs || !FLAGS_guide || !HasModel(fleet)) {
    return Search(runner, fleet, options, keep_going);
  }
  return SearchGuided(model::ModelRunner(), runner, fleet, options, keep_going,
                      guidance.emplace());
}

absl::Status CheckResult(const std::string& path, const model::Scenario& fleet,
                         const model::SearchResult& result,
                         uint64_t max_cut_short) {
  if (!result.error.ok()) return result.error;
  if (result.diverged && FLAGS_programs) {
    return absl::FailedPreconditionError(absl::StrCat(
        path, ": the programs showed ", Name(result.finding->kind), " on seed ",
        result.finding->scenario.seed,
        ", but that seed then gave another run, so it cannot be shrunk. ",
        result.where_they_part, " ", report::kCausesOfDivergence));
  }
  if (result.diverged) {
    return NotDeterministic(path, fleet, result.finding->scenario.seed);
  }
  if (result.finding) return absl::OkStatus();
  std::string why;
  if (result.runs == 0) {
    why = "it made no runs";
  } else if (result.with_leader == 0) {
    why = absl::StrCat(
        "nobody became leader while faults could still start, in any of its ",
        result.runs, " runs");
  } else if (result.with_fault == 0) {
    why = absl::StrCat("no fault took effect in any of its ", result.runs,
                       " runs");
  } else if (result.cut_short > max_cut_short) {
    why = absl::StrCat(result.cut_short, " of its ", result.runs,
                       " runs passed the simulator's limits and were cut "
                       "short, first at seed ",
                       *result.first_seed_cut_short);
  }
  if (why.empty()) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(
      path, ": the search found nothing, but is inconclusive: ", why));
}

}  // namespace tenure::cli
