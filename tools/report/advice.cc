#include "tools/report/advice.h"

#include <chrono>
#include <cstdint>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "nlohmann/json.hpp"
#include "tools/report/policy.h"
#include "tools/report/words.h"

namespace tenure::report {
namespace {

using model::Assessment;
using model::Candidate;
using model::ElectorSettings;
using Rows = std::vector<std::vector<std::string>>;

int64_t Millis(Duration duration) {
  return duration / std::chrono::milliseconds(1);
}

std::string GoDuration(Duration duration) {
  const int64_t millis = Millis(duration);
  return millis % 1000 == 0 ? absl::StrCat(millis / 1000, " * time.Second")
                            : absl::StrCat(millis, " * time.Millisecond");
}

const model::ElectorKind& KindOf(const Candidate& candidate) {
  return **model::FindElector(candidate.elector);
}

ElectorSettings Resolved(const Candidate& candidate) {
  return ResolveSettings(candidate.elector, candidate.settings);
}

// It is a preset, and was judged with the settings that the component has.
bool IsRealComponent(const Candidate& candidate) {
  Candidate shipped = candidate;
  shipped.settings.release.reset();
  shipped.settings.request_timeout.reset();
  return KindOf(candidate).is_preset &&
         Resolved(shipped).release == Resolved(candidate).release &&
         Resolved(shipped).request_timeout ==
             Resolved(candidate).request_timeout;
}

std::string Spread(const model::FailoverReport& report) {
  if (report.failover.empty()) return "no successor";
  return absl::StrCat(
      "median ", sim::FormatSeconds(report.failover.Percentile(50)), ", p99 ",
      sim::FormatSeconds(report.failover.Percentile(99)), ", worst ",
      sim::FormatSeconds(report.failover.max()),
      report.runs_without_successor > 0
          ? absl::StrCat("; no successor in ", report.runs_without_successor,
                         " runs")
          : "");
}

const char* FaultWords(const std::string& kind) {
  if (kind == "partition") return "is cut off";
  if (kind == "hold") return "has its requests stall";
  if (kind == "refuse") return "is refused connections";
  return "gets only 503s";
}

std::string CureText(const Candidate& candidate, const model::Cure& cure) {
  const bool longer =
      cure.settings.lease_duration != candidate.settings.lease_duration;
  std::string text =
      longer ? "a lease of " + sim::FormatSeconds(cure.settings.lease_duration)
             : "";
  if (cure.settings.release == candidate.settings.release) return text;
  return longer ? "release off, and " + text : "release off";
}

Candidate Cured(Candidate candidate, const model::Cure& cure) {
  candidate.settings = cure.settings;
  return candidate;
}

std::string BeyondAssumptionsText(const Assessment& found) {
  std::string cases;
  for (const auto& [overlap, cause] :
       {std::pair(found.overlaps.if_replies_are_lost,
                  "the replies to the leader's writes are lost"),
        {found.overlaps.if_renewal_stalls,
         "the leader's first renewal stalls, and it is then cut off"}}) {
    if (overlap == Duration(0)) continue;
    absl::StrAppend(&cases, "  for ", sim::FormatSeconds(overlap), " if ",
                    cause, "\n");
  }
  return cases.empty()
             ? ""
             : "Beyond those assumptions, there were two leaders:\n" + cases;
}

Json SpreadJson(const sim::Distribution& sample) {
  if (sample.empty()) return {};
  return Json{{"p50", sample.Percentile(50)},
              {"p99", sample.Percentile(99)},
              {"max", sample.max()}};
}

}  // namespace

std::string WhyUnsafe(const Assessment& found) {
  if (found.safe()) return "";
  if (!found.margin) {
    return "A leader that is cut off is never told to stop, so no lease is "
           "long enough.";
  }
  if (*found.margin >= Duration(0)) {
    const bool standby =
        found.overlaps.run && found.overlaps.run->faults[0].on_followers;
    return standby
               ? "The margin is not the cause: a standby that is asked to "
                 "stop first starts its work. Only a newer version cures that."
               : "The margin is not the cause: the Lease is released while "
                 "the work is still stopping.";
  }
  const model::MarginParts& parts = found.parts;
  std::string text = absl::StrCat(
      "The margin is negative because a leader that ", FaultWords(parts.fault),
      " gives up only ", sim::FormatSeconds(parts.giving_up),
      " after its last renewal");
  if (parts.release > Duration(0)) {
    absl::StrAppend(&text, ", then spends ", sim::FormatSeconds(parts.release),
                    " trying to release before it tells its work to stop");
  }
  if (parts.stopping > Duration(0)) {
    absl::StrAppend(&text, ", and its work needs ",
                    sim::FormatSeconds(parts.stopping), " to stop");
  }
  return absl::StrCat(
      text, ". That is ",
      sim::FormatSeconds(parts.giving_up + parts.release + parts.stopping),
      ", and a rival may start after ",
      sim::FormatSeconds(parts.lease - parts.head_start), ".");
}

std::string ToPaste(const Candidate& candidate) {
  const ElectorSettings settings = Resolved(candidate);
  const std::string& name = KindOf(candidate).name;
  const char* release = settings.release.value_or(false) ? "true" : "false";
  if (name == "fabric8") {
    return absl::StrFormat(
        ".withLeaseDuration(Duration.ofMillis(%d))"
        ".withRenewDeadline(Duration.ofMillis(%d))"
        ".withRetryPeriod(Duration.ofMillis(%d)).withReleaseOnCancel(%s)",
        Millis(settings.lease_duration), Millis(settings.renew_deadline),
        Millis(settings.retry_period), release);
  }
  if (name == "controller-runtime") {
    return absl::StrFormat(
        "LeaseDuration: ptr.To(%s), RenewDeadline: ptr.To(%s), "
        "RetryPeriod: ptr.To(%s), LeaderElectionReleaseOnCancel: %s",
        GoDuration(settings.lease_duration),
        GoDuration(settings.renew_deadline), GoDuration(settings.retry_period),
        release);
  }
  if (name == "client-go") {
    return absl::StrFormat(
        "LeaseDuration: %s, RenewDeadline: %s, RetryPeriod: %s, "
        "ReleaseOnCancel: %s",
        GoDuration(settings.lease_duration),
        GoDuration(settings.renew_deadline), GoDuration(settings.retry_period),
        release);
  }
  const std::string lease = sim::FormatDuration(settings.lease_duration);
  const std::string deadline = sim::FormatDuration(settings.renew_deadline);
  const std::string period = sim::FormatDuration(settings.retry_period);
  if (IsRealComponent(candidate)) {
    return absl::StrFormat(
        "--leader-elect-lease-duration=%s --leader-elect-renew-deadline=%s "
        "--leader-elect-retry-period=%s",
        lease, deadline, period);
  }
  if (name != "tenure") {
    return absl::StrFormat(
        "lease duration %s, renew deadline %s, retry period %s", lease,
        deadline, period);
  }
  std::string flags = absl::StrFormat(
      "--lease_duration=%s --renew_deadline=%s --retry_period=%s", lease,
      deadline, period);
  if (candidate.work.stop_time.high > Duration(0)) {
    flags +=
        " --stop_time=" + sim::FormatDuration(candidate.work.stop_time.high);
  }
  return *settings.release ? flags : flags + " --release=false";
}

std::string AssumptionsText(const model::Deployment& deployment,
                            bool has_timings) {
  const Candidate& candidate = deployment.candidate;
  const Policy policy = PolicyOf({.candidates = {candidate}});
  std::string text =
      "Given, or else assumed:\n" +
      Table({
          {"  release", policy.release, "--release"},
          {"  request timeout",
           has_timings || candidate.settings.request_timeout
               ? policy.request_timeout
               : "the elector's own",
           "--client_timeout"},
          {"  the work stops in",
           sim::FormatSeconds(candidate.work.stop_time.high), "--stop_time"},
          {"  latency",
           sim::FormatSeconds(deployment.latency.High()) + " each way",
           "--latency"},
          {"  candidates",
           deployment.candidates > 1
               ? absl::StrCat(deployment.candidates)
               : "1, restarted after " +
                     sim::FormatSeconds(model::kLoneRestart),
           "--candidates"},
      }) +
      "  Also assumed: " + kMarginAssumptions + ".\n";
  if (KindOf(candidate).name == "client-go") {
    text += Wrap(
        "This is the bare library. kube-scheduler and kube-controller-manager "
        "set it up differently: name them, as in "
        "--elector=kube-scheduler@1.34.",
        "  ");
  } else if (KindOf(candidate).is_preset && !IsRealComponent(candidate)) {
    text += Wrap(absl::StrCat(candidate.elector,
                              " does not ship with these settings, so "
                              "this is no advice for its flags."),
                 "  ");
  }
  return text;
}

std::string AssessmentText(const model::Deployment& deployment,
                           const Assessment& found) {
  std::string safety = "no overlap found, on the assumptions below";
  if (!found.safe()) {
    safety = found.overlaps.run ? "POSSIBLE: the scenario below shows it"
                                : "POSSIBLE, though no seed showed it";
  }
  const Rows rows = {
      {"  outage survived",
       absl::StrCat(sim::FormatSeconds(found.refused_outage), " refused, ",
                    sim::FormatSeconds(found.black_holed_outage),
                    " black-holed")},
      {"  failover after a crash",
       absl::StrCat(Spread(found.crash), " (", found.crash.runs, " runs)")},
      {"  after a graceful stop", Spread(found.graceful)},
      {"  unserved if cut off",
       "up to " + sim::FormatSeconds(found.partition.max_unserved.max())},
      {"  safety margin", found.margin
                              ? sim::FormatSeconds(*found.margin) +
                                    " from a cut-off leader's last step "
                                    "to a rival's earliest start"
                              : "none: a cut-off leader never stops"},
      {"  two leaders", safety},
  };
  return Table(rows) + AssumptionsText(deployment, /*has_timings=*/true) +
         (found.safe() ? BeyondAssumptionsText(found)
                       : Wrap(WhyUnsafe(found), ""));
}

std::string CuresText(const Candidate& candidate,
                      const std::vector<model::Cure>& cures) {
  if (cures.empty()) {
    return Resolved(candidate).release.value_or(false) &&
                   !CanTurnReleaseOff(candidate)
               ? "A longer lease does not cure it, and " + candidate.elector +
                     " has no way to turn release off.\n"
               : "Neither release off nor a longer lease cures it.\n";
  }
  std::string text;
  for (const model::Cure& cure : cures) {
    const Assessment& evidence = cure.evidence;
    const std::string sentence = absl::StrCat(
        text.empty() ? "Cheapest cure: " : "Or: ", CureText(candidate, cure),
        ". That leaves a margin of ", sim::FormatSeconds(*evidence.margin),
        ". Failover then takes up to ",
        sim::FormatSeconds(evidence.crash.failover.max()),
        " after a crash, and ",
        sim::FormatSeconds(evidence.graceful.failover.max()),
        " after a graceful stop.");
    absl::StrAppend(&text, Wrap(sentence, ""), "  ",
                    ToPaste(Cured(candidate, cure)), "\n");
  }
  return text;
}

Json AssumptionsJson(const model::Deployment& deployment) {
  const ElectorSettings settings = Resolved(deployment.candidate);
  const Duration timeout = settings.request_timeout.value_or(Duration(0));
  return Json{
      {"release", settings.release ? Json(*settings.release) : Json()},
      {"request_timeout_s", timeout > Duration(0) ? Json(timeout) : Json()},
      {"stop_time_s", deployment.candidate.work.stop_time.high},
      {"latency_s", deployment.latency.High()},
      {"candidates", deployment.candidates}};
}

Json AssessmentJson(const model::Deployment& deployment,
                    const Assessment& found, bool ok) {
  const Candidate& candidate = deployment.candidate;
  return Json{
      {"elector", candidate.elector},
      {"ok", ok},
      {"lease_duration_s", candidate.settings.lease_duration},
      {"renew_deadline_s", candidate.settings.renew_deadline},
      {"retry_period_s", candidate.settings.retry_period},
      {"outage_refused_s", found.refused_outage},
      {"outage_black_holed_s", found.black_holed_outage},
      {"failover_s", SpreadJson(found.crash.failover)},
      {"graceful_failover_s", SpreadJson(found.graceful.failover)},
      {"max_unserved_s", found.partition.max_unserved.max()},
      {"margin_s", found.margin ? Json(*found.margin) : Json()},
      {"two_leaders", !found.safe()},
      {"overlap_if_replies_are_lost_s", found.overlaps.if_replies_are_lost},
      {"overlap_if_renewal_stalls_s", found.overlaps.if_renewal_stalls},
      {"flags", ToPaste(candidate)},
      {"assumed", AssumptionsJson(deployment)},
      {"why_unsafe", found.safe() ? Json() : Json(WhyUnsafe(found))}};
}

Json CuresJson(const Candidate& candidate,
               const std::vector<model::Cure>& cures) {
  Json json = Json::array();
  for (const model::Cure& cure : cures) {
    json.push_back(Json{{"change", CureText(candidate, cure)},
                        {"lease_duration_s", cure.settings.lease_duration},
                        {"margin_s", *cure.evidence.margin},
                        {"flags", ToPaste(Cured(candidate, cure))}});
  }
  return json;
}

}  // namespace tenure::report
