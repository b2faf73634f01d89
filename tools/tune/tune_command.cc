#include "tools/tune/tune_command.h"

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <iostream>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "model/electors/version.h"
#include "model/format/scenario_writer.h"
#include "model/measure/tuning.h"
#include "model/world/world.h"
#include "sim/status_macros.h"
#include "tools/cli/files.h"
#include "tools/cli/flags.h"
#include "tools/report/json.h"
#include "tools/report/words.h"

DEFINE_string(
    timings, "",
    "existing timings to judge: lease/deadline/period, as in 137/107/26");
DEFINE_string(outage, "", "the API server outage to ride out");
DEFINE_string(failover, "", "the slowest acceptable failover after a crash");
DEFINE_string(latency, "5ms", "the one-way latency to the API server");
DEFINE_string(
    client_timeout, "",
    "the client's timeout for one request (default: the elector's own)");
DEFINE_int32(candidates, 3, "how many candidates there are");

namespace tenure::cli {
namespace {

using model::Assessment;
using model::ElectorSettings;
using report::Json;
using report::Secs;

constexpr Duration kLongest = std::chrono::hours(1);

absl::StatusOr<std::optional<Duration>> OptionalDuration(const char* flag) {
  if (!WasGiven(flag)) return std::nullopt;
  TENURE_ASSIGN_OR_RETURN(const Duration duration, DurationFlag(flag));
  if (duration > kLongest) {
    return absl::InvalidArgumentError(
        absl::StrCat("--", flag, " is above the limit of 1h"));
  }
  return duration;
}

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
                            OptionalDuration(flags[i]));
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

absl::StatusOr<model::Deployment> ReadDeployment() {
  model::Deployment deployment;
  model::Candidate& candidate = deployment.candidate;
  if (WasGiven("elector")) candidate.elector = FLAGS_elector;
  TENURE_RETURN_IF_ERROR(model::PrepareElector(candidate.elector, {}).status());
  if (WasGiven("release")) candidate.settings.release = FLAGS_release;
  TENURE_ASSIGN_OR_RETURN(candidate.settings.request_timeout,
                          OptionalDuration("client_timeout"));
  TENURE_ASSIGN_OR_RETURN(const std::optional<Duration> stop_time,
                          OptionalDuration("stop_time"));
  candidate.work.stop_time =
      sim::Range::Exactly(stop_time.value_or(Duration(0)));
  TENURE_ASSIGN_OR_RETURN(const std::optional<Duration> latency,
                          OptionalDuration("latency"));
  if (latency) deployment.latency.range = sim::Range::Exactly(*latency);
  if (FLAGS_candidates < 2 || FLAGS_candidates > 100) {
    return absl::InvalidArgumentError("--candidates must be from 2 to 100");
  }
  deployment.candidates = FLAGS_candidates;
  TENURE_ASSIGN_OR_RETURN(deployment.runs, Runs(deployment.runs, 1'000'000));
  TENURE_ASSIGN_OR_RETURN(deployment.jobs, Jobs());
  return deployment;
}

int64_t Millis(Duration duration) {
  return duration / std::chrono::milliseconds(1);
}

std::string ToPaste(const model::Candidate& candidate) {
  const ElectorSettings& settings = candidate.settings;
  const std::string lease = sim::FormatDuration(settings.lease_duration);
  const std::string deadline = sim::FormatDuration(settings.renew_deadline);
  const std::string period = sim::FormatDuration(settings.retry_period);
  if (absl::StartsWith(candidate.elector, "fabric8")) {
    return absl::StrFormat(
        ".withLeaseDuration(Duration.ofMillis(%d)).withRenewDeadline(Duration."
        "ofMillis(%d)).withRetryPeriod(Duration.ofMillis(%d))",
        Millis(settings.lease_duration), Millis(settings.renew_deadline),
        Millis(settings.retry_period));
  }
  if (absl::StartsWith(candidate.elector, "controller-runtime")) {
    return absl::StrFormat(
        "LeaseDuration: ptr.To(%d * time.Millisecond), RenewDeadline: "
        "ptr.To(%d * time.Millisecond), RetryPeriod: ptr.To(%d * "
        "time.Millisecond)",
        Millis(settings.lease_duration), Millis(settings.renew_deadline),
        Millis(settings.retry_period));
  }
  if (absl::StartsWith(candidate.elector, "client-go")) {
    return absl::StrFormat(
        "--leader-elect-lease-duration=%s --leader-elect-renew-deadline=%s "
        "--leader-elect-retry-period=%s",
        lease, deadline, period);
  }
  if (candidate.elector != "tenure") {
    return absl::StrFormat(
        "lease duration %s, renew deadline %s, retry period %s", lease,
        deadline, period);
  }
  const Duration stop_time = candidate.work.stop_time.high;
  return absl::StrFormat(
             "--lease_duration=%s --renew_deadline=%s --retry_period=%s%s",
             lease, deadline, period,
             stop_time > Duration(0)
                 ? " --stop_time=" + sim::FormatDuration(stop_time)
                 : "") +
         (settings.release.value_or(true) ? "" : " --release=false");
}

std::string Spread(const model::FailoverReport& report) {
  if (report.failover.empty()) return "no successor";
  return absl::StrCat("median ", Secs(report.failover.Percentile(50)), ", p99 ",
                      Secs(report.failover.Percentile(99)), ", worst ",
                      Secs(report.failover.max()),
                      report.runs_without_successor > 0
                          ? absl::StrCat("; no successor in ",
                                         report.runs_without_successor, " runs")
                          : "");
}

std::string Evidence(const Assessment& found) {
  std::string safety = "no overlap found";
  if (!found.safe()) {
    safety = found.overlap ? "POSSIBLE: the scenario below shows it"
                           : "POSSIBLE by the margin, though no seed showed it";
  }
  return report::Table({
      {"  outage survived",
       absl::StrCat(Secs(found.refused_outage), " refused, ",
                    Secs(found.black_holed_outage), " black-holed")},
      {"  failover after a crash",
       absl::StrCat(Spread(found.crash), " (", found.crash.runs, " runs)")},
      {"  after a graceful stop", Spread(found.graceful)},
      {"  safety margin", found.margin ? Secs(*found.margin) +
                                             " from a cut-off leader's last "
                                             "step to a rival's earliest start"
                                       : "none: a cut-off leader never stops"},
      {"  two leaders", safety},
  });
}

Json AsJson(const model::Candidate& candidate, const Assessment& found,
            bool ok) {
  const auto spread = [](const sim::Distribution& sample) {
    return sample.empty() ? Json()
                          : Json()
                                .Set("p50", sample.Percentile(50))
                                .Set("p99", sample.Percentile(99))
                                .Set("max", sample.max());
  };
  return Json()
      .Set("elector", candidate.elector)
      .Set("ok", ok)
      .Set("lease_duration_s", candidate.settings.lease_duration)
      .Set("renew_deadline_s", candidate.settings.renew_deadline)
      .Set("retry_period_s", candidate.settings.retry_period)
      .Set("outage_refused_s", found.refused_outage)
      .Set("outage_black_holed_s", found.black_holed_outage)
      .Set("failover_s", spread(found.crash.failover))
      .Set("graceful_failover_s", spread(found.graceful.failover))
      .Set("margin_s", found.margin ? Json(*found.margin) : Json())
      .Set("two_leaders", !found.safe())
      .Set("flags", ToPaste(candidate));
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
  return WriteScenario(scenario, expectation);
}

absl::StatusOr<int> Judge(const model::Deployment& deployment,
                          const model::Demands& demands) {
  TENURE_ASSIGN_OR_RETURN(const Assessment found, Assess(deployment));
  std::string misses;
  if (found.outage() < demands.outage) {
    misses +=
        "They do not ride out an outage of " + Secs(demands.outage) + ".\n";
  }
  if (demands.failover && (found.crash.runs_without_successor > 0 ||
                           found.crash.failover.max() > *demands.failover)) {
    misses += "They do not always fail over within " + Secs(*demands.failover) +
              ".\n";
  }
  const bool ok = found.safe() && misses.empty();
  const std::string file = found.overlap ? OverlapFile(*found.overlap) : "";
  if (!file.empty() && !FLAGS_out.empty()) {
    TENURE_RETURN_IF_ERROR(WriteWhole(FLAGS_out, file));
  }
  if (FLAGS_json) {
    std::cout << AsJson(deployment.candidate, found, ok)
                     .Set("overlap_scenario",
                          file.empty() ? Json() : Json(file))
                     .Dump()
              << "\n";
  } else {
    std::cout << deployment.candidate.elector << " at "
              << TimingsText(deployment.candidate.settings) << ":\n"
              << Evidence(found) << misses;
    if (!file.empty()) {
      std::cout << "\n"
                << file << "\n"
                << (FLAGS_out.empty() ? "Add --out=FILE to save this scenario."
                                      : "Replay: " + ProgramName() + " run " +
                                            ShellWord(FLAGS_out))
                << "\n";
    }
  }
  return ok ? kExitOk : kExitCheckFailed;
}

absl::StatusOr<int> Advise(model::Deployment deployment,
                           const model::Demands& demands) {
  TENURE_ASSIGN_OR_RETURN(const std::optional<model::Recommendation> advice,
                          Recommend(deployment, demands));
  model::Candidate& candidate = deployment.candidate;
  if (!advice) {
    std::cout
        << (FLAGS_json
                ? Json().Set("elector", candidate.elector)
                          .Set("ok", false)
                          .Dump() +
                      "\n"
                : absl::StrCat(
                      "No timings can meet these demands: none both rides out "
                      "the outage and keeps ",
                      candidate.elector, " to one leader.\n",
                      FLAGS_release
                          ? "A release that comes before the work has stopped "
                            "may be the cause; try --release=false.\n"
                          : ""));
    return kExitCheckFailed;
  }
  candidate.settings = advice->settings;
  if (FLAGS_json) {
    std::cout
        << AsJson(candidate, advice->evidence, advice->meets_demands).Dump()
        << "\n";
  } else {
    if (!advice->meets_demands) {
      std::cout << "No timings can meet these demands: a lease that outlasts "
                   "an outage of "
                << Secs(demands.outage) << "\nmakes failover take up to "
                << Secs(advice->evidence.crash.failover.max()) << ", not "
                << Secs(*demands.failover) << ".\n";
    }
    std::cout << (advice->meets_demands ? "Recommended" : "Nearest") << " for "
              << candidate.elector << ": " << TimingsText(candidate.settings)
              << "\n"
              << Evidence(advice->evidence) << "\n"
              << ToPaste(candidate) << "\n";
  }
  return advice->meets_demands ? kExitOk : kExitCheckFailed;
}

absl::StatusOr<int> Run(const std::vector<std::string>& arguments) {
  if (!arguments.empty()) {
    return absl::InvalidArgumentError(
        "tune takes only flags; see `tenure tune --help`");
  }
  TENURE_ASSIGN_OR_RETURN(model::Deployment deployment, ReadDeployment());
  TENURE_ASSIGN_OR_RETURN(const bool has_timings,
                          ReadTimings(deployment.candidate.settings));
  TENURE_ASSIGN_OR_RETURN(const std::optional<Duration> outage,
                          OptionalDuration("outage"));
  TENURE_ASSIGN_OR_RETURN(const std::optional<Duration> failover,
                          OptionalDuration("failover"));
  TENURE_RETURN_IF_ERROR(CheckWritable(FLAGS_out));
  const model::Demands demands{outage.value_or(Duration(0)), failover};
  if (has_timings) return Judge(deployment, demands);
  if (!outage) {
    return absl::InvalidArgumentError(
        "give --outage for advice, or --timings to have yours judged; see "
        "`tenure tune --help`");
  }
  return Advise(deployment, demands);
}

}  // namespace

const Command& TuneCommand() {
  static const auto* const kCommand = new Command{
      .name = "tune",
      .arguments = "FLAG...",
      .summary = "Recommend lease timings, or judge the ones you have.",
      .details = R"(
With --outage it recommends timings; with timings it judges them. Either way the
figures come from simulation. Exit status 1: unsafe, or the demands are not met.

  tenure tune --elector=client-go@0.34 --outage=60s --failover=2m --stop_time=5s
  tenure tune --elector=client-go@0.34 --timings=137/107/26 --release --out=overlap.txtpb)",
      .flags = {"elector", "outage", "failover", "latency", "stop_time",
                "release", "client_timeout", "candidates", "timings",
                "lease_duration", "renew_deadline", "retry_period", "runs",
                "jobs", "out", "json"},
      .run = Run};
  return *kCommand;
}

}  // namespace tenure::cli
