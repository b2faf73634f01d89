#include "model/evidence/hypotheses.h"

#include <algorithm>
#include <chrono>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "model/evidence/likely_settings.h"
#include "re2/re2.h"

namespace tenure::evidence {
namespace {

using model::ElectorSettings;
using std::chrono::milliseconds;
using std::chrono::seconds;

// A fault starts this long before the renewal that it catches.
constexpr Duration kLead = milliseconds(100);
// No replay is longer than this, whatever the gaps in the logs.
constexpr Duration kLongestPart = std::chrono::hours(1);

std::string Text(Duration duration) {
  return sim::FormatDuration(
      std::clamp<Duration>(std::chrono::round<milliseconds>(duration),
                           milliseconds(1), kLongestPart));
}

std::string CandidateName(std::string process) {
  RE2::GlobalReplace(&process, RE2("[^a-zA-Z0-9-]+", RE2::Latin1), "-");
  process = process.substr(0, 40);
  // These are words of a fault's `on`.
  const bool reserved = process == "leader" || process == "followers";
  return reserved || process.starts_with('-') ? "pod-" + process : process;
}

int StatusOf(const Observation& line) {
  if (line.status != 0) return line.status;
  if (line.failure == Failure::kUnauthorized) return http::kUnauthorized;
  if (line.failure == Failure::kForbidden) return http::kForbidden;
  return line.failure == Failure::kTooManyRequests || line.from_limiter()
             ? http::kTooManyRequests
             : http::kUnavailable;
}

// The scenarios for one set of settings.
class Builder {
 public:
  Builder(const Diagnosis& diagnosis, const Incident& incident,
          const ElectorSettings& settings)
      : diagnosis_(diagnosis),
        incident_(incident),
        settings_(settings),
        telling_(incident.episode == nullptr
                     ? nullptr
                     : TellingFailure(*incident.episode)) {
    AddFleet();
    AddAssumptions();
  }

  void AppendTo(std::vector<schema::Scenario>& all) const {
    if (incident_.shape == Incident::Shape::kSlowStart) {
      schema::Lease& lease = *all.emplace_back(base_).mutable_lease();
      lease.set_holder("predecessor");
      lease.set_duration(
          Text(std::chrono::ceil<seconds>(settings_.lease_duration)));
      return;
    }
    for (const std::string& kind : FaultKinds()) AppendKind(kind, all);
  }

 private:
  bool has_cause(const char* name) const {
    return HasCause(diagnosis_.causes, name);
  }
  bool is_standby() const {
    return incident_.shape == Incident::Shape::kFailures &&
           !incident_.episode->as_leader && !telling_->is_audit();
  }

  std::vector<std::string> FaultKinds() const {
    if (incident_.cause != nullptr) return incident_.cause->faults;
    return {incident_.term->end == nullptr ? "crash" : "partition"};
  }

  // From giving up until the work stopped. If that is not shown, a release may
  // have hung for as long as it can.
  Duration Ending() const {
    if (!incident_.gave_up()) return {};
    const Term& term = *incident_.term;
    return term.end_confirmed ? Between(*term.gave_up, *term.end)
                              : settings_.renew_deadline;
  }

  // For how long after the incident's anchor other processes failed too.
  std::optional<Duration> OthersFailedFor() const {
    std::optional<Duration> longest;
    for (const Episode& episode : diagnosis_.election.episodes) {
      const Observation& first = *episode.failures.front();
      const Duration until =
          Between(*incident_.anchor, *episode.failures.back());
      if (first.process != incident_.process && !first.is_audit() &&
          FaultBehind(episode) == incident_.cause &&
          until > -settings_.renew_deadline &&
          Between(*incident_.anchor, first) < settings_.renew_deadline) {
        longest = std::max(longest.value_or(until), until);
      }
    }
    return longest;
  }

  void AddFleet() {
    schema::Candidate& defaults = *base_.mutable_defaults();
    defaults.set_elector(LikelyElector(diagnosis_.library));
    defaults.set_lease_duration(Text(settings_.lease_duration));
    defaults.set_renew_deadline(Text(settings_.renew_deadline));
    defaults.set_retry_period(Text(settings_.retry_period));
    defaults.set_release(*settings_.release);
    if (settings_.request_timeout > Duration(0)) {
      defaults.set_request_timeout(Text(*settings_.request_timeout));
    }
    schema::Candidate& subject = *base_.add_candidate();
    subject.set_name(CandidateName(incident_.process));
    if (is_standby()) subject.set_start("1s");
    Duration tail = 3 * settings_.lease_duration + Ending();
    if (incident_.episode != nullptr) {
      tail += 2 * Between(*incident_.episode->failures.front(),
                          *incident_.episode->failures.back());
    }
    if (telling_ != nullptr && telling_->failure == Failure::kServerTimeout) {
      // The limits of etcd and of the API server itself.
      base_.mutable_cluster()->set_server_timeout(
          telling_->error.starts_with("etcdserver") ? "7s" : "60s");
      tail += seconds(60);
    }
    if (incident_.rival != nullptr && incident_.term->end != nullptr) {
      tail += abs(Between(*incident_.term->end, *incident_.rival->start));
    }
    if (has_cause("same_identity_restart")) {
      const Duration start_up =
          Between(*incident_.anchor, *diagnosis_.election.lines.back());
      subject.set_identity(subject.name());
      subject.mutable_restart()->set_after("2s");
      subject.mutable_restart()->set_start_time(Text(start_up));
      tail += start_up;
    }
    base_.set_duration(Text(FaultTime() + 8 * settings_.retry_period + tail));
    const bool idles = has_cause("one_shot_elector") &&
                       (incident_.lives_on || has_cause("stale_release")) &&
                       !has_cause("same_identity_restart");
    if (idles) subject.set_on_loss(schema::IDLE);
    if (incident_.shape == Incident::Shape::kSlowStart ||
        (idles && incident_.rival == nullptr)) {
      return;
    }
    schema::Candidate& other = *base_.add_candidate();
    other.set_name(incident_.rival != nullptr
                       ? CandidateName(incident_.rival->process)
                   : is_standby() ? "holder"
                                  : "standby");
    if (other.name() == subject.name()) other.set_name(other.name() + "-2");
    if (!is_standby()) other.set_start("1s");
  }

  void AddAssumptions() {
    const Settings& shown = diagnosis_.settings;
    const schema::Candidate& defaults = base_.defaults();
    std::vector<std::string> assumed;
    const auto add = [&](bool is_shown, std::string text) {
      if (!is_shown) assumed.push_back(std::move(text));
    };
    add(diagnosis_.library.lowest == diagnosis_.library.highest &&
            defaults.elector().ends_with("@" + diagnosis_.library.lowest),
        defaults.elector());
    add(shown.lease_duration.value.has_value(),
        "a lease of " + defaults.lease_duration());
    add(shown.renew_deadline.value.has_value(),
        "a renew deadline of " + defaults.renew_deadline());
    add(shown.retry_period.value.has_value(),
        "a retry period of " + defaults.retry_period());
    add(shown.request_timeout.value.has_value(),
        defaults.has_request_timeout()
            ? "a request timeout of " + defaults.request_timeout()
            : "the library's own request timeout");
    add(shown.release.value.has_value(),
        defaults.release() ? "release on" : "release off");
    add(incident_.rival != nullptr || base_.candidate_size() == 1,
        "one other replica");
    add(incident_.cause != nullptr ||
            incident_.shape == Incident::Shape::kSlowStart,
        "the kind of fault");
    add(!base_.candidate(0).has_on_loss() || incident_.lives_on,
        "a process that does not exit");
    add(!has_cause("same_identity_restart"),
        "a restart under the same identity");
    if (assumed.empty()) return;
    base_.set_inferred(
        absl::StrCat("The logs do not show these, which are assumed: ",
                     absl::StrJoin(assumed, ", "), "."));
  }

  Duration FaultTime() const { return seconds(1) + 5 * settings_.retry_period; }

  schema::Fault& AddFault(const std::string& kind,
                          schema::Scenario& scenario) const {
    schema::Fault& fault = *scenario.add_fault();
    schema::Fault::GetReflection()->MutableMessage(
        &fault, schema::Fault::descriptor()->FindFieldByName(kind));
    fault.set_at(Text(FaultTime()));
    fault.mutable_after()->set_event(schema::RENEWED);
    fault.mutable_after()->set_plus(Text(settings_.retry_period - kLead));
    fault.add_on(base_.candidate(0).name());
    if (kind == "reject") {
      fault.mutable_reject()->set_status(StatusOf(*telling_));
      if (telling_->from_limiter())
        fault.mutable_reject()->set_retry_after("1s");
    }
    if (kind == "stale_reads") {
      fault.mutable_stale_reads()->set_lag(Text(settings_.lease_duration));
    }
    if (kind == "delay") {
      fault.mutable_delay()->set_reply(Text(settings_.renew_deadline));
    }
    return fault;
  }

  void AppendKind(const std::string& kind,
                  std::vector<schema::Scenario>& all) const {
    schema::Scenario scenario = base_;
    schema::Fault& fault = AddFault(kind, scenario);
    if (kind.ends_with("_lease")) {
      // A standby has until the next renewal to take it.
      fault.clear_on();
      fault.mutable_after()->set_plus(Text(kLead));
      if (kind == "edit_lease") fault.mutable_edit_lease()->set_holder("");
    } else if (kind == "traffic") {
      scenario.mutable_candidate(0)->mutable_rate_limit();
      fault.mutable_traffic()->set_requests(
          static_cast<int>(10 * settings_.renew_deadline / seconds(1)));
    } else if (kind == "pause") {
      fault.set_for_(Text(PauseLength()));
    } else if (kind != "crash" && kind != "stop" && kind != "dead_connection" &&
               kind != "expire_credentials") {
      return AppendOutages(scenario, all);
    }
    all.push_back(scenario);
  }

  // A thawed leader tries for a whole deadline.
  Duration PauseLength() const {
    if (!incident_.gave_up() || incident_.rival == nullptr) return kLongestPart;
    return settings_.lease_duration + settings_.retry_period * 3 / 5 +
           Between(*incident_.rival->start, *incident_.term->gave_up) -
           settings_.renew_deadline;
  }

  // For a fault on requests: whom it hits, which requests, and when it ends.
  void AppendOutages(schema::Scenario scenario,
                     std::vector<schema::Scenario>& all) const {
    schema::Fault& fault = *scenario.mutable_fault(0);
    const Duration until_anchor =
        incident_.shape == Incident::Shape::kFailures
            ? kLead + (scenario.has_cluster() ? seconds(60) : Duration(0)) +
                  Between(*incident_.anchor,
                          *incident_.episode->failures.back())
            : kLead + settings_.renew_deadline;
    std::vector<Duration> lengths = {until_anchor + Ending() + seconds(1),
                                     until_anchor + Ending()};
    if (incident_.shape == Incident::Shape::kFailures) {
      lengths.push_back(until_anchor + settings_.retry_period +
                        settings_.request_timeout.value_or(Duration(0)));
    } else if (diagnosis_.library.library == Library::kFabric8) {
      // Its retries outlast its deadline.
      lengths = {kLongestPart};
    } else if (const std::optional<Duration> others = OthersFailedFor()) {
      fault.clear_on();
      lengths = {until_anchor + std::max(*others, Ending()) + kLead,
                 lengths[0]};
    }
    for (const bool only_writes : {false, true}) {
      if (only_writes) fault.set_only(schema::WRITE);
      for (const Duration length : lengths) {
        fault.set_for_(Text(length));
        all.push_back(scenario);
      }
    }
    if (!fault.has_drop_reply() || Ending() < seconds(1)) return;
    // One lost reply, and then a slow one for the release.
    fault.clear_for_();
    fault.set_count(1);
    schema::Fault& slow = AddFault("delay", scenario);
    slow.set_only(schema::WRITE);
    slow.set_count(1);
    slow.mutable_delay()->set_reply(Text(Ending()));
    all.push_back(scenario);
  }

  const Diagnosis& diagnosis_;
  const Incident& incident_;
  const ElectorSettings settings_;
  const Observation* const telling_;
  schema::Scenario base_;
};

}  // namespace

std::vector<schema::Scenario> Hypotheses(const Diagnosis& diagnosis,
                                         const Incident& incident) {
  std::vector<schema::Scenario> all;
  for (const ElectorSettings& settings : LikelySettings(diagnosis, incident)) {
    Builder(diagnosis, incident, settings).AppendTo(all);
  }
  return all;
}

}  // namespace tenure::evidence
