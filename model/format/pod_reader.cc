#include <map>
#include <set>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "model/format/readers.h"
#include "re2/re2.h"

namespace tenure::model {
namespace {

void ReadLiveness(const Field<schema::Liveness>& message, Liveness& probe) {
  ReadPeriod(TENURE_FIELD(message, period), probe.period);
  ReadPeriod(TENURE_FIELD(message, timeout), probe.timeout);
  Read(TENURE_FIELD(message, failure_threshold), probe.failure_threshold, 1,
       kMaxCount);
  Read(TENURE_FIELD(message, initial_delay), probe.initial_delay);
  Read(TENURE_FIELD(message, watchdog), probe.watchdog);
  Read(TENURE_FIELD(message, checks_server), probe.checks_server);
}

// The candidates of one version of one Deployment.
struct Members {
  int first = 0;
  int count = 0;
};

}  // namespace

void ReadPod(const Field<schema::Pod>& message, PodSpec& pod) {
  if (message->has_deployment() && message->has_replaces()) {
    TENURE_FIELD(message, replaces)
        .Fail("already names the Deployment, so leave out `deployment`");
  }
  ReadName(TENURE_FIELD(message, deployment), pod.deployment);
  ReadName(TENURE_FIELD(message, replaces), pod.deployment);
  pod.is_update |= message->has_replaces();
  Read(TENURE_FIELD(message, grace_period), pod.grace_period);
  Read(TENURE_FIELD(message, start_time), pod.start_time);
  Read(TENURE_FIELD(message, ready_after), pod.ready_after);
  Read(TENURE_FIELD(message, ready_when_leading), pod.ready_when_leading);
  Read(TENURE_FIELD(message, name_as_identity), pod.name_as_identity);
  if (const auto liveness = TENURE_FIELD(message, liveness)) {
    if (!pod.liveness) pod.liveness.emplace();
    ReadLiveness(liveness, *pod.liveness);
  }
}

void CompleteDeployments(const Field<schema::Scenario>& root,
                         Scenario& scenario) {
  if (!root.ok()) return;
  const auto messages = TENURE_FIELD(root, candidate);
  std::vector<Candidate>& candidates = scenario.candidates;
  // By Deployment, and whether it is the update.
  std::map<std::pair<std::string, bool>, Members> versions;
  std::set<std::string> names;
  for (int i = 0; std::cmp_less(i, candidates.size()); ++i) {
    names.insert(candidates[i].name);
    if (const std::optional<PodSpec>& pod = candidates[i].pod) {
      ++versions.try_emplace({pod->deployment, pod->is_update}, Members{i})
            .first->second.count;
    }
  }
  for (const auto& [version, members] : versions) {
    Candidate spare = candidates[members.first];
    const Location& written = messages[spare.entry];
    const auto original = versions.find({version.first, false});
    if (original == versions.end()) {
      return written.Refuse(absl::StrCat("pod: there is no Deployment \"",
                                         version.first, "\" to replace"));
    }
    const int wanted =
        kCandidatesPerReplica * original->second.count - members.count;
    if (std::ssize(candidates) + wanted > kMaxCandidates) {
      return written.Refuse(absl::StrCat(
          "a scenario has at most ", kMaxCandidates,
          " candidates, and a pod counts as ", kCandidatesPerReplica));
    }
    // Named after nothing that a saved file would lose, since draws go by name.
    std::string stem = version.first;
    if (version.second) {
      stem = spare.name;
      RE2::Replace(&stem, "-[0-9]+$", "");
    }
    if (spare.group.empty()) {
      spare.group = version.second ? spare.name : version.first;
    }
    spare.pod->is_spare = true;
    spare.node.clear();
    spare.start = {};
    spare.entry = static_cast<int>(messages.size());
    int number = members.count;
    for (int i = 0; i < wanted; ++i) {
      do {
        spare.name = absl::StrCat(stem, "-", ++number);
      } while (!names.insert(spare.name).second);
      candidates.push_back(spare);
    }
  }
}

}  // namespace tenure::model
