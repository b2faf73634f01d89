#ifndef TENURE_LIB_ELECTOR_TERM_H_
#define TENURE_LIB_ELECTOR_TERM_H_

#include <cstdint>
#include <memory>
#include <utility>

#include "../protocol.h"

namespace tenure {

namespace internal {
class TermState;
}

// One unbroken spell as the leader.
//
// It answers from the clock, never from the network, so a process that was
// frozen learns at once that its time is up. Copies share one state, may be
// used from any thread, and may outlive the elector.
class Term {
 public:
  explicit Term(std::shared_ptr<internal::TermState> state)
      : state_(std::move(state)) {}

  // The clock of the deadlines below. It counts through suspend.
  static MonoTime Now();

  // Whether the work may take another step. Once false, false for ever.
  bool valid() const;

  // When the term ends unless it is renewed.
  MonoTime deadline() const;

  // When a rival may start. Winding down must be over by then. After Resign or
  // Shutdown it keeps moving, because renewal goes on until the work is gone.
  MonoTime stop_by() const;

  // Larger than that of every earlier term on this Lease, but for those of the
  // same work before a pause. Send it with each write, and have the receiver
  // refuse any below the highest it has seen.
  uint64_t fencing_token() const;

  // Blocks until the term is no longer valid, and says why.
  StopReason Wait() const;

  // Sleeps for `duration`, or until the term ends. Returns valid().
  bool SleepFor(Duration duration) const;

  // Keeps the term alive, if Timings::progress_timeout is set.
  void ReportProgress() const;

 private:
  friend class Gate;

  std::shared_ptr<internal::TermState> state_;
};

}  // namespace tenure

#endif  // TENURE_LIB_ELECTOR_TERM_H_
