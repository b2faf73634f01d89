// What the file of each check defines. docs/architecture.md shows how.

#ifndef TENURE_MODEL_CHECKS_CHECK_H_
#define TENURE_MODEL_CHECKS_CHECK_H_

#include <memory>
#include <string>
#include <vector>

#include "lib/os/check.h"
#include "model/checks/history.h"
#include "model/checks/verdict.h"
#include "model/events/event_stream.h"
#include "model/scenario/scenario.h"

namespace tenure::model {

// A fold over the events of one run. It can change nothing but its own state,
// and never knows which elector runs.
class Check : public Listener {
 public:
  Check(const Scenario& of_run, const History& so_far)
      : scenario(of_run), history(so_far) {}

  // `history` has already taken in the event.
  void On(const Event& /*event*/) override {}
  // The run has ended, and `history` is whole.
  virtual void Finish() {}
  // How many things it has kept, which the limit on a run counts.
  virtual size_t Footprint() const { return violations.size(); }

  // Their kind is filled in later.
  std::vector<Violation> violations;

 protected:
  void Report(int candidate, sim::Time at, int rival = 0) {
    TENURE_CHECK(candidate != kNobody && rival != kNobody);
    violations.push_back(
        {.from = at, .to = at, .candidate = candidate, .rival = rival});
  }
  // Joins the violations that overlap or, with `touching`, that meet.
  void MergeViolations(bool touching);

  const Scenario& scenario;
  const History& history;
};

// What a violation's sentence is made from.
struct Wording {
  const Scenario& scenario;
  const History& history;
  const Violation& violation;
  std::string candidate;
  std::string rival;
  // Such as "4s", or "4s (to the end of the run)".
  std::string length;
};

struct CheckKind {
  enum class When : uint8_t {
    kAlways,
    // With `checks { promises: true }`, for electors that make them.
    kPromised,
    // With `checks { enable: NAME }`. A new check starts here, because it could
    // fail a file that passes today.
    kEnabled,
    // Always, in a scenario with services or able_to_lead.
    kWithPeers,
  };

  // As in the schema's Violation.
  const char* name;
  When when;
  // Those that its On is given.
  EventSet events;
  std::unique_ptr<Check> (*create)(const Scenario&, const History&);
  std::string (*describe)(const Wording&);
  // Why a search of this fleet could never find it, or null. May be unset.
  const char* (*why_impossible)(const Scenario& fleet) = nullptr;
  // It needs events that cannot be seen from outside a real program.
  bool needs_model = false;
  // It also applies to an election that is not held in a Lease.
  bool for_any_election = false;
};

template <typename YourCheck>
std::unique_ptr<Check> Create(const Scenario& scenario,
                              const History& history) {
  return std::make_unique<YourCheck>(scenario, history);
}

#define TENURE_DECLARE_CHECK(name) CheckKind name##Check();
TENURE_CHECKS(TENURE_DECLARE_CHECK)
#undef TENURE_DECLARE_CHECK

const CheckKind& CheckOf(ViolationKind kind);

// Why the check cannot apply to this kind of election, or null.
const char* WhyNotApplicable(const CheckKind& check, const Scenario& scenario);
// The same, or why this fleet could never show it.
const char* WhyImpossible(const CheckKind& check, const Scenario& fleet);

// Turns it on for every elector, unless it is always on.
void EnableCheck(ViolationKind kind, Scenario& scenario);

// What happened, in one sentence.
std::string Describe(const Scenario& scenario, const History& history,
                     const Violation& violation);

}  // namespace tenure::model

#endif  // TENURE_MODEL_CHECKS_CHECK_H_
