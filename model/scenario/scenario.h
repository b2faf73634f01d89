// A validated scenario, as plain values. docs/scenarios.md gives the meanings.

#ifndef TENURE_MODEL_SCENARIO_SCENARIO_H_
#define TENURE_MODEL_SCENARIO_SCENARIO_H_

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "lib/protocol.h"
#include "model/scenario/elector_settings.h"
#include "model/scenario/fault.h"
#include "model/scenario/pod_spec.h"
#include "sim/time.h"

namespace tenure::model {

inline constexpr int kMaxCandidates = 10'000;
// Candidates and services together, if they can reach each other.
inline constexpr int kMaxPeers = 32;
inline constexpr int kMaxFaults = 1'000;
inline constexpr int kMaxApiServers = 16;
inline constexpr uint64_t kMaxEvents = 100'000'000;

// Why a fault, an event or a check is refused.
inline constexpr char kNeedsLease[] =
    "needs the Lease, and with able_to_lead there is none";

// A stop_time that outlasts any run.
inline constexpr Duration kNeverStops = sim::kMaxDuration;

struct Work {
  sim::Range start_time;
  sim::Range stop_time;
  // Zero: it can be interrupted at any instant.
  Duration step_time{0};
  bool checks_term = true;
  // Zero: it does not write to the guarded resource.
  Duration write_every{0};
  sim::Range write_latency;
};

struct Restart {
  sim::Range after = sim::Range::Exactly(std::chrono::seconds(1));
  // Zero: the delay does not grow.
  Duration max_backoff{0};
  // The work's start-up after a restart, if it differs.
  std::optional<sim::Range> start_time;

  bool operator==(const Restart&) const = default;
};

// A token bucket that the elector shares with the program's other requests.
struct RateLimit {
  double qps = 5;
  int burst = 10;

  bool operator==(const RateLimit&) const = default;
};

// How to run a candidate or a service as a real program.
struct Program {
  std::vector<std::string> command;
  std::string acts_from;
  std::string acts_until;
  std::string acts_again_from;
  // Its writes to the API server count as its work.
  bool judge_by_writes = false;
  // RESOURCE/NAMESPACE/NAME. Empty: the first lock that it uses.
  std::string lock;
  // It is given a service account, as a pod is.
  bool in_cluster = false;
  // Its namespace. Empty: "default".
  std::string space;
  std::string pauses_from;
  // They follow `command`.
  std::vector<std::string> args;
  // Of a service. Empty: it is ready as it starts.
  std::string ready_from;
};

// Whom a process must reach, by index: any one of the first list, or more than
// half of the second. At most one of them is in use.
struct Needs {
  std::vector<int> any_of;
  std::vector<int> majority_of;

  bool empty() const { return any_of.empty() && majority_of.empty(); }
  bool IsAmongMajority(int process) const {
    return std::ranges::binary_search(majority_of, process);
  }
};

// A file or folder of Kubernetes objects, which real programs find in the
// cluster.
struct ManifestPath {
  std::string path;
  int line = 0;
};

struct Candidate {
  std::string name;
  // The name in the file, if it is one of several `replicas`.
  std::string group;
  // kNone: a fresh one at each start.
  Identity identity = Identity::kNone;
  // An index into Scenario::lease_names.
  int lease = 0;
  sim::Range start;
  std::string elector = "tenure";
  ElectorSettings settings;
  Work work;
  std::optional<Restart> restart;
  std::optional<RateLimit> rate_limit;
  bool can_watch = true;
  bool reloads_token = true;
  Program program;
  // Whether the file named the elector, and where the candidate is in it.
  bool elector_written = false;
  int line = 0;
  // Which of the file's `candidate` messages it comes from.
  int entry = 0;

  std::optional<PodSpec> pod;
  // Candidates with the same name here share a machine, or are elections of one
  // process. Empty: it has one to itself.
  std::string node;
  std::string process;
  // An index into Scenario::resource_names.
  int resource = 0;
  // Another index into Scenario::lease_names, for a program with two locks.
  std::optional<int> second_lease;
  // It exits unless the API server answers within this long of its start.
  std::optional<Duration> startup_timeout;
  // With settings.coordinated: major, minor and patch.
  std::array<int, 3> version{};

  // It is a process that never leads. Only its name, group, start, restart,
  // node and program mean anything.
  bool is_service = false;
  Needs able_to_serve;

  // Derived by PrepareCandidate.
  ElectorFactory factory;
  OnLoss on_loss = OnLoss::kRejoin;
  bool makes_promises = false;
  bool may_release = true;
  bool may_have_token = true;
  bool identity_is_pod_name = false;
  bool lock_dies_with_pod = false;
  bool watches_own_pod = false;

  bool is_spare() const { return pod && pod->is_spare; }
  bool runs_from_start() const { return !pod || pod->exists_at_start(); }
};

// One way. Long-tailed if `p99` is set, and then `range` is the median.
struct Latency {
  sim::Range range = sim::Range::Exactly(std::chrono::milliseconds(5));
  Duration p99{0};

  Duration High() const { return p99 > Duration(0) ? p99 : range.high; }
};

struct ControlPlane {
  int api_servers = 1;
  // A server answers 504 to a request that it has kept for this long.
  std::optional<Duration> server_timeout;
  // A server that has failed for this long gets no new connections.
  Duration health_check = std::chrono::seconds(10);
};

struct InitialLease {
  Identity holder = Identity::kNone;
  int32_t duration_seconds = 15;
  // How long before the run it was last renewed.
  Duration age{0};
};

struct Checks {
  std::optional<Duration> stuck_after;
  bool promises = false;
  // The names of the checks that run only on request.
  std::set<std::string> enabled;
  // Terms with different numbers may overlap for this long.
  std::optional<Duration> fenced_overlap;
};

struct Scenario {
  std::string name;
  std::string description;
  std::string source;
  std::string symptom;
  std::string inferred;
  Duration duration{0};
  uint64_t seed = 1;
  Latency latency;
  std::optional<InitialLease> lease;
  std::vector<ManifestPath> manifests;
  // Services come last.
  std::vector<Candidate> candidates;
  std::vector<Fault> faults;
  // Every fault ends here, and none starts later.
  std::optional<Duration> heal;
  Checks checks;
  // The text of fixed identities; handle N is entry N - 1.
  std::vector<std::string> identities;
  std::vector<std::string> lease_names = {"default"};
  // The true date when the run starts: 2026-01-01 in virtual time.
  WallTime date{std::chrono::seconds(1'767'225'600)};
  ControlPlane control_plane;
  // The first is that of the candidates that name none.
  std::vector<std::string> resource_names = {""};
  // If set, the election is not held in the fake API server.
  std::optional<Needs> able_to_lead;
  bool has_api_server = true;
  // It has services or able_to_lead. Its processes then have addresses, and can
  // connect to each other.
  bool has_peers = false;

  WallTime WallAt(sim::Time time) const {
    return date + std::chrono::floor<std::chrono::microseconds>(
                      time.time_since_epoch());
  }
};

// Empty text is kNone.
Identity InternIdentity(Scenario& scenario, const std::string& text);
// The identity of a candidate that has no fixed one, in its nth life (from 1).
Identity FreshIdentity(int candidate, uint32_t life);
std::string IdentityText(const Scenario& scenario, Identity identity);

// With requests delayed by no more than this, it is still eligible to lead.
inline Duration LongestHarmlessDelay(const Candidate& candidate) {
  return candidate.settings.retry_period / 10;
}

// Scenario::candidates less the services.
std::span<const Candidate> Contenders(const Scenario& scenario);
// "candidate" or "service".
const char* RoleName(const Candidate& candidate);
// The variable that holds its address, such as ADDRESS_STORE_1.
std::string AddressVariable(const Candidate& candidate);

// Whether its `elector` and `settings` say how it takes part in the election.
inline bool HasElector(const Scenario& scenario, const Candidate& candidate) {
  return !candidate.is_service && !scenario.able_to_lead;
}
// Whether its acts_from has the group that gives a term its number.
bool CapturesTerm(const Candidate& candidate);

bool HasPods(const Scenario& scenario);
bool HasSharedProcesses(const Scenario& scenario);
// For each candidate, the first that has the same `process`, or else itself.
std::vector<int> FirstOfEachProcess(const Scenario& scenario);

Duration LongestLease(const Scenario& scenario);
// The least max_clock_drift of the fleet, in parts per million.
int64_t AllowedDriftPpm(const Scenario& scenario);

// The most that one clock may stray from true, if no two may differ by more
// than the fleet allows.
int64_t ClockLeewayPpm(const Scenario& scenario);

// "path:line: cause".
absl::Status ErrorAt(const std::string& path, int line,
                     const std::string& cause);

// Whether `elector` says what the candidate is, and is not just the default
// beside a program of unknown make.
inline bool HasModel(const Candidate& candidate) {
  return candidate.program.command.empty() || candidate.elector_written;
}
bool HasModel(const Scenario& scenario);

// The one elector of the fleet, or its electors joined by "+". With
// able_to_lead: "its own".
std::string FleetName(const Scenario& scenario);

}  // namespace tenure::model

#endif  // TENURE_MODEL_SCENARIO_SCENARIO_H_
