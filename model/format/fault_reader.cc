#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "model/faults/fault_kind.h"
#include "model/format/readers.h"

namespace tenure::model {
namespace {

// kAnyone after a failure.
int FindOneCandidate(const Scenario& scenario, const Field<std::string>& name,
                     std::vector<std::string> others = {}) {
  const std::vector<int> found =
      FindCandidates(scenario, name, std::move(others));
  if (found.empty()) return kAnyone;
  const std::string& first = scenario.candidates[found.front()].name;
  if (found.size() > 1 && first != *name) {
    name.Fail(absl::StrCat("takes one candidate, such as \"", first, "\""));
  }
  return found.front();
}

std::optional<Trigger> ReadTrigger(const Field<schema::Trigger>& message,
                                   const Scenario& scenario) {
  if (!message) return std::nullopt;
  Trigger trigger;
  if (!message->has_event()) message.Fail("needs an event, such as RENEWED");
  Read(TENURE_FIELD(message, event), trigger.event);
  const bool is_about_lease = trigger.event <= TriggerEvent::kHolderChanged ||
                              trigger.event == TriggerEvent::kReadSent ||
                              trigger.event == TriggerEvent::kWriteSent;
  if (scenario.able_to_lead && is_about_lease) {
    TENURE_FIELD(message, event)
        .Fail(absl::StrCat(
            kNeedsLease,
            "; use WORK_STARTED, WORK_STOPPED, LOST, EXITED or READY"));
  }
  if (trigger.event == TriggerEvent::kReady &&
      !scenario.candidates.back().is_service) {
    TENURE_FIELD(message, event).Fail("READY is an event of a service");
  }
  Read(TENURE_FIELD(message, nth), trigger.nth, 1, kMaxCount);
  Read(TENURE_FIELD(message, plus), trigger.plus);
  if (const auto by = TENURE_FIELD(message, by)) {
    trigger.by = FindOneCandidate(scenario, by);
    if (trigger.event == TriggerEvent::kReady && by.ok() &&
        !scenario.candidates[trigger.by].is_service) {
      by.Fail("READY is an event of a service");
    }
  }
  return trigger;
}

void ReadTargets(const Field<schema::Fault>& message, const Scenario& scenario,
                 Fault& fault) {
  std::set<std::string> names;
  std::set<int> targets;
  // A released file may have given a candidate this name.
  const bool is_a_name =
      std::ranges::any_of(scenario.candidates, [](const Candidate& c) {
        return c.name == "old_leader" || c.group == "old_leader";
      });
  for (const auto& name : TENURE_FIELD(message, on)) {
    if (*name == "leader") {
      fault.on_leader = true;
    } else if (*name == "followers") {
      fault.on_followers = true;
    } else if (*name == "old_leader" && !is_a_name) {
      fault.on_old_leader = true;
    } else if (names.insert(*name).second) {
      const std::vector<int> found =
          FindCandidates(scenario, name, {"leader", "followers", "old_leader"});
      targets.insert(found.begin(), found.end());
    }
  }
  fault.on.assign(targets.begin(), targets.end());
  Read(TENURE_FIELD(message, pick), fault.pick, 1, kMaxCandidates);
}

void ReadFarEnds(const Field<schema::Fault>& message, const Scenario& scenario,
                 Fault& fault) {
  std::set<int> named;
  for (const auto& name : TENURE_FIELD(message, to)) {
    if (!fault.to) fault.to.emplace();
    if (*name == "leader") {
      fault.to->leader = true;
    } else if (*name == "followers") {
      fault.to->followers = true;
    } else {
      const std::vector<int> found =
          FindCandidates(scenario, name, {"leader", "followers"});
      named.insert(found.begin(), found.end());
    }
  }
  if (fault.to) fault.to->named.assign(named.begin(), named.end());
  Read(TENURE_FIELD(message, direction), fault.direction);
}

// A fault that cannot be where the file puts it is refused, even if optional.
void CheckLinks(const Field<schema::Fault>& message, const Scenario& scenario,
                const Fault& fault) {
  const FaultKind& kind = *fault.kind;
  const Location to = message.Locate("to");
  const Location direction = message.Locate("direction");
  const Location& given = to ? to : direction;
  const bool names_a_service =
      !fault.on.empty() && scenario.candidates[fault.on.back()].is_service;
  if (!CanStrike(kind, scenario)) {
    message.Refuse(absl::StrCat(kind.name, " ", kNeedsLease));
  } else if (names_a_service && !kind.on_process_alone &&
             !IsOnPeerLinks(fault, scenario)) {
    message.Locate("on").Fail(
        "names a service, and this fault is about the Lease or its requests");
  } else if (direction && !to && scenario.has_peers && !scenario.able_to_lead) {
    direction.Fail(
        "needs `to` here, since the way to the fake API server cannot be cut "
        "in one direction");
  } else if (to.is_empty_list()) {
    to.Fail("is empty; leave it out to mean every other process");
  } else if (given && !scenario.has_peers) {
    given.Fail(
        "is for links between processes, which need a `service` or "
        "able_to_lead");
  } else if (given && !kind.impose_on_path) {
    given.Fail(absl::StrCat("is for a fault on links, and ", kind.name,
                            " is not one"));
  } else if (direction && !kind.takes_direction) {
    direction.Fail("is for partition and refuse");
  } else if (kind.impose_on_path && (given || scenario.able_to_lead) &&
             !IsOnPeerLinks(fault, scenario)) {
    message.Refuse(
        "Tenure does not see the requests on a link between processes, so a "
        "fault there cannot pick requests or a server; only partition can have "
        "a probability");
  }
}

void ReadServer(const Field<schema::Fault>& message, const Scenario& scenario,
                Fault& fault) {
  const auto number = TENURE_FIELD(message, server);
  const auto of = TENURE_FIELD(message, server_of);
  const bool at_random = message->random_server();
  if (!number && !of && !at_random) return;
  Location given = message.Locate(at_random ? "random_server" : "server_of");
  if (number) given = message.Locate("server");
  const int servers = scenario.control_plane.api_servers;
  if (message->has_server() + message->has_server_of() + at_random > 1) {
    given.Fail("a fault has only one of server, server_of and random_server");
  } else if (servers == 1) {
    given.Fail("there is only one API server; add cluster { api_servers: 3 }");
  } else if (fault.kind->extent != Extent::kRequests) {
    given.Fail(
        absl::StrCat(fault.kind->name,
                     " does not act on a server's requests; `partition` cuts "
                     "one off, and `restart_server` takes it down"));
  } else if (at_random) {
    fault.server = kRandomServer;
  } else if (number) {
    Read(number, fault.server, 1, servers);
    --fault.server;
  } else {
    fault.server_of =
        *of == "leader" ? kAnyone : FindOneCandidate(scenario, of, {"leader"});
  }
}

// As in "12/year".
void ReadRate(const Field<std::string>& field, double& per_year) {
  static const auto* const kUnits =
      new std::map<std::string, double>{{"year", 1},
                                        {"month", 12},
                                        {"week", 365.0 / 7},
                                        {"day", 365},
                                        {"hour", 365 * 24},
                                        {"minute", 365 * 24 * 60},
                                        {"second", 365 * 24 * 3600}};
  if (!field) return;
  const std::pair<std::string, std::string> parts =
      absl::StrSplit(*field, absl::MaxSplits('/', 1));
  const auto unit =
      kUnits->find(std::string(absl::StripAsciiWhitespace(parts.second)));
  if (unit == kUnits->end() || !absl::SimpleAtod(parts.first, &per_year)) {
    return field.Fail(
        "must be as in \"12/year\"; the other units are month, week, day, "
        "hour, minute and second");
  }
  per_year *= unit->second;
  // Keeps the mean interval between a millisecond and a century.
  if (!(per_year >= 0.01 && per_year <= 1000 * kUnits->at("second"))) {
    field.Fail("must be from 0.01/year to 1000/second");
  }
}

void ReadChances(const Field<schema::Fault>& message, Fault& fault) {
  double probability = 1;
  Read(TENURE_FIELD(message, probability), probability, 1e-6, 1.0);
  fault.chance_ppm = std::llround(probability * kCertainPpm);
  const auto rate = TENURE_FIELD(message, rate);
  ReadRate(rate, fault.per_year);
  if (rate && (message->has_every() || message->has_after())) {
    rate.Fail(
        "starts the fault at random times, so leave out `every` and `after`");
  }
}

bool AimsAtPod(const Fault& fault, const Scenario& scenario) {
  if (fault.on.empty() || fault.by_role()) return HasPods(scenario);
  return std::ranges::any_of(fault.on, [&](int index) {
    return scenario.candidates[index].pod.has_value();
  });
}

void CheckShape(const Field<schema::Fault>& message, const Fault& fault) {
  const FaultKind& kind = *fault.kind;
  const auto refuse_if_set = [](const Location& field,
                                const std::string& cause) {
    if (field) field.Fail(cause);
  };
  if (!message->has_at() && !fault.after && !message->has_rate()) {
    message.Refuse(
        "a fault needs `at` or `after`, or a `rate`, to say when it starts, as "
        "in at: \"30s\"");
  }
  if (fault.length) {
    refuse_if_set(TENURE_FIELD(message, until),
                  "a fault ends by `for` or by `until`, not both");
  }
  if (kind.extent != Extent::kRequests) {
    const std::string cause = absl::StrCat("picks requests, and ", kind.name,
                                           " does not act on single requests");
    refuse_if_set(TENURE_FIELD(message, only), cause);
    refuse_if_set(TENURE_FIELD(message, count), cause);
  }
  if (kind.extent == Extent::kInstant) {
    const std::string cause = absl::StrCat(
        kind.name, " is instantaneous, so leave out `for` and `until`");
    refuse_if_set(TENURE_FIELD(message, for_), cause);
    refuse_if_set(TENURE_FIELD(message, until), cause);
  }
  const auto every = TENURE_FIELD(message, every);
  if (fault.every < std::chrono::milliseconds(1)) {
    refuse_if_set(every, "must be at least 1ms");
  }
  if (fault.length && fault.length->high > fault.every) {
    refuse_if_set(every, "must be at least as long as `for`");
  }
}

// Empty if it can have one.
std::string WhyNoEffect(const Fault& fault, const Scenario& scenario) {
  const FaultKind& kind = *fault.kind;
  const Duration earliest =
      fault.at.low + (fault.after ? fault.after->plus.low : Duration(0));
  if (earliest >= scenario.duration) {
    return absl::StrCat("it starts at ", sim::FormatDuration(earliest),
                        ", and the run ends at ",
                        sim::FormatDuration(scenario.duration));
  }
  if (scenario.heal && earliest >= *scenario.heal) {
    return "it starts after `heal`";
  }
  if (fault.length && fault.length->high == Duration(0) && !kind.ends_process) {
    return "its `for` is zero";
  }
  if (const char* why =
          kind.why_no_effect ? kind.why_no_effect(fault) : nullptr) {
    return why;
  }
  if (kind.needs_pod && !AimsAtPod(fault, scenario)) {
    return "it is about pods, so give the candidate `pod {}`";
  }
  if (fault.to && !fault.to->by_role() && !fault.by_role() &&
      fault.on.size() == 1 && fault.to->named == fault.on) {
    return "a process has no link to itself";
  }
  if (kind.scope == Scope::kNode) return "";
  if (fault.on_followers && fault.on.empty() && !fault.on_leader &&
      !fault.on_old_leader && Contenders(scenario).size() == 1) {
    return "a lone candidate has no followers";
  }
  const bool can_act_later = kind.extent == Extent::kRequests || kind.evidence;
  if (fault.after || fault.repeats() || (can_act_later && !fault.length) ||
      kind.scope != Scope::kProcess) {
    return "";
  }
  const Duration latest =
      fault.at.high + (can_act_later ? fault.length->high : Duration(0));
  const auto starts_later = [&](int index) {
    return scenario.candidates[index].start.low > latest;
  };
  if (fault.on.empty() || fault.by_role() ||
      !std::ranges::all_of(fault.on, starts_later)) {
    return "";
  }
  const Candidate& target = scenario.candidates[fault.on.front()];
  return absl::StrCat("\"", target.name, "\" does not start until ",
                      sim::FormatDuration(target.start.low));
}

}  // namespace

void ReadFaults(const Field<schema::Scenario>& root, Scenario& scenario) {
  std::map<std::string, int> copies;
  for (const auto& message : TENURE_FIELD(root, fault)) {
    if (!root.ok()) return;
    if (scenario.faults.size() == kMaxFaults) {
      return message.Refuse(
          absl::StrCat("a scenario has at most ", kMaxFaults, " faults"));
    }
    const auto* kind =
        message->GetDescriptor()->FindFieldByNumber(message->kind_case());
    if (kind == nullptr) {
      return message.Refuse(
          "this fault has no kind, such as crash {}; `tenure list faults` "
          "shows them");
    }
    Fault fault =
        MakeFault(std::string(kind->name()), {.line = message.line()});
    // The same for equal content, however it was laid out.
    const std::string content = message->SerializeAsString();
    fault.stream = absl::StrCat(content, copies[content]++);
    Read(TENURE_FIELD(message, at), fault.at);
    fault.after = ReadTrigger(TENURE_FIELD(message, after), scenario);
    Read(TENURE_FIELD(message, for_), fault.length);
    fault.until = ReadTrigger(TENURE_FIELD(message, until), scenario);
    Read(TENURE_FIELD(message, every), fault.every);
    ReadTargets(message, scenario, fault);
    ReadFarEnds(message, scenario, fault);
    ReadServer(message, scenario, fault);
    ReadChances(message, fault);
    Read(TENURE_FIELD(message, only), fault.only);
    Read(TENURE_FIELD(message, count), fault.count, 1, kMaxCount);
    Read(TENURE_FIELD(message, optional), fault.optional);
    if (fault.kind->read) fault.kind->read(message, scenario, fault);
    CheckShape(message, fault);
    CheckLinks(message, scenario, fault);
    if (const std::string why = WhyNoEffect(fault, scenario);
        !why.empty() && !fault.optional) {
      message.Refuse(absl::StrCat("this ", fault.kind->name,
                                  " fault can never take effect: ", why));
    }
    scenario.faults.push_back(fault);
  }
}

}  // namespace tenure::model
