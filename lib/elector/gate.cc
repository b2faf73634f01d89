#include "lib/elector/gate.h"

#include <utility>

#include "lib/elector/gate_state.h"
#include "lib/os/posix.h"

namespace tenure {
namespace internal {

std::shared_ptr<GateState> GateState::Open(
    Version token, TermLimits limits, bool pauses,
    std::shared_ptr<kube::Mailbox> progress) {
  std::shared_ptr<GateState> gate(new GateState(pauses, std::move(progress)));
  gate->BeginTerm(token, limits);
  return gate;
}

GateState::GateState(bool pauses, std::shared_ptr<kube::Mailbox> progress)
    : pauses_(pauses), progress_(std::move(progress)) {}

GateState::GateState(std::shared_ptr<TermState> last)
    : term_(std::move(last)) {}

void GateState::BeginTerm(Version token, TermLimits limits) {
  term_ = std::make_shared<TermState>(token, limits, weak_from_this());
  changed_.notify_all();
}

// The work may have seen the deadline pass just before the core renewed, so
// this does not depend on the core's having paused.
void GateState::Extend(TermLimits limits) {
  const std::lock_guard lock(mutex_);
  if (!pauses_ || reason_) return term_->Extend(limits);
  if (!term_->ExtendIfValid(limits)) BeginTerm(Version{term_->token()}, limits);
}

void GateState::Pause() {
  const std::lock_guard lock(mutex_);
  term_->End(StopReason::kDeadline);
}

void GateState::End(StopReason reason) {
  const std::lock_guard lock(mutex_);
  if (reason_) return;
  // Work that returns in place of waiting has ended because of the deadline.
  const bool lapsed = reason == StopReason::kWorkEnded && !Term(term_).valid();
  reason_ = lapsed ? StopReason::kDeadline : reason;
  ended_at_ = os::MonoNow();
  term_->End(reason);
  changed_.notify_all();
}

void GateState::MarkWorkGone() {
  const std::lock_guard lock(mutex_);
  work_gone_ = true;
}

void GateState::ReportProgress() const {
  const std::lock_guard lock(mutex_);
  // A thread left over from old work must not vouch for the current work.
  if (progress_ && !work_gone_) progress_->Post(kube::Mailbox::kWorkProgress);
}

std::shared_ptr<TermState> GateState::term() const {
  const std::lock_guard lock(mutex_);
  return term_;
}

std::optional<StopReason> GateState::ended() const {
  const std::lock_guard lock(mutex_);
  return EndedLocked();
}

std::optional<StopReason> GateState::EndedLocked() const {
  return pauses_ ? reason_ : term_->WaitUntil(MonoTime());
}

bool GateState::Wait() const {
  std::unique_lock lock(mutex_);
  while (!Term(term_).valid()) {
    if (EndedLocked()) return false;
    changed_.wait(lock);
  }
  return true;
}

bool GateState::Overstays(MonoTime now, Duration grace) const {
  const std::lock_guard lock(mutex_);
  if (work_gone_ || now < term_->limits().stop_by) return false;
  return !pauses_ || (reason_ && now >= ended_at_ + grace);
}

}  // namespace internal

Gate::Gate(const Term& term) : state_(term.state_->gate()) {
  if (!state_) state_ = std::make_shared<internal::GateState>(term.state_);
}

bool Gate::Wait() const { return state_->Wait(); }

std::optional<StopReason> Gate::ended() const { return state_->ended(); }

StopReason Gate::WaitForEnd() const {
  while (Wait()) term().Wait();
  return *ended();
}

Term Gate::term() const { return Term(state_->term()); }

}  // namespace tenure
