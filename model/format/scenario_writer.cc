#include "model/format/scenario_writer.h"

#include <algorithm>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "google/protobuf/text_format.h"
#include "google/protobuf/util/message_differencer.h"
#include "lib/os/check.h"
#include "lib/os/printable.h"
#include "model/faults/fault_kind.h"
#include "model/scenario/scenario.pb.h"

namespace tenure::model {
namespace {

namespace pb = google::protobuf;

// What the schema's setters take for each of our types.
std::string Value(Duration duration) { return sim::FormatDuration(duration); }
std::string Value(sim::Range range) { return sim::FormatRange(range); }
std::string Value(CountRange range) {
  return range.low == range.high ? absl::StrCat(range.low)
                                 : absl::StrCat(range.low, "..", range.high);
}
schema::OnLoss Value(OnLoss value) {
  return static_cast<schema::OnLoss>(value);
}
template <typename T>
T Value(T value) {
  return value;
}
template <typename T>
auto Value(const std::optional<T>& value) {
  return Value(*value);
}

template <typename T>
bool IsSet(const T& value) {
  return value != T{};
}
template <typename T>
bool IsSet(const std::optional<T>& value) {
  return value.has_value();
}

// Leaves out a value that is zero, empty or absent.
#define TENURE_SET(message, field, value) \
  if (IsSet(value)) (message).set_##field(Value(value))

schema::Violation ViolationNamed(const std::string& name) {
  schema::Violation violation{};
  TENURE_CHECK(schema::Violation_Parse(name, &violation));
  return violation;
}

void WriteSettings(const ElectorSettings& settings, schema::Candidate& out) {
  TENURE_SET(out, lease_duration, settings.lease_duration);
  TENURE_SET(out, renew_deadline, settings.renew_deadline);
  TENURE_SET(out, retry_period, settings.retry_period);
  TENURE_SET(out, request_timeout, settings.request_timeout);
  TENURE_SET(out, release, settings.release);
  TENURE_SET(out, on_loss, settings.on_loss);
  TENURE_SET(out, shutdown_grace, settings.shutdown_grace);
  TENURE_SET(out, stop_allowance, settings.stop_allowance);
  TENURE_SET(out, missing_lease_wait, settings.missing_lease_wait);
  TENURE_SET(out, progress_timeout, settings.progress_timeout);
  TENURE_SET(out, max_pause, settings.max_pause);
  TENURE_SET(out, max_clock_drift, settings.max_clock_drift);
}

// Without a Lease they are only variables, which few commands use.
void LeaveOutUsualTimings(schema::Candidate& out) {
  const ElectorSettings usual;
  if (out.lease_duration() == Value(usual.lease_duration))
    out.clear_lease_duration();
  if (out.renew_deadline() == Value(usual.renew_deadline))
    out.clear_renew_deadline();
  if (out.retry_period() == Value(usual.retry_period)) out.clear_retry_period();
}

void WritePod(const PodSpec& pod, schema::Pod& out) {
  const PodSpec usual;
  if (pod.is_update) {
    out.set_replaces(pod.deployment);
  } else {
    out.set_deployment(pod.deployment);
  }
  if (pod.grace_period != usual.grace_period) {
    out.set_grace_period(Value(pod.grace_period));
  }
  if (pod.start_time != usual.start_time) {
    out.set_start_time(Value(pod.start_time));
  }
  TENURE_SET(out, ready_after, pod.ready_after);
  TENURE_SET(out, ready_when_leading, pod.ready_when_leading);
  TENURE_SET(out, name_as_identity, pod.name_as_identity);
  if (!pod.liveness) return;
  schema::Liveness& probe = *out.mutable_liveness();
  TENURE_SET(probe, period, pod.liveness->period);
  TENURE_SET(probe, timeout, pod.liveness->timeout);
  TENURE_SET(probe, failure_threshold, pod.liveness->failure_threshold);
  TENURE_SET(probe, initial_delay, pod.liveness->initial_delay);
  TENURE_SET(probe, watchdog, pod.liveness->watchdog);
  TENURE_SET(probe, checks_server, pod.liveness->checks_server);
}

void WritePlace(const Scenario& scenario, const Candidate& candidate,
                schema::Candidate& out) {
  if (candidate.pod) WritePod(*candidate.pod, *out.mutable_pod());
  TENURE_SET(out, node, candidate.node);
  TENURE_SET(out, process, candidate.process);
  TENURE_SET(out, resource, scenario.resource_names[candidate.resource]);
  if (candidate.second_lease) {
    out.set_second_lease_name(scenario.lease_names[*candidate.second_lease]);
  }
  if (candidate.settings.coordinated) {
    out.mutable_coordinated()->set_version(
        absl::StrJoin(candidate.version, "."));
  }
}

// `out` is a candidate or a service.
void WriteProgram(const Program& program, auto& out) {
  for (const std::string& word : program.command) {
    out.mutable_program()->add_command(word);
  }
  TENURE_SET(*out.mutable_program(), acts_from, program.acts_from);
  TENURE_SET(*out.mutable_program(), acts_until, program.acts_until);
  TENURE_SET(*out.mutable_program(), acts_again_from, program.acts_again_from);
  TENURE_SET(*out.mutable_program(), pauses_from, program.pauses_from);
  TENURE_SET(*out.mutable_program(), judge_by_writes, program.judge_by_writes);
  TENURE_SET(*out.mutable_program(), lock, program.lock);
  TENURE_SET(*out.mutable_program(), in_cluster, program.in_cluster);
  TENURE_SET(*out.mutable_program(), namespace_, program.space);
  for (const std::string& word : program.args) {
    out.mutable_program()->add_args(word);
  }
  TENURE_SET(*out.mutable_program(), ready_from, program.ready_from);
}

void WriteRestart(const std::optional<Restart>& restart, auto& out) {
  if (!restart) return;
  out.mutable_restart()->set_after(Value(restart->after));
  TENURE_SET(*out.mutable_restart(), max_backoff, restart->max_backoff);
  TENURE_SET(*out.mutable_restart(), start_time, restart->start_time);
}

void WriteNeeds(const Scenario& scenario, const Needs& needs,
                schema::Needs& out) {
  for (const int index : needs.any_of) {
    out.add_reaches(scenario.candidates[index].name);
  }
  for (const int index : needs.majority_of) {
    out.add_majority_of(scenario.candidates[index].name);
  }
}

void WriteService(const Scenario& scenario, const Candidate& service,
                  schema::Service& out) {
  out.set_name(service.name);
  TENURE_SET(out, start, service.start);
  TENURE_SET(out, node, service.node);
  WriteRestart(service.restart, out);
  WriteProgram(service.program, out);
  if (service.able_to_serve.empty()) return;
  WriteNeeds(scenario, service.able_to_serve, *out.mutable_able_to_serve());
}

void WriteCandidate(const Scenario& scenario, const Candidate& candidate,
                    schema::Candidate& out) {
  out.set_name(candidate.name);
  TENURE_SET(out, identity, IdentityText(scenario, candidate.identity));
  if (candidate.lease != 0) {
    out.set_lease_name(scenario.lease_names[candidate.lease]);
  }
  TENURE_SET(out, start, candidate.start);
  if (HasModel(candidate) || candidate.elector != Candidate().elector) {
    out.set_elector(candidate.elector);
  }
  WriteSettings(candidate.settings, out);
  if (scenario.able_to_lead) LeaveOutUsualTimings(out);
  WritePlace(scenario, candidate, out);
  TENURE_SET(out, startup_timeout, candidate.startup_timeout);
  if (!candidate.can_watch) out.set_can_watch(false);
  if (!candidate.reloads_token) out.set_reloads_token(false);
  const Work& work = candidate.work;
  TENURE_SET(*out.mutable_work(), start_time, work.start_time);
  TENURE_SET(*out.mutable_work(), stop_time, work.stop_time);
  if (work.stop_time.low == kNeverStops) {
    out.mutable_work()->set_stop_time("never");
  }
  TENURE_SET(*out.mutable_work(), step_time, work.step_time);
  TENURE_SET(*out.mutable_work(), write_every, work.write_every);
  TENURE_SET(*out.mutable_work(), write_latency, work.write_latency);
  if (!work.checks_term) out.mutable_work()->set_checks_term(false);
  WriteRestart(candidate.restart, out);
  if (candidate.rate_limit) {
    out.mutable_rate_limit()->set_qps(candidate.rate_limit->qps);
    out.mutable_rate_limit()->set_burst(candidate.rate_limit->burst);
  }
  WriteProgram(candidate.program, out);
}

std::vector<const pb::FieldDescriptor*> FieldsOf(const pb::Message& message) {
  std::vector<const pb::FieldDescriptor*> fields;
  message.GetReflection()->ListFields(message, &fields);
  return fields;
}

// What every candidate has in common goes in `defaults`.
void FactorOutDefaults(schema::Scenario& out) {
  schema::Candidate& defaults = *out.mutable_defaults();
  defaults = out.candidate(0);
  defaults.clear_name();
  const pb::Reflection& reflection = *defaults.GetReflection();
  for (const pb::FieldDescriptor* field : FieldsOf(defaults)) {
    const auto has_it = [&](const schema::Candidate& candidate) {
      return pb::util::MessageDifferencer().CompareWithFields(
          defaults, candidate, {field}, {field});
    };
    if (!std::all_of(out.candidate().begin(), out.candidate().end(), has_it)) {
      reflection.ClearField(&defaults, field);
      continue;
    }
    for (schema::Candidate& candidate : *out.mutable_candidate()) {
      reflection.ClearField(&candidate, field);
    }
  }
}

void WriteTrigger(const Scenario& scenario, const Trigger& trigger,
                  schema::Trigger& out) {
  out.set_event(static_cast<schema::Event>(trigger.event));
  if (trigger.by != kAnyone) out.set_by(scenario.candidates[trigger.by].name);
  if (trigger.nth != 1) out.set_nth(trigger.nth);
  TENURE_SET(out, plus, trigger.plus);
}

// Returns the message of its kind.
const pb::Message& WriteKind(const Scenario& scenario, const Fault& fault,
                             schema::Fault& out) {
  const pb::FieldDescriptor* field =
      out.GetDescriptor()->FindFieldByName(fault.kind->name);
  TENURE_CHECK(field != nullptr);
  const pb::Message& parameters =
      *out.GetReflection()->MutableMessage(&out, field);
  if (fault.kind->write) fault.kind->write(fault, scenario, out);
  return parameters;
}

void WriteFault(const Scenario& scenario, const Fault& fault,
                schema::Fault& out) {
  if (!fault.after || IsSet(fault.at)) out.set_at(Value(fault.at));
  if (fault.after) WriteTrigger(scenario, *fault.after, *out.mutable_after());
  if (fault.until) WriteTrigger(scenario, *fault.until, *out.mutable_until());
  if (fault.on_leader) out.add_on("leader");
  if (fault.on_followers) out.add_on("followers");
  if (fault.on_old_leader) out.add_on("old_leader");
  for (const int index : fault.on) out.add_on(scenario.candidates[index].name);
  if (const std::optional<FarEnds>& to = fault.to) {
    if (to->leader) out.add_to("leader");
    if (to->followers) out.add_to("followers");
    for (const int index : to->named)
      out.add_to(scenario.candidates[index].name);
  }
  if (fault.direction != Direction::kBoth) {
    out.set_direction(static_cast<schema::Direction>(fault.direction));
  }
  if (fault.only != Only::kAll) {
    out.set_only(static_cast<schema::Only>(fault.only));
  }
  TENURE_SET(out, for_, fault.length);
  TENURE_SET(out, every, fault.every);
  TENURE_SET(out, count, fault.count);
  TENURE_SET(out, optional, fault.optional);
  TENURE_SET(out, pick, fault.pick);
  if (fault.server >= 0) out.set_server(fault.server + 1);
  if (fault.server == kRandomServer) out.set_random_server(true);
  if (const std::optional<int> of = fault.server_of) {
    out.set_server_of(*of == kAnyone ? "leader"
                                     : scenario.candidates[*of].name);
  }
  if (fault.chance_ppm < kCertainPpm) {
    out.set_probability(static_cast<double>(fault.chance_ppm) / kCertainPpm);
  }
  if (fault.per_year > 0) {
    out.set_rate(absl::StrFormat("%.15g/year", fault.per_year));
  }
  WriteKind(scenario, fault, out);
}

void WriteExpectation(const Scenario& scenario, const Expectation& expectation,
                      schema::Expect& out) {
  // What one elector does wrong is not expected of another put in its place.
  const std::string& elector = scenario.candidates.front().elector;
  if (FleetName(scenario) == elector && HasModel(scenario)) {
    out.set_elector(elector);
  }
  for (const ViolationKind kind : expectation.violations) {
    out.add_violation(ViolationNamed(Name(kind)));
  }
  TENURE_SET(out, ongoing, expectation.ongoing);
  TENURE_SET(out, max_overlap, expectation.max_overlap);
  TENURE_SET(out, max_leaderless, expectation.max_leaderless);
  TENURE_SET(out, max_unserved, expectation.max_unserved);
  TENURE_SET(out, losses, expectation.losses);
  TENURE_SET(out, restarts, expectation.restarts);
  TENURE_SET(out, holder_changes, expectation.holder_changes);
}

// On one line. `index` is -1 for a field that is not repeated.
std::string Print(const pb::Message& message, const pb::FieldDescriptor& field,
                  int index) {
  pb::TextFormat::Printer printer;
  printer.SetSingleLineMode(true);
  printer.SetUseUtf8StringEscaping(true);
  std::string value;
  printer.PrintFieldValueToString(message, &field, index, &value);
  // The printer leaves U+0080 to U+009F as they are, for a terminal to obey.
  value = os::ReplaceControls(
      value, [](const std::string& control) { return absl::CEscape(control); });
  return field.message_type() == nullptr
             ? absl::StrCat(field.name(), ": ", value)
             : absl::StrCat(field.name(), " { ", value, "}");
}

}  // namespace

schema::Scenario ToMessage(const Scenario& scenario,
                           const Expectation& expectation) {
  schema::Scenario out;
  TENURE_SET(out, name, scenario.name);
  TENURE_SET(out, description, scenario.description);
  TENURE_SET(out, source, scenario.source);
  TENURE_SET(out, symptom, scenario.symptom);
  TENURE_SET(out, inferred, scenario.inferred);
  TENURE_SET(out, duration, scenario.duration);
  TENURE_SET(out, heal, scenario.heal);
  if (scenario.seed != 1) out.set_seed(scenario.seed);
  out.mutable_network()->set_latency(Value(scenario.latency.range));
  TENURE_SET(*out.mutable_network(), latency_p99, scenario.latency.p99);
  if (const std::optional<InitialLease>& lease = scenario.lease) {
    TENURE_SET(*out.mutable_lease(), holder,
               IdentityText(scenario, lease->holder));
    out.mutable_lease()->set_duration(
        absl::StrCat(lease->duration_seconds, "s"));
    TENURE_SET(*out.mutable_lease(), age, lease->age);
  }
  for (const ManifestPath& manifest : scenario.manifests) {
    out.mutable_cluster()->add_manifests(manifest.path);
  }
  const ControlPlane& plane = scenario.control_plane;
  if (plane.api_servers > 1) {
    out.mutable_cluster()->set_api_servers(plane.api_servers);
    out.mutable_cluster()->set_health_check(Value(plane.health_check));
  }
  TENURE_SET(*out.mutable_cluster(), server_timeout, plane.server_timeout);
  TENURE_SET(*out.mutable_checks(), stuck_after, scenario.checks.stuck_after);
  TENURE_SET(*out.mutable_checks(), fenced_overlap,
             scenario.checks.fenced_overlap);
  TENURE_SET(*out.mutable_checks(), promises, scenario.checks.promises);
  for (const std::string& name : scenario.checks.enabled) {
    out.mutable_checks()->add_enable(ViolationNamed(name));
  }
  for (const Candidate& candidate : scenario.candidates) {
    // The loader adds those again.
    if (candidate.is_spare()) continue;
    if (candidate.is_service) {
      WriteService(scenario, candidate, *out.add_service());
    } else {
      WriteCandidate(scenario, candidate, *out.add_candidate());
    }
  }
  if (scenario.able_to_lead) {
    WriteNeeds(scenario, *scenario.able_to_lead, *out.mutable_able_to_lead());
    if (scenario.has_api_server) out.mutable_cluster();
  }
  FactorOutDefaults(out);
  for (const Fault& fault : scenario.faults) {
    WriteFault(scenario, fault, *out.add_fault());
  }
  WriteExpectation(scenario, expectation, *out.add_expect());
  return out;
}

std::string WriteScenario(const Scenario& scenario,
                          const Expectation& expectation) {
  const schema::Scenario message = ToMessage(scenario, expectation);
  std::string settings;
  std::string services;
  std::string others;
  for (const pb::FieldDescriptor* field : FieldsOf(message)) {
    if (!field->is_repeated()) {
      absl::StrAppend(&settings, Print(message, *field, -1), "\n");
      continue;
    }
    // Services come late in the schema, but are read best before the rest.
    std::string& lists = field->name() == "service" ? services : others;
    lists += "\n";
    for (int i = 0; i < message.GetReflection()->FieldSize(message, field);
         ++i) {
      absl::StrAppend(&lists, Print(message, *field, i), "\n");
    }
  }
  return settings + services + others;
}

std::string WriteFaultKind(const Scenario& scenario, const Fault& fault) {
  schema::Fault message;
  if (FieldsOf(WriteKind(scenario, fault, message)).empty()) {
    return fault.kind->name;
  }
  return Print(message, *FieldsOf(message).front(), -1);
}

}  // namespace tenure::model
