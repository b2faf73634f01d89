#include "model/format/scenario_writer.h"

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "model/format/scenario.pb.h"
#include "sim/printable.h"

namespace tenure::model {
namespace {

std::string Text(const std::string& text) {
  return "\"" + sim::EscapeAsC(text) + "\"";
}
std::string Text(Duration duration) {
  return Text(sim::FormatDuration(duration));
}
std::string Text(sim::Range range) { return Text(sim::FormatRange(range)); }
std::string Text(bool value) { return value ? "true" : "false"; }
std::string Text(int value) { return absl::StrCat(value); }
std::string Text(double value) { return absl::StrFormat("%.12g", value); }
std::string Text(OnLoss value) { return Name(value); }
std::string Text(CountRange range) {
  return Text(range.low == range.high
                  ? absl::StrCat(range.low)
                  : absl::StrCat(range.low, "..", range.high));
}

// The fields of one message.
struct Fields {
  template <typename T>
  void Add(const char* name, const T& value) {
    items.push_back(absl::StrCat(name, ": ", Text(value)));
  }
  template <typename T>
  void Unless(const char* name, const T& value, const T& usual = {}) {
    if (value != usual) Add(name, value);
  }
  template <typename T>
  void IfSet(const char* name, const std::optional<T>& value) {
    if (value) Add(name, *value);
  }
  void Nest(const char* name, const Fields& inner) {
    items.push_back(inner.As(name));
  }
  void NestIfAny(const char* name, const Fields& inner) {
    if (!inner.items.empty()) Nest(name, inner);
  }
  std::string As(const char* name) const {
    return items.empty()
               ? absl::StrCat(name, " {}")
               : absl::StrCat(name, " { ", absl::StrJoin(items, " "), " }");
  }

  std::vector<std::string> items;
};

void AddSettings(const ElectorSettings& settings, Fields& fields) {
  fields.Add("lease_duration", settings.lease_duration);
  fields.Add("renew_deadline", settings.renew_deadline);
  fields.Add("retry_period", settings.retry_period);
  fields.IfSet("request_timeout", settings.request_timeout);
  fields.IfSet("release", settings.release);
  fields.IfSet("on_loss", settings.on_loss);
  fields.IfSet("shutdown_grace", settings.shutdown_grace);
  fields.IfSet("stop_allowance", settings.stop_allowance);
  fields.IfSet("missing_lease_wait", settings.missing_lease_wait);
  fields.IfSet("progress_timeout", settings.progress_timeout);
  fields.IfSet("max_clock_drift", settings.max_clock_drift);
}

Fields CandidateFields(const Scenario& scenario, const Candidate& candidate) {
  Fields fields;
  fields.Unless("identity", IdentityText(scenario, candidate.identity));
  if (candidate.lease != 0) {
    fields.Add("lease_name", scenario.lease_names[candidate.lease]);
  }
  fields.Unless("start", candidate.start);
  fields.Add("elector", candidate.elector);
  AddSettings(candidate.settings, fields);
  fields.Unless("can_watch", candidate.can_watch, true);
  fields.Unless("reloads_token", candidate.reloads_token, true);
  Fields work;
  work.Unless("start_time", candidate.work.start_time);
  work.Unless("stop_time", candidate.work.stop_time);
  work.Unless("step_time", candidate.work.step_time);
  work.Unless("checks_term", candidate.work.checks_term, true);
  work.Unless("write_every", candidate.work.write_every);
  work.Unless("write_latency", candidate.work.write_latency);
  fields.NestIfAny("work", work);
  if (candidate.restart) {
    Fields restart;
    restart.Add("after", candidate.restart->after);
    restart.Unless("max_backoff", candidate.restart->max_backoff);
    restart.IfSet("start_time", candidate.restart->start_time);
    fields.Nest("restart", restart);
  }
  if (candidate.rate_limit) {
    Fields limit;
    limit.Add("qps", candidate.rate_limit->qps);
    limit.Add("burst", candidate.rate_limit->burst);
    fields.Nest("rate_limit", limit);
  }
  Fields program;
  for (const std::string& word : candidate.program.command) {
    program.Add("command", word);
  }
  program.Unless("acts_from", candidate.program.acts_from);
  program.Unless("acts_until", candidate.program.acts_until);
  fields.NestIfAny("program", program);
  return fields;
}

// What every candidate has in common goes in `defaults`.
std::string WriteFleet(const Scenario& scenario) {
  std::vector<Fields> fleet;
  fleet.reserve(scenario.candidates.size());
  for (const Candidate& candidate : scenario.candidates) {
    fleet.push_back(CandidateFields(scenario, candidate));
  }
  std::string defaults;
  for (const std::string& item :
       std::vector<std::string>(fleet.front().items)) {
    const auto has = [&](const Fields& fields) {
      return std::count(fields.items.begin(), fields.items.end(), item) > 0;
    };
    if (!std::all_of(fleet.begin(), fleet.end(), has)) continue;
    absl::StrAppend(&defaults, "  ", item, "\n");
    for (Fields& fields : fleet) std::erase(fields.items, item);
  }
  std::string text = defaults.empty() ? "" : "defaults {\n" + defaults + "}\n";
  for (size_t i = 0; i < fleet.size(); ++i) {
    fleet[i].items.insert(fleet[i].items.begin(),
                          "name: " + Text(scenario.candidates[i].name));
    absl::StrAppend(&text, fleet[i].As("candidate"), "\n");
  }
  return text;
}

Fields TriggerFields(const Scenario& scenario, const Trigger& trigger) {
  Fields fields{{"event: " + schema::Event_Name(
                                 static_cast<schema::Event>(trigger.event))}};
  if (trigger.by != kAnyone) {
    fields.Add("by", scenario.candidates[trigger.by].name);
  }
  fields.Unless("nth", trigger.nth, 1);
  fields.Unless("plus", trigger.plus);
  return fields;
}

std::string WriteFault(const Scenario& scenario, const Fault& fault) {
  Fields fields;
  if (!fault.after || fault.at != sim::Range{}) fields.Add("at", fault.at);
  if (fault.after) fields.Nest("after", TriggerFields(scenario, *fault.after));
  if (fault.on_leader) fields.Add("on", std::string("leader"));
  if (fault.on_followers) fields.Add("on", std::string("followers"));
  for (const int index : fault.on) {
    fields.Add("on", scenario.candidates[index].name);
  }
  fields.IfSet("for", fault.length);
  if (fault.until) fields.Nest("until", TriggerFields(scenario, *fault.until));
  fields.Unless("every", fault.every);
  if (fault.only != Only::kAll) {
    fields.items.emplace_back(fault.only == Only::kRead ? "only: READ"
                                                        : "only: WRITE");
  }
  fields.Unless("count", fault.count);
  fields.Unless("optional", fault.optional);
  fields.items.push_back(WriteFaultKind(scenario, fault));
  return fields.As("fault");
}

Fields ExpectationFields(const Scenario& scenario,
                         const Expectation& expectation) {
  Fields fields;
  // What one elector does wrong is not expected of another put in its place.
  const std::string& elector = scenario.candidates.front().elector;
  if (FleetName(scenario) == elector) fields.Add("elector", elector);
  for (const ViolationKind kind : expectation.violations) {
    fields.items.push_back(absl::StrCat("violation: ", Name(kind)));
  }
  fields.IfSet("ongoing", expectation.ongoing);
  fields.IfSet("max_overlap", expectation.max_overlap);
  fields.IfSet("max_leaderless", expectation.max_leaderless);
  fields.IfSet("max_unserved", expectation.max_unserved);
  fields.IfSet("losses", expectation.losses);
  fields.IfSet("restarts", expectation.restarts);
  fields.IfSet("holder_changes", expectation.holder_changes);
  return fields;
}

}  // namespace

std::string WriteFaultKind(const Scenario& scenario, const Fault& fault) {
  Fields fields;
  fields.Unless("request", fault.request_delay);
  fields.Unless("reply", fault.reply_delay);
  fields.Unless(fault.kind == FaultKind::kRollBack ? "by" : "lag", fault.lag);
  if (fault.kind == FaultKind::kReject) fields.Add("status", fault.status);
  fields.Unless("retry_after", fault.retry_after);
  fields.Unless("after_commit", fault.after_commit);
  fields.Unless(fault.kind == FaultKind::kClock ? "step" : "renew_time_offset",
                fault.step);
  fields.Unless("rate", static_cast<double>(fault.rate_ppm) / kTrueRatePpm,
                1.0);
  fields.Unless("silent", fault.silent);
  fields.Unless("requests", fault.requests);
  if (fault.holder) fields.Add("holder", IdentityText(scenario, *fault.holder));
  if (fault.duration_seconds) {
    fields.Add("duration", absl::StrCat(*fault.duration_seconds, "s"));
  }
  return fields.As(Info(fault.kind).name);
}

std::string WriteScenario(const Scenario& scenario,
                          const Expectation& expectation) {
  Fields head;
  head.Unless("name", scenario.name);
  head.Unless("description", scenario.description);
  head.Unless("source", scenario.source);
  head.Unless("symptom", scenario.symptom);
  head.Unless("inferred", scenario.inferred);
  head.Add("duration", scenario.duration);
  head.IfSet("heal", scenario.heal);
  if (scenario.seed != 1) {
    head.items.push_back(absl::StrCat("seed: ", scenario.seed));
  }
  Fields network;
  network.Add("latency", scenario.latency.range);
  network.Unless("latency_p99", scenario.latency.p99);
  head.Nest("network", network);
  if (scenario.lease) {
    Fields lease;
    lease.Unless("holder", IdentityText(scenario, scenario.lease->holder));
    lease.Add("duration", absl::StrCat(scenario.lease->duration_seconds, "s"));
    lease.Unless("age", scenario.lease->age);
    head.Nest("lease", lease);
  }
  Fields checks;
  checks.IfSet("stuck_after", scenario.checks.stuck_after);
  checks.Unless("promises", scenario.checks.promises);
  checks.Unless("keeps_term", scenario.checks.keeps_term);
  head.NestIfAny("checks", checks);

  std::string text = absl::StrCat(absl::StrJoin(head.items, "\n"), "\n\n",
                                  WriteFleet(scenario), "\n");
  for (const Fault& fault : scenario.faults) {
    absl::StrAppend(&text, WriteFault(scenario, fault), "\n");
  }
  return absl::StrCat(text, scenario.faults.empty() ? "" : "\n",
                      ExpectationFields(scenario, expectation).As("expect"),
                      "\n");
}

}  // namespace tenure::model
