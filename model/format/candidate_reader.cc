#include <algorithm>
#include <chrono>
#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "model/format/readers.h"
#include "sim/spelling.h"

namespace tenure::model {
namespace {

constexpr size_t kLongestName = 253;
constexpr size_t kMostLeases = 100;
constexpr size_t kLongestProgram = 8192;
constexpr size_t kBytesPerWord = 32;
constexpr Duration kShortestPeriod = std::chrono::milliseconds(1);

void ReadName(const Node& node, const char* field, std::string& name) {
  node.Read(field, name);
  if (name.size() > kLongestName) {
    node.Fail(field, absl::StrCat("is longer than ", kLongestName, " bytes"));
  }
  if (std::any_of(name.begin(), name.end(), absl::ascii_iscntrl)) {
    node.Fail(field, "has a control character");
  }
  if (node.Has(field) && name.empty()) node.Fail(field, "is empty");
}

void ReadPeriod(const Node& node, const char* field, Duration& period) {
  node.Read(field, period);
  if (node.Has(field) && period < kShortestPeriod) {
    node.Fail(field, "must be at least 1ms");
  }
}

void ReadSettings(const Node& node, ElectorSettings& settings) {
  ReadPeriod(node, "lease_duration", settings.lease_duration);
  ReadPeriod(node, "renew_deadline", settings.renew_deadline);
  ReadPeriod(node, "retry_period", settings.retry_period);
  node.Read("request_timeout", settings.request_timeout);
  node.Read("release", settings.release);
  if (node.Has("on_loss")) node.ReadEnum("on_loss", settings.on_loss.emplace());
  node.Read("shutdown_grace", settings.shutdown_grace);
  node.Read("stop_allowance", settings.stop_allowance);
  node.Read("missing_lease_wait", settings.missing_lease_wait);
  if (node.Has("progress_timeout")) {
    ReadPeriod(node, "progress_timeout", settings.progress_timeout.emplace());
  }
  node.Read("max_clock_drift", settings.max_clock_drift, 0.0, 1.0);
}

void ReadWork(const Node& node, Work& work) {
  node.Read("start_time", work.start_time);
  node.Read("stop_time", work.stop_time);
  node.Read("step_time", work.step_time);
  node.Read("checks_term", work.checks_term);
  ReadPeriod(node, "write_every", work.write_every);
  node.Read("write_latency", work.write_latency);
}

void ReadRestart(const Node& node, Restart& restart) {
  node.Read("after", restart.after);
  node.Read("max_backoff", restart.max_backoff);
  node.Read("start_time", restart.start_time);
}

void ReadProgram(const Node& node, Program& program) {
  if (node.Has("command")) program.command = node.Strings("command");
  node.Read("acts_from", program.acts_from);
  node.Read("acts_until", program.acts_until);
  size_t size = program.acts_from.size() + program.acts_until.size();
  for (const std::string& word : program.command) {
    size += word.size() + kBytesPerWord;
  }
  if (size <= kLongestProgram) return;
  node.Fail(absl::StrCat("the program takes more than ", kLongestProgram,
                         " bytes; put it in a script"));
  program = {};
}

int InternLease(const Node& node, Scenario& scenario) {
  std::string name;
  ReadName(node, "lease_name", name);
  std::vector<std::string>& names = scenario.lease_names;
  auto found = std::find(names.begin(), names.end(), name);
  if (found != names.end()) return static_cast<int>(found - names.begin());
  // The first is the Lease of the candidates that name none.
  if (names.size() > kMostLeases) {
    node.Fail("lease_name", absl::StrCat("a scenario has at most ", kMostLeases,
                                         " named Leases"));
    return 0;
  }
  names.push_back(name);
  return static_cast<int>(names.size()) - 1;
}

}  // namespace

void ReadCandidateFields(const Node& node, Scenario& scenario,
                         Candidate& candidate) {
  if (node.Has("identity")) {
    std::string identity;
    ReadName(node, "identity", identity);
    candidate.identity = InternIdentity(scenario, identity);
  }
  if (node.Has("lease_name")) candidate.lease = InternLease(node, scenario);
  node.Read("start", candidate.start);
  if (node.Has("elector")) {
    ReadName(node, "elector", candidate.elector);
    candidate.elector_written = true;
    const absl::Status known = PrepareElector(candidate.elector, {}).status();
    if (!known.ok()) node.Fail("elector", std::string(known.message()));
  }
  ReadSettings(node, candidate.settings);
  if (const auto work = node.Child("work")) ReadWork(*work, candidate.work);
  if (const auto restart = node.Child("restart")) {
    ReadRestart(*restart, candidate.restart ? *candidate.restart
                                            : candidate.restart.emplace());
  }
  if (const auto limit = node.Child("rate_limit")) {
    RateLimit& rate_limit = candidate.rate_limit
                                ? *candidate.rate_limit
                                : candidate.rate_limit.emplace();
    limit->Read("qps", rate_limit.qps, 0.01, 1e6);
    limit->Read("burst", rate_limit.burst, 1, 1'000'000);
  }
  node.Read("can_watch", candidate.can_watch);
  node.Read("reloads_token", candidate.reloads_token);
  if (const auto program = node.Child("program")) {
    ReadProgram(*program, candidate.program);
  }
}

void ReadCandidates(const Node& root, Scenario& scenario) {
  Candidate defaults;
  int default_replicas = 0;
  if (const auto node = root.Child("defaults")) {
    if (node->Has("name")) {
      node->Fail("name", "belongs in a candidate, not in defaults");
    }
    node->Read("replicas", default_replicas, 1, kMostCandidates);
    ReadCandidateFields(*node, scenario, defaults);
  }
  std::set<std::string> names;
  int entry = 0;
  for (const Node& node : root.Children("candidate")) {
    if (!root.ok()) return;
    Candidate candidate = defaults;
    candidate.line = node.line();
    candidate.entry = entry++;
    std::string name =
        absl::StrCat("candidate-", scenario.candidates.size() + 1);
    ReadName(node, "name", name);
    if (name == "leader" || name == "followers") {
      node.Fail("name",
                absl::StrCat("\"", name, "\" is kept for a fault's `on`"));
    }
    ReadCandidateFields(node, scenario, candidate);
    if (candidate.start.low >= scenario.duration) {
      node.Fail("start", "the run is over by then");
    }
    int replicas = default_replicas;
    node.Read("replicas", replicas, 1, kMostCandidates);
    if (scenario.candidates.size() + std::max(replicas, 1) > kMostCandidates) {
      return node.Fail(absl::StrCat("a scenario has at most ", kMostCandidates,
                                    " candidates"));
    }
    if (replicas > 0) candidate.group = name;
    for (int i = 1; i <= std::max(replicas, 1); ++i) {
      candidate.name = replicas == 0 ? name : absl::StrCat(name, "-", i);
      if (!names.insert(candidate.name).second) {
        node.Fail("name", absl::StrCat("there is already a candidate named \"",
                                       candidate.name, "\""));
      }
      scenario.candidates.push_back(candidate);
    }
  }
  if (scenario.candidates.empty()) {
    root.Fail(
        "there is no candidate; add one, as in candidate { name: \"a\" }");
  }
}

std::vector<int> FindCandidates(const Scenario& scenario,
                                const std::string& name, const Node& node,
                                const char* field, int index) {
  if (!node.ok()) return {};
  std::vector<int> replicas;
  for (int i = 0; i < static_cast<int>(scenario.candidates.size()); ++i) {
    const Candidate& candidate = scenario.candidates[i];
    if (candidate.name == name) return {i};
    if (!name.empty() && candidate.group == name) replicas.push_back(i);
  }
  if (!replicas.empty()) return replicas;
  std::vector<std::string> names;
  if (std::string(field) == "on") names = {"leader", "followers"};
  for (const Candidate& candidate : scenario.candidates) {
    names.push_back(candidate.name);
  }
  node.Fail(field,
            absl::StrCat("unknown candidate \"", name, "\"",
                         sim::DidYouMean(name, names)),
            index);
  return {};
}

}  // namespace tenure::model
