// What a Gate's copies share with the driver.

#ifndef TENURE_LIB_ELECTOR_GATE_STATE_H_
#define TENURE_LIB_ELECTOR_GATE_STATE_H_

#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>

#include "lib/elector/term_state.h"
#include "lib/kube/driver.h"
#include "lib/protocol.h"

namespace tenure::internal {

// One run of the work, from its start to its end: one Term, or several with
// pauses between them.
class GateState : public std::enable_shared_from_this<GateState> {
 public:
  // `progress` is null if nobody wants to hear of progress.
  static std::shared_ptr<GateState> Open(
      Version token, TermLimits limits, bool pauses,
      std::shared_ptr<kube::Mailbox> progress);
  // For a Term that has outlived its own.
  explicit GateState(std::shared_ptr<TermState> last);

  // After a renewal. If the Term has ended and the work is paused, resumes it.
  void Extend(TermLimits limits);
  void Pause();
  // The first reason stands.
  void End(StopReason reason);
  void MarkWorkGone();
  void ReportProgress() const;

  std::shared_ptr<TermState> term() const;
  std::optional<StopReason> ended() const;
  // Whether the work may take a step, once it is not paused.
  bool Wait() const;
  // Whether work that should be gone by now is not. Work that was paused has
  // `grace` from when it was told.
  bool Overstays(MonoTime now, Duration grace) const;

 private:
  GateState(bool pauses, std::shared_ptr<kube::Mailbox> progress);

  void BeginTerm(Version token, TermLimits limits);
  std::optional<StopReason> EndedLocked() const;

  const bool pauses_ = false;
  const std::shared_ptr<kube::Mailbox> progress_;
  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  std::shared_ptr<TermState> term_;
  std::optional<StopReason> reason_;
  MonoTime ended_at_ = kNever;
  bool work_gone_ = false;
};

}  // namespace tenure::internal

#endif  // TENURE_LIB_ELECTOR_GATE_STATE_H_
