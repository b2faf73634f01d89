// What the file of each kind of fault defines. docs/architecture.md shows how.

#ifndef TENURE_MODEL_FAULTS_FAULT_KIND_H_
#define TENURE_MODEL_FAULTS_FAULT_KIND_H_

#include <any>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "model/kubernetes/api_server.h"
#include "model/kubernetes/controllers.h"
#include "model/scenario/scenario.h"
#include "model/world/conditions.h"
#include "model/world/world.h"

namespace tenure::schema {
class Fault;
}  // namespace tenure::schema

namespace tenure::model {

template <typename T>
class Field;

// How long a fault can last.
enum class Extent : uint8_t {
  kInstant,
  // Until `for` or `until`, or to the end.
  kWindow,
  // The same, and `only` and `count` pick the requests that it affects.
  kRequests,
};

// What a fault is done to, given the candidates that it is aimed at.
enum class Scope : uint8_t {
  kProcess,
  // Each one's machine, whether or not the process runs.
  kNode,
  // Each Deployment of theirs.
  kDeployment,
  // Each Lease of theirs, once.
  kLease,
  kStore,
};

// How often real clusters meet it.
enum class Rarity : uint8_t {
  kRoutine,
  kOccasional,
  // It takes a bug in Kubernetes, or someone's hand on the Lease.
  kRare,
};

// One fault on one process, from its start to its end.
struct ActiveFault {
  const Fault* fault;
  int index;
  int process;
  // How many requests it has affected.
  int64_t requests = 0;
  // Whatever `inject` wants `impose` to know.
  int64_t memo = 0;
  int server = kAnyServer;
  // For one that hits requests by chance: whether it hit the last, and whether
  // there has been one since Injector::Redraw.
  bool hit_last = false;
  bool met_request = false;
  // It is kept to the links with other processes.
  bool spares_server = false;
  // The far ends of those links, and how many connections the run had had
  // between processes when it started.
  std::vector<int> peers;
  int64_t connections_before = 0;
};

// What `inject` may act on.
struct Injection {
  World& world;
  ApiServer& server;
  const Fault& fault;
  Process& process;
  int64_t& memo;
  Controllers& controllers;
  // The one API server that the fault is on.
  int api_server = kAnyServer;

  int target() const { return process.index(); }
  LeaseKey lease() const { return server.key(target()); }
  sim::Time now() const { return world.context.now(); }
};

// A request or a watch event that a fault has selected.
struct Interception {
  const ActiveFault& active;
  sim::Stream& draws;
  Treatment& treatment;
};

// kDecided: the faults after it in the file do not see the request.
enum class Effect : uint8_t { kNone, kAffected, kDecided };

// A duration or a range among a fault's fields.
struct FaultTime {
  // Both point to the same value if it is not a range.
  Duration* low;
  Duration* high;
  bool may_be_zero = false;
  // It is in proportion to the lease, when a search varies that.
  bool scales = true;
};

// What the search offers for drawing parameters.
struct Drawing {
  sim::Stream& draws;
  const Scenario& fleet;
  // A duration near one at which the elector decides something, or else any.
  std::function<Duration()> duration;
};

// Lengths on either side of the fleet's deadlines, for an exhaustive search.
struct Menu {
  const Scenario& fleet;
  sim::Range brief;
  sim::Range past_deadline;
  sim::Range past_lease;
};

// Only the first three fields must be set.
struct FaultKind {
  // As in the schema's Fault.
  const char* name;
  const char* summary;
  Extent extent;
  Scope scope = Scope::kProcess;
  // The requests that it can affect at all.
  Only selects = Only::kAll;
  // It ends the process, and so has an effect even if it lasts no time.
  bool ends_process = false;
  // With `every` and no end, each round adds to those before it.
  bool adds_up = false;
  // It reaches back into the store's history by the first of its `times`.
  bool looks_back = false;
  // This event of a target, while the fault lasts, shows that it had an effect.
  std::optional<EventKind> evidence;
  // Why it cannot be done to a real program, or null.
  const char* needs_model = nullptr;
  // The same, for one that runs in real time.
  const char* needs_virtual_time = nullptr;

  // Its fields in a file, if it has any.
  std::any defaults;
  void (*read)(const Field<schema::Fault>&, Scenario&, Fault&) = nullptr;
  void (*write)(const Fault&, const Scenario&, schema::Fault&) = nullptr;
  // These give a reason or null. The first refuses the file; the second warns.
  const char* (*why_no_effect)(const Fault&) = nullptr;
  const char* (*why_ignored)(const Fault&, const Scenario&) = nullptr;

  // What it does once, as it starts. Returns whether that had an effect.
  bool (*inject)(const Injection&) = nullptr;
  // What holds while it lasts. Nothing is needed to undo that.
  void (*impose)(const ActiveFault&, Conditions&) = nullptr;
  // With Extent::kRequests: what it does to each request. `impose` must
  // describe that harm in Conditions::link, or the checks would blame the
  // elector for it.
  Effect (*intercept)(const Interception&) = nullptr;

  // Whether a search draws it unasked, and in which group of --faults it is.
  // A new kind may be drawn only for fleets that no released file could
  // describe, and join no released group, or every seed would draw other
  // faults.
  bool (*searched)(const Scenario& fleet, bool vary_timings) = nullptr;
  const char* group = "";
  // A search may give it no end, since an elector can recover all the same.
  bool may_be_endless = false;
  void (*draw)(const Drawing&, Fault&) = nullptr;
  // For an exhaustive search. Unset: one, on a single request if it can be.
  std::vector<Fault> (*menu)(const Menu&) = nullptr;

  // For shrinking: its own times, and copies that each lack one feature.
  std::vector<FaultTime> (*times)(Fault&) = nullptr;
  std::vector<Fault> (*simpler)(const Fault&) = nullptr;

  // It is about pods, and is refused if its targets have none.
  bool needs_pod = false;
  // It is done once to a process, however many of its elections are named.
  bool once_for_each_process = false;
  Rarity rarity = Rarity::kRoutine;

  // It is done to the process alone, and so needs no API server.
  bool on_process_alone = false;
  // What holds while it lasts on the way to another process, or from it. Unset:
  // it cannot be on such a link.
  void (*impose_on_path)(const ActiveFault&, Direction,
                         PathConditions&) = nullptr;
  // On such a link it can have a `direction`, and hit packets by `probability`.
  bool takes_direction = false;
  bool hits_packets = false;

  // It changes the store at once, for whoever reads it.
  bool IsOnStore() const {
    return scope >= Scope::kLease && extent == Extent::kInstant;
  }
};

std::span<const FaultKind> FaultKinds();
// Null if there is none.
const FaultKind* FindFaultKind(const std::string& name);
// Sets the kind, which must exist, and its default parameters if none are set.
Fault MakeFault(const std::string& kind, Fault fault = {});
// Every time that the fault spells out, its kind's included.
std::vector<FaultTime> TimesOf(Fault& fault);

// Whether the scenario has what the kind acts on, as far as servers go.
inline bool CanStrike(const FaultKind& kind, const Scenario& scenario) {
  return !scenario.able_to_lead || kind.on_process_alone || kind.impose_on_path;
}
// Whether it is on its targets' links to other processes.
bool IsOnPeerLinks(const Fault& fault, const Scenario& scenario);
// Whether it leaves this target's way to the fake API server alone, and harms
// only links to other processes.
bool SparesServer(const Fault& fault, const Scenario& scenario, int target);

// For `searched`.
inline bool Always(const Scenario& /*fleet*/, bool /*vary_timings*/) {
  return true;
}

inline bool WithPods(const Scenario& fleet, bool /*vary_timings*/) {
  return HasPods(fleet);
}

// For `impose`: the requests that it selects fail, or wait for its end.
void FailsRequests(const ActiveFault& active, Conditions& conditions);
void HoldsRequests(const ActiveFault& active, Conditions& conditions);
// For `searched`: every candidate waits out a deleted Lease's record.
bool SurvivesDeletion(const Scenario& fleet);

}  // namespace tenure::model

#endif  // TENURE_MODEL_FAULTS_FAULT_KIND_H_
