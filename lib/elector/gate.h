#ifndef TENURE_LIB_ELECTOR_GATE_H_
#define TENURE_LIB_ELECTOR_GATE_H_

#include <cstdint>
#include <memory>
#include <optional>

#include "../protocol.h"
#include "term.h"

namespace tenure {

namespace internal {
class GateState;
}

// Where work waits while it is paused. See ElectorOptions::pause.
//
//   tenure::Gate gate(term);
//   while (gate.Wait()) BillOneCustomer(gate.fencing_token());
//
// A Term ends at its deadline, for ever. Resuming begins a new Term with the
// same token, and the gate follows from one to the next. Without `pause` there
// is only one. Copies share one state, may be used from any thread, and may
// outlive the elector.
class Gate {
 public:
  explicit Gate(const Term& term);

  // Blocks while the work is paused. True: it may take a step. False: it must
  // end, and every later call says the same.
  bool Wait() const;

  // Whether the work may take a step now. Like Term::valid it answers from the
  // clock, but it can become true again.
  bool open() const { return term().valid(); }

  // Why the work must end. Nothing while it runs or is paused.
  std::optional<StopReason> ended() const;
  // Blocks, through any pauses, until the work must end.
  StopReason WaitForEnd() const;

  // The latest Term: for its deadlines, and to sleep on.
  Term term() const;
  // The same before and after a pause.
  uint64_t fencing_token() const { return term().fencing_token(); }

 private:
  std::shared_ptr<internal::GateState> state_;
};

}  // namespace tenure

#endif  // TENURE_LIB_ELECTOR_GATE_H_
