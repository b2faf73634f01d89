#include <algorithm>
#include <chrono>
#include <cstddef>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "lib/os/spelling.h"
#include "model/electors/registry.h"
#include "model/electors/version.h"
#include "model/format/readers.h"

namespace tenure::model {
namespace {

constexpr size_t kMaxNameLength = 253;
// Of Leases, and of resources.
constexpr int kMaxNames = 100;
constexpr size_t kMaxProgramBytes = 8192;
constexpr size_t kBytesPerWord = 32;
constexpr Duration kMinPeriod = std::chrono::milliseconds(1);

using model::ReadPeriod;

void ReadPeriod(const Field<std::string>& field,
                std::optional<Duration>& period) {
  if (field) model::ReadPeriod(field, period.emplace());
}

void ReadSettings(const Field<schema::Candidate>& message,
                  ElectorSettings& settings) {
  ReadPeriod(TENURE_FIELD(message, lease_duration), settings.lease_duration);
  ReadPeriod(TENURE_FIELD(message, renew_deadline), settings.renew_deadline);
  ReadPeriod(TENURE_FIELD(message, retry_period), settings.retry_period);
  Read(TENURE_FIELD(message, request_timeout), settings.request_timeout);
  Read(TENURE_FIELD(message, release), settings.release);
  Read(TENURE_FIELD(message, on_loss), settings.on_loss);
  Read(TENURE_FIELD(message, shutdown_grace), settings.shutdown_grace);
  Read(TENURE_FIELD(message, stop_allowance), settings.stop_allowance);
  Read(TENURE_FIELD(message, missing_lease_wait), settings.missing_lease_wait);
  ReadPeriod(TENURE_FIELD(message, progress_timeout),
             settings.progress_timeout);
  ReadPeriod(TENURE_FIELD(message, max_pause), settings.max_pause);
  Read(TENURE_FIELD(message, max_clock_drift), settings.max_clock_drift, 0.0,
       1.0);
}

void ReadWork(const Field<schema::Work>& message, Work& work) {
  Read(TENURE_FIELD(message, start_time), work.start_time);
  if (message->stop_time() == "never") {
    work.stop_time = sim::Range::Exactly(kNeverStops);
  } else {
    Read(TENURE_FIELD(message, stop_time), work.stop_time);
  }
  Read(TENURE_FIELD(message, step_time), work.step_time);
  Read(TENURE_FIELD(message, checks_term), work.checks_term);
  ReadPeriod(TENURE_FIELD(message, write_every), work.write_every);
  Read(TENURE_FIELD(message, write_latency), work.write_latency);
}

int InternLease(const Field<std::string>& field, Scenario& scenario) {
  std::string name;
  ReadName(field, name);
  return InternName(field, name, "Leases", scenario.lease_names);
}

void ReadCoordinated(const Field<schema::Coordinated>& message,
                     Candidate& candidate) {
  candidate.settings.coordinated = true;
  const auto version = TENURE_FIELD(message, version);
  if (!version) return;
  const std::optional<LibraryVersion> parsed = ParseLibraryVersion(*version);
  if (!parsed) return version.Fail("must be as in \"1.33\"");
  candidate.version = {parsed->major, parsed->minor, parsed->patch};
}

// Where it runs, and what it guards.
void ReadPlace(const Field<schema::Candidate>& message, Scenario& scenario,
               Candidate& candidate) {
  if (const auto pod = TENURE_FIELD(message, pod)) {
    if (!candidate.pod) candidate.pod.emplace();
    ReadPod(pod, *candidate.pod);
  }
  ReadName(TENURE_FIELD(message, node), candidate.node);
  ReadName(TENURE_FIELD(message, process), candidate.process);
  if (const auto resource = TENURE_FIELD(message, resource)) {
    std::string name;
    ReadName(resource, name);
    candidate.resource =
        InternName(resource, name, "resources", scenario.resource_names);
  }
}

// One candidate for each election of a process, with a Lease and a resource of
// its own.
std::vector<Candidate> SplitIntoElections(const Location& field,
                                          const Candidate& process, int count,
                                          Scenario& scenario) {
  if (count == 0) return {process};
  if (process.resource != 0 || !process.process.empty()) {
    field.Fail(
        "sets `process` and `resource` for each election, so leave out "
        "`process` and `resource`");
  }
  const std::string stem =
      process.lease == 0 ? "lease" : scenario.lease_names[process.lease];
  std::vector<Candidate> elections(count, process);
  int number = 0;
  for (Candidate& election : elections) {
    const std::string lease = absl::StrCat(stem, "-", ++number);
    election.process = process.name;
    election.name = absl::StrCat(process.name, "/", lease);
    election.lease = InternName(field, lease, "Leases", scenario.lease_names);
    election.resource =
        InternName(field, lease, "resources", scenario.resource_names);
  }
  return elections;
}

void CheckProcesses(const Field<schema::Scenario>& root,
                    const Scenario& scenario) {
  const auto messages = TENURE_FIELD(root, candidate);
  std::set<std::pair<std::string, int>> guarded;
  for (const Candidate& candidate : scenario.candidates) {
    if (candidate.process.empty()) continue;
    if (candidate.pod) {
      messages[candidate.entry].Refuse(
          "a process with several elections cannot have `pod`; to have it "
          "restarted, use `restart`");
    } else if (!guarded.emplace(candidate.process, candidate.resource).second) {
      messages[candidate.entry].Refuse(
          absl::StrCat("the elections of process \"", candidate.process,
                       "\" must each have a `resource` of their own"));
    }
  }
}

}  // namespace

void ReadRestart(const Field<schema::Restart>& message, Restart& restart) {
  Read(TENURE_FIELD(message, after), restart.after);
  Read(TENURE_FIELD(message, max_backoff), restart.max_backoff);
  Read(TENURE_FIELD(message, start_time), restart.start_time);
}

void ReadProgram(const Field<schema::Program>& message, Program& program) {
  if (!message->command().empty()) program.command.clear();
  for (const auto& word : TENURE_FIELD(message, command)) {
    Read(word, program.command.emplace_back());
  }
  if (!message->args().empty()) program.args.clear();
  for (const auto& word : TENURE_FIELD(message, args)) {
    Read(word, program.args.emplace_back());
  }
  Read(TENURE_FIELD(message, ready_from), program.ready_from);
  Read(TENURE_FIELD(message, acts_from), program.acts_from);
  Read(TENURE_FIELD(message, acts_until), program.acts_until);
  Read(TENURE_FIELD(message, acts_again_from), program.acts_again_from);
  Read(TENURE_FIELD(message, pauses_from), program.pauses_from);
  Read(TENURE_FIELD(message, judge_by_writes), program.judge_by_writes);
  ReadName(TENURE_FIELD(message, lock), program.lock);
  Read(TENURE_FIELD(message, in_cluster), program.in_cluster);
  ReadName(message.Member("namespace", message->namespace_()), program.space);
  size_t size = program.acts_from.size() + program.acts_until.size() +
                program.acts_again_from.size() + program.pauses_from.size() +
                program.ready_from.size();
  for (const auto* words : {&program.command, &program.args}) {
    for (const std::string& word : *words) size += word.size() + kBytesPerWord;
  }
  if (size <= kMaxProgramBytes) return;
  message.Refuse(absl::StrCat("the program takes more than ", kMaxProgramBytes,
                              " bytes; put it in a script"));
  program = {};
}

void ReadName(const Field<std::string>& field, std::string& name) {
  Read(field, name);
  if (name.size() > kMaxNameLength) {
    field.Fail(absl::StrCat("is longer than ", kMaxNameLength, " bytes"));
  }
  if (std::ranges::any_of(name, absl::ascii_iscntrl)) {
    field.Fail("has a control character");
  }
  if (field && name.empty()) field.Fail("is empty");
}

void ReadPeriod(const Field<std::string>& field, Duration& period) {
  Read(field, period);
  if (field && period < kMinPeriod) field.Fail("must be at least 1ms");
}

int InternName(const Location& field, const std::string& name,
               const char* plural, std::vector<std::string>& names) {
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return static_cast<int>(found - names.begin());
  // The first is that of the candidates that name none.
  if (names.size() > kMaxNames) {
    field.Fail(
        absl::StrCat("a scenario has at most ", kMaxNames, " named ", plural));
    return 0;
  }
  names.push_back(name);
  return static_cast<int>(names.size()) - 1;
}

void ReadElector(const Field<std::string>& field, std::string& elector) {
  if (!field) return;
  ReadName(field, elector);
  const absl::Status known = PrepareElector(elector, {}).status();
  if (!known.ok()) field.Fail(std::string(known.message()));
}

void ReadCandidateFields(const Field<schema::Candidate>& message,
                         Scenario& scenario, Candidate& candidate) {
  if (message->has_identity()) {
    std::string identity;
    ReadName(TENURE_FIELD(message, identity), identity);
    candidate.identity = InternIdentity(scenario, identity);
  }
  if (message->has_lease_name()) {
    candidate.lease = InternLease(TENURE_FIELD(message, lease_name), scenario);
  }
  if (const auto name = TENURE_FIELD(message, second_lease_name)) {
    candidate.second_lease = InternLease(name, scenario);
  }
  if (const auto coordinated = TENURE_FIELD(message, coordinated)) {
    ReadCoordinated(coordinated, candidate);
  }
  ReadPeriod(TENURE_FIELD(message, startup_timeout), candidate.startup_timeout);
  ReadPlace(message, scenario, candidate);
  Read(TENURE_FIELD(message, start), candidate.start);
  ReadElector(TENURE_FIELD(message, elector), candidate.elector);
  candidate.elector_written |= message->has_elector();
  ReadSettings(message, candidate.settings);
  ReadWork(TENURE_FIELD(message, work), candidate.work);
  if (const auto restart = TENURE_FIELD(message, restart)) {
    if (!candidate.restart) candidate.restart.emplace();
    ReadRestart(restart, *candidate.restart);
  }
  if (const auto limit = TENURE_FIELD(message, rate_limit)) {
    if (!candidate.rate_limit) candidate.rate_limit.emplace();
    RateLimit& rate_limit = *candidate.rate_limit;
    Read(TENURE_FIELD(limit, qps), rate_limit.qps, 0.01, 1e6);
    Read(TENURE_FIELD(limit, burst), rate_limit.burst, 1, 1'000'000);
  }
  Read(TENURE_FIELD(message, can_watch), candidate.can_watch);
  Read(TENURE_FIELD(message, reloads_token), candidate.reloads_token);
  if (const auto program = TENURE_FIELD(message, program)) {
    ReadProgram(program, candidate.program);
  }
}

std::optional<Location> FindFixedField(const Field<schema::Candidate>& message,
                                       const Scenario& scenario) {
  const auto pod = TENURE_FIELD(message, pod);
  for (const Location& field :
       {message.Locate("replicas"), message.Locate("elections"),
        message.Locate("process"), message.Locate("node"),
        message.Locate("resource"), pod.Locate("deployment"),
        pod.Locate("replaces")}) {
    if (field) return field;
  }
  const bool all_are_pods =
      std::ranges::all_of(scenario.candidates,
                          [](const Candidate& c) { return c.pod.has_value(); });
  if (pod && !all_are_pods) {
    pod.Fail("can be changed only if every candidate has one in the file");
  }
  return std::nullopt;
}

void ReadCandidates(const Field<schema::Scenario>& root, Scenario& scenario) {
  Candidate defaults;
  int default_replicas = 0;
  int default_elections = 0;
  if (const auto message = TENURE_FIELD(root, defaults)) {
    if (message->has_name()) {
      TENURE_FIELD(message, name)
          .Fail("belongs in a candidate, not in defaults");
    }
    Read(TENURE_FIELD(message, replicas), default_replicas, 1, kMaxCandidates);
    Read(TENURE_FIELD(message, elections), default_elections, 1, kMaxNames);
    ReadCandidateFields(message, scenario, defaults);
  }
  std::set<std::string> names;
  int entry = 0;
  for (const auto& message : TENURE_FIELD(root, candidate)) {
    if (!root.ok()) return;
    Candidate candidate = defaults;
    candidate.line = message.line();
    candidate.entry = entry++;
    std::string name =
        absl::StrCat("candidate-", scenario.candidates.size() + 1);
    ReadName(TENURE_FIELD(message, name), name);
    if (name == "leader" || name == "followers") {
      TENURE_FIELD(message, name)
          .Fail(absl::StrCat(
              "\"", name,
              "\" is reserved for a fault's `on`; choose another name"));
    }
    ReadCandidateFields(message, scenario, candidate);
    if (candidate.start.low >= scenario.duration) {
      TENURE_FIELD(message, start)
          .Fail("the run is over by then; start earlier, or raise `duration`");
    }
    int replicas = default_replicas;
    Read(TENURE_FIELD(message, replicas), replicas, 1, kMaxCandidates);
    int elections = default_elections;
    Read(TENURE_FIELD(message, elections), elections, 1, kMaxNames);
    if (std::ssize(scenario.candidates) +
            int64_t{std::max(replicas, 1)} * std::max(elections, 1) >
        kMaxCandidates) {
      return message.Refuse(absl::StrCat("a scenario has at most ",
                                         kMaxCandidates, " candidates"));
    }
    if (replicas > 0) candidate.group = name;
    if (candidate.pod && candidate.pod->deployment.empty()) {
      candidate.pod->deployment = name;
    }
    for (int i = 1; i <= std::max(replicas, 1); ++i) {
      candidate.name = replicas == 0 ? name : absl::StrCat(name, "-", i);
      for (Candidate& each : SplitIntoElections(
               message.Locate("elections"), candidate, elections, scenario)) {
        if (!names.insert(each.name).second) {
          TENURE_FIELD(message, name)
              .Fail(absl::StrCat("there is already a candidate named \"",
                                 each.name, "\""));
        }
        scenario.candidates.push_back(std::move(each));
      }
    }
  }
  if (scenario.candidates.empty()) {
    root.Refuse(
        "there is no candidate; add one, as in candidate { name: \"a\" }");
  }
  CheckProcesses(root, scenario);
  CompleteDeployments(root, scenario);
}

std::vector<int> FindCandidates(const Scenario& scenario,
                                const Field<std::string>& name,
                                std::vector<std::string> others) {
  if (!name.ok()) return {};
  const auto find = [&](const auto& matches) {
    std::vector<int> found;
    for (int i = 0; std::cmp_less(i, scenario.candidates.size()); ++i) {
      if (!name->empty() && matches(scenario.candidates[i])) found.push_back(i);
    }
    return found;
  };
  // A pod's name also stands for the pods that take its place, if it is the
  // name of their whole entry.
  std::vector<int> found = find([&](const Candidate& c) {
    return c.name == *name || (c.is_spare() && c.group == *name);
  });
  if (found.empty() || scenario.candidates[found.front()].name != *name) {
    found = find([&](const Candidate& c) {
      return c.group == *name || c.process == *name || c.node == *name ||
             (c.pod && c.pod->deployment == *name);
    });
  }
  if (!found.empty()) return found;
  for (const Candidate& candidate : scenario.candidates) {
    others.push_back(candidate.name);
  }
  name.Fail(
      absl::StrCat("unknown candidate ",
                   scenario.candidates.back().is_service ? "or service " : "",
                   "\"", *name, "\"", os::DidYouMean(*name, others)));
  return {};
}

}  // namespace tenure::model
