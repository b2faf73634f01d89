#include <algorithm>
#include <chrono>
#include <cstddef>
#include <iostream>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "lib/os/status_macros.h"
#include "model/electors/version.h"
#include "model/explore/tuning.h"
#include "model/format/scenario_writer.h"
#include "model/runner/simulation.h"
#include "nlohmann/json.hpp"
#include "tools/cli/files.h"
#include "tools/cli/flags.h"
#include "tools/cli/test_cases.h"
#include "tools/cli/tune_several.h"
#include "tools/commands/commands.h"
#include "tools/report/advice.h"
#include "tools/report/json.h"
#include "tools/report/unchecked.h"
#include "tools/report/words.h"

DEFINE_string(timings, "",
              "judge these timings: "
              "LEASE_DURATION/RENEW_DEADLINE/RETRY_PERIOD, as in 15/10/2");
DEFINE_string(failover, "", "the slowest acceptable failover after a crash");
DEFINE_string(latency, "5ms", "the one-way latency to the API server");
DEFINE_string(
    client_timeout, "",
    "the client's timeout for one request (default: the elector's own)");
DEFINE_int32(candidates, 3, "how many replicas compete");

namespace tenure::cli {
namespace {

using model::Assessment;
using model::ElectorSettings;
using report::Json;

constexpr Duration kMaxDuration = std::chrono::hours(1);

// Returns whether any were given.
absl::StatusOr<bool> ReadTimings(ElectorSettings& settings) {
  const char* const flags[] = {"lease_duration", "renew_deadline",
                               "retry_period"};
  Duration* const targets[] = {&settings.lease_duration,
                               &settings.renew_deadline,
                               &settings.retry_period};
  const std::vector<std::string> parts = absl::StrSplit(FLAGS_timings, '/');
  bool given = WasGiven("timings");
  if (given && parts.size() != 3) {
    return absl::InvalidArgumentError(
        "--timings needs three parts, as in 15/10/2");
  }
  for (size_t i = 0; i < 3; ++i) {
    if (WasGiven("timings") && !WasGiven(flags[i])) {
      double number = 0;
      gflags::SetCommandLineOption(
          flags[i],
          (parts[i] + (absl::SimpleAtod(parts[i], &number) ? "s" : ""))
              .c_str());
    }
    TENURE_ASSIGN_OR_RETURN(const std::optional<Duration> value,
                            OptionalDuration(flags[i], kMaxDuration));
    given |= value.has_value();
    *targets[i] = value.value_or(*targets[i]);
  }
  if (settings.retry_period * 2000 < settings.lease_duration ||
      settings.retry_period < std::chrono::milliseconds(50)) {
    return absl::InvalidArgumentError(
        "tune needs a retry period of at least 50ms, and of a 2000th of the "
        "lease");
  }
  return given;
}

absl::StatusOr<model::Deployment> ReadDeployment(const std::string& elector) {
  model::Deployment deployment{.runner = &model::ModelRunner()};
  model::Candidate& candidate = deployment.candidate;
  if (WasGiven("elector")) candidate.elector = elector;
  TENURE_RETURN_IF_ERROR(model::PrepareElector(candidate.elector, {}).status());
  const model::ElectorKind& kind = **model::FindElector(candidate.elector);
  if (kind.judges_by_pod) {
    return absl::InvalidArgumentError(
        kind.name + " ties leadership to a pod, and has no timings to tune");
  }
  for (const auto& [flag, field] : {std::pair("release", "release"),
                                    {"client_timeout", "request_timeout"}}) {
    if (WasGiven(flag) && std::ranges::count(kind.ignored_fields, field) > 0) {
      Warn(absl::StrCat("warning: --", flag, ": ", candidate.elector,
                        " has no such setting, and ignores it"));
    }
  }
  if (WasGiven("release")) candidate.settings.release = FLAGS_release;
  TENURE_ASSIGN_OR_RETURN(candidate.settings.request_timeout,
                          OptionalDuration("client_timeout", kMaxDuration));
  TENURE_ASSIGN_OR_RETURN(const std::optional<Duration> stop_time,
                          OptionalDuration("stop_time", kMaxDuration));
  candidate.work.stop_time =
      sim::Range::Exactly(stop_time.value_or(Duration(0)));
  TENURE_ASSIGN_OR_RETURN(const std::optional<Duration> latency,
                          OptionalDuration("latency", kMaxDuration));
  if (latency) deployment.latency.range = sim::Range::Exactly(*latency);
  if (FLAGS_candidates < 1 || FLAGS_candidates > 100) {
    return absl::InvalidArgumentError("--candidates must be from 1 to 100");
  }
  deployment.candidates = FLAGS_candidates;
  TENURE_ASSIGN_OR_RETURN(deployment.runs, Runs(deployment.runs, 1'000'000));
  TENURE_ASSIGN_OR_RETURN(deployment.jobs, Jobs());
  return deployment;
}

std::string OverlapFile(model::Scenario scenario) {
  scenario.name = "overlap";
  scenario.description =
      absl::StrCat("Two leaders under ", FleetName(scenario), " at ",
                   TimingsText(scenario.candidates[0].settings), ".");
  model::Expectation expectation;
  for (const model::Violation& violation :
       Simulate(scenario, scenario.seed).verdict.violations) {
    std::erase(expectation.violations, violation.kind);
    expectation.violations.push_back(violation.kind);
  }
  return report::UncheckedComment(scenario.candidates) +
         WriteScenario(scenario, expectation);
}

void WarnOfNothingToSave() {
  if (!FLAGS_out.empty()) {
    Warn(FLAGS_out + " is not written: --out saves a run with two leaders");
  }
}

absl::StatusOr<int> Judge(const model::Deployment& deployment,
                          const model::Demands& demands) {
  TENURE_ASSIGN_OR_RETURN(const Assessment found, Assess(deployment));
  std::string misses;
  if (found.outage() < demands.outage) {
    misses += "They do not ride out an outage of " +
              sim::FormatSeconds(demands.outage) + ".\n";
  }
  if (!found.FailsOverWithin(demands.failover)) {
    misses += "They do not always fail over within " +
              sim::FormatSeconds(*demands.failover) + ".\n";
  }
  const bool ok = found.safe() && misses.empty();
  const std::string file =
      found.overlaps.run ? OverlapFile(*found.overlaps.run) : "";
  if (!file.empty() && !FLAGS_out.empty()) {
    TENURE_RETURN_IF_ERROR(WriteWhole(FLAGS_out, file));
  }
  std::vector<model::Cure> cures;
  if (!found.safe()) {
    TENURE_ASSIGN_OR_RETURN(cures, Cures(deployment, found));
  }
  const model::Candidate& candidate = deployment.candidate;
  if (FLAGS_json) {
    Json json = report::AssessmentJson(deployment, found, ok);
    json["overlap_scenario"] = file.empty() ? Json() : Json(file);
    json["unchecked_models"] = report::UncheckedModels({candidate});
    json["cures"] = report::CuresJson(candidate, cures);
    std::cout << report::Dump(json) << "\n";
  } else {
    std::cout << candidate.elector << " at " << TimingsText(candidate.settings)
              << ":\n"
              << report::Wrap(report::UncheckedText({candidate}), "")
              << report::AssessmentText(deployment, found) << misses
              << (found.safe() ? "" : report::CuresText(candidate, cures));
    if (!file.empty()) {
      std::cout << "\n"
                << file << "\n"
                << (FLAGS_out.empty() ? "Add --out=FILE to save this scenario."
                                      : "Replay: " + ProgramName() + " run " +
                                            ShellWord(FLAGS_out))
                << "\n";
    }
  }
  if (file.empty()) WarnOfNothingToSave();
  return ok ? kExitOk : kExitCheckFailed;
}

// A sentence, if the demands could be met with release off, or more cheaply.
absl::StatusOr<std::string> WithReleaseOff(
    model::Deployment deployment, const model::Demands& demands,
    const std::optional<model::Recommendation>& with_release) {
  if (!CanTurnReleaseOff(deployment.candidate)) return "";
  deployment.candidate.settings.release = false;
  TENURE_ASSIGN_OR_RETURN(const std::optional<model::Recommendation> without,
                          Recommend(deployment, demands));
  if (!without || !without->meets_demands ||
      (with_release && with_release->settings.lease_duration <=
                           without->settings.lease_duration)) {
    return "";
  }
  return absl::StrCat("With release off (--release=false), ",
                      TimingsText(without->settings),
                      " is safe and meets the demands.");
}

// What is still wrong with a lease that leaves a margin for any elector.
std::string WhyNoLeaseIsEnough(model::Deployment deployment) {
  model::Candidate& candidate = deployment.candidate;
  candidate.settings.lease_duration = std::chrono::ceil<std::chrono::seconds>(
      std::chrono::minutes(5) + 2 * candidate.work.stop_time.high);
  const absl::StatusOr<Assessment> found = Assess(deployment);
  return found.ok() ? report::WhyUnsafe(*found) : "";
}

absl::StatusOr<int> Advise(model::Deployment deployment,
                           const model::Demands& demands) {
  WarnOfNothingToSave();
  TENURE_ASSIGN_OR_RETURN(const std::optional<model::Recommendation> advice,
                          Recommend(deployment, demands));
  TENURE_ASSIGN_OR_RETURN(const std::string cheaper,
                          WithReleaseOff(deployment, demands, advice));
  model::Candidate& candidate = deployment.candidate;
  const bool ok = advice && advice->meets_demands;
  Json json;
  std::string text;
  if (advice) {
    candidate.settings = advice->settings;
    json = report::AssessmentJson(deployment, advice->evidence, ok);
    if (!ok) {
      text = absl::StrCat(
          "No timings can meet these demands. The lease must outlast an outage "
          "of ",
          sim::FormatSeconds(demands.outage),
          ", and the time\nthat the leader then needs to stop. That makes "
          "failover take up to ",
          sim::FormatSeconds(advice->evidence.crash.failover.max()), ", not ",
          sim::FormatSeconds(*demands.failover), ".\n");
    }
    absl::StrAppend(&text, ok ? "Recommended" : "Nearest", " for ",
                    candidate.elector, ": ", TimingsText(candidate.settings),
                    "\n", report::AssessmentText(deployment, advice->evidence),
                    report::Wrap(cheaper, ""), "\n", report::ToPaste(candidate),
                    "\n");
  } else {
    const std::string why = WhyNoLeaseIsEnough(deployment);
    json.update({{"elector", candidate.elector},
                 {"ok", false},
                 {"assumed", report::AssumptionsJson(deployment)},
                 {"why_unsafe", why.empty() ? Json() : Json(why)}});
    text = absl::StrCat(
        "No timings can meet these demands: none both rides out the outage and "
        "keeps ",
        candidate.elector, " to one leader.\n",
        report::AssumptionsText(deployment, /*has_timings=*/false),
        report::Wrap(why, ""), report::Wrap(cheaper, ""));
  }
  text = report::Wrap(report::UncheckedText({candidate}), "") + text;
  json["unchecked_models"] = report::UncheckedModels({candidate});
  json["cheaper"] = cheaper.empty() ? Json() : Json(cheaper);
  std::cout << (FLAGS_json ? report::Dump(json) + "\n" : text);
  return ok ? kExitOk : kExitCheckFailed;
}

absl::StatusOr<int> Run(const std::vector<std::string>& arguments) {
  if (!arguments.empty()) {
    return absl::InvalidArgumentError(
        "tune takes only flags; see `tenure tune --help`");
  }
  std::vector<model::Deployment> deployments;
  bool has_timings = false;
  for (const std::string& elector : Electors()) {
    TENURE_ASSIGN_OR_RETURN(deployments.emplace_back(),
                            ReadDeployment(elector));
    TENURE_ASSIGN_OR_RETURN(has_timings,
                            ReadTimings(deployments.back().candidate.settings));
  }
  TENURE_ASSIGN_OR_RETURN(const std::optional<Duration> outage,
                          OptionalDuration("outage", kMaxDuration));
  TENURE_ASSIGN_OR_RETURN(const std::optional<Duration> failover,
                          OptionalDuration("failover", kMaxDuration));
  TENURE_RETURN_IF_ERROR(CheckWritable(FLAGS_out));
  const model::Demands demands{outage.value_or(Duration(0)), failover};
  if (!has_timings && !outage) {
    return absl::InvalidArgumentError(
        "give --outage for advice, or --timings to have yours judged; see "
        "`tenure tune --help`");
  }
  if (deployments.size() > 1 || !FLAGS_svg.empty()) {
    return TuneSeveral(deployments, demands, /*recommend=*/!has_timings);
  }
  return has_timings ? Judge(deployments.front(), demands)
                     : Advise(deployments.front(), demands);
}

}  // namespace

Command TuneCommand() {
  return {
      .name = "tune",
      .arguments = "FLAG...",
      .summary = "Recommend lease timings, or judge the ones you have.",
      .details = R"(
  tenure tune --elector=kube-scheduler@1.34 --outage=45s
  tenure tune --elector=client-go@0.34 --outage=60s --failover=2m --stop_time=5s
  tenure tune --elector=client-go@0.34 --timings=137/107/26 --release --out=overlap.txtpb
  tenure tune --elector=tenure,client-go@0.34,fabric8@7.7.0 --outage=45s --svg=tune.svg

With --outage, it recommends timings that survive such an outage. With --timings,
it judges yours. The figures come from simulating the elector. The exit status is
1 if two leaders are possible, or if --outage or --failover is not met.)",
      .flags = {"elector", "outage", "failover", "latency", "stop_time",
                "release", "client_timeout", "candidates", "timings",
                "lease_duration", "renew_deadline", "retry_period", "runs",
                "jobs", "out", "svg", "json"},
      .run = Run,
      .flag_help = {
          {"elector",
           "the library or component, such as client-go@0.34, or a list "
           "(A,B,...) (default tenure)"},
          {"runs",
           "how many seeds the failover times are taken from (default 2000)"},
          {"out",
           "if two leaders are possible, save a scenario that shows it to this "
           "file"}}};
}

}  // namespace tenure::cli
