#include <algorithm>
#include <chrono>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "model/checks/check.h"
#include "model/format/readers.h"

namespace tenure::model {
namespace {

std::string TooManyPeers() {
  return absl::StrCat("a scenario with services or peers has at most ",
                      kMaxPeers, " processes");
}

bool IsTaken(const Scenario& scenario, const std::string& name) {
  return name == "leader" || name == "followers" || name == "old_leader" ||
         std::ranges::any_of(scenario.candidates, [&](const Candidate& other) {
           return other.name == name || other.group == name;
         });
}

void ReadService(const Field<schema::Service>& message, int entry,
                 Scenario& scenario) {
  Candidate service{.line = message.line(), .entry = entry, .is_service = true};
  std::string name;
  if (!message->has_name()) message.Refuse("a service needs a name");
  ReadName(TENURE_FIELD(message, name), name);
  ReadName(TENURE_FIELD(message, node), service.node);
  Read(TENURE_FIELD(message, start), service.start);
  if (service.start.low >= scenario.duration) {
    TENURE_FIELD(message, start)
        .Fail("the run is over by then; start earlier, or raise `duration`");
  }
  if (const auto restart = TENURE_FIELD(message, restart)) {
    ReadRestart(restart, service.restart.emplace());
  }
  ReadProgram(TENURE_FIELD(message, program), service.program);
  int replicas = 0;
  Read(TENURE_FIELD(message, replicas), replicas, 1, kMaxPeers);
  if (replicas > 0) service.group = name;
  const auto require_free = [&](const std::string& wanted) {
    if (!IsTaken(scenario, wanted)) return;
    TENURE_FIELD(message, name)
        .Fail(absl::StrCat("\"", wanted, "\" is already in use"));
  };
  require_free(name);
  for (int i = 1; i <= std::max(replicas, 1); ++i) {
    service.name = replicas == 0 ? name : absl::StrCat(name, "-", i);
    require_free(service.name);
    scenario.candidates.push_back(service);
  }
  if (scenario.candidates.size() > kMaxPeers) message.Refuse(TooManyPeers());
}

std::vector<int> FindAll(const std::vector<Field<std::string>>& names,
                         const Scenario& scenario) {
  std::set<int> all;
  for (const auto& name : names) {
    const std::vector<int> found = FindCandidates(scenario, name);
    all.insert(found.begin(), found.end());
  }
  return {all.begin(), all.end()};
}

Needs ReadNeeds(const Field<schema::Needs>& message, const Scenario& scenario) {
  Needs needs = {FindAll(TENURE_FIELD(message, reaches), scenario),
                 FindAll(TENURE_FIELD(message, majority_of), scenario)};
  if (needs.any_of.empty() == needs.majority_of.empty()) {
    message.Fail("needs either `reaches` or `majority_of`");
  }
  for (const int index : needs.any_of) {
    const Candidate& other = scenario.candidates[index];
    if (other.is_service) continue;
    message.Locate("reaches").Fail(
        absl::StrCat("takes services, and \"", other.name,
                     "\" is a candidate; those that elect among themselves "
                     "need majority_of"));
  }
  return needs;
}

// Such a service would never count, and nobody could be found stuck.
bool NeedsItself(const Scenario& scenario, int service) {
  std::set<int> seen;
  std::vector<int> next = {service};
  while (!next.empty()) {
    const int process = next.back();
    next.pop_back();
    const Needs& needs = scenario.candidates[process].able_to_serve;
    if (needs.IsAmongMajority(process)) continue;
    for (const int other :
         needs.any_of.empty() ? needs.majority_of : needs.any_of) {
      if (seen.insert(other).second) next.push_back(other);
    }
  }
  return seen.contains(service);
}

void ReadNeedsOfServices(const Field<schema::Scenario>& root,
                         Scenario& scenario) {
  const auto messages = TENURE_FIELD(root, service);
  for (int index = 0; std::cmp_less(index, scenario.candidates.size());
       ++index) {
    Candidate& service = scenario.candidates[index];
    if (!service.is_service) continue;
    const auto needs = TENURE_FIELD(
        messages[service.entry - root->candidate_size()], able_to_serve);
    if (!needs) continue;
    service.able_to_serve = ReadNeeds(needs, scenario);
    if (NeedsItself(scenario, index)) {
      needs.Fail(
          "makes the service depend on itself; for the members of one group, "
          "use majority_of");
    }
  }
}

void CheckChecks(const Field<schema::Scenario>& root,
                 const Scenario& scenario) {
  const auto checks = TENURE_FIELD(root, checks);
  if (scenario.able_to_lead && scenario.checks.stuck_after.value_or(Duration(
                                   0)) < std::chrono::milliseconds(1)) {
    root.Locate("able_to_lead")
        .Fail(
            "needs a limit on the time with no leader, as in checks { "
            "stuck_after: \"10s\" }");
  }
  if (scenario.able_to_lead && scenario.checks.promises) {
    checks.Locate("promises").Fail(kNeedsLease);
  }
  for (const std::string& name : scenario.checks.enabled) {
    const ViolationKind kind = *FindViolationKind(name);
    // Released files may enable the older checks where they cannot occur.
    const bool is_strict = kind == ViolationKind::kNeedlessElection ||
                           kind == ViolationKind::kDuplicateTerm ||
                           kind == ViolationKind::kStuckService;
    const char* why = is_strict ? WhyImpossible(CheckOf(kind), scenario)
                                : WhyNotApplicable(CheckOf(kind), scenario);
    if (why == nullptr) continue;
    checks.Locate("enable").Fail(
        absl::StrCat(name, " cannot occur, because ", why));
  }
}

}  // namespace

void CheckFieldsOfService(const Field<schema::Candidate>& message) {
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  message->GetReflection()->ListFields(*message, &fields);
  for (const auto* field : fields) {
    if (schema::Service::descriptor()->FindFieldByName(field->name())) continue;
    message.Locate(std::string(field->name()))
        .Fail("a service has no such field");
  }
}

void ReadServices(const Field<schema::Scenario>& root, Scenario& scenario) {
  if (!root.ok()) return;
  const auto able_to_lead = TENURE_FIELD(root, able_to_lead);
  scenario.has_peers = root->service_size() > 0 || able_to_lead;
  scenario.has_api_server = !able_to_lead || root->has_cluster();
  if (scenario.has_peers) {
    const auto candidates = TENURE_FIELD(root, candidate);
    if (HasPods(scenario)) {
      const auto pod = std::ranges::find_if(
          scenario.candidates,
          [](const Candidate& c) { return c.pod.has_value(); });
      return candidates[pod->entry].Refuse(
          "a pod has no fixed address, so a scenario with services or peers "
          "cannot have one; `restart` starts a process again");
    }
    if (scenario.candidates.size() > kMaxPeers) {
      return candidates[scenario.candidates[kMaxPeers].entry].Refuse(
          TooManyPeers());
    }
  }
  int entry = root->candidate_size();
  for (const auto& message : TENURE_FIELD(root, service)) {
    ReadService(message, entry++, scenario);
    if (!root.ok()) return;
  }
  ReadNeedsOfServices(root, scenario);
  if (able_to_lead) scenario.able_to_lead = ReadNeeds(able_to_lead, scenario);
  CheckChecks(root, scenario);
}

}  // namespace tenure::model
