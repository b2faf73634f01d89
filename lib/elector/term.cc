#include "lib/elector/term.h"

#include <algorithm>
#include <mutex>
#include <optional>

#include "lib/elector/gate_state.h"
#include "lib/elector/term_state.h"
#include "lib/os/posix.h"

namespace tenure {
namespace internal {

TermState::TermState(Version token, TermLimits limits,
                     std::weak_ptr<GateState> gate)
    : token_(token), gate_(std::move(gate)), limits_(limits) {}

TermLimits TermState::limits() const {
  const std::lock_guard lock(mutex_);
  return limits_;
}

void TermState::Extend(TermLimits limits) {
  const std::lock_guard lock(mutex_);
  limits_ = limits;
}

bool TermState::ExtendIfValid(TermLimits limits) {
  const std::lock_guard lock(mutex_);
  EndIfLapsed(os::MonoNow());
  if (!reason_) limits_ = limits;
  return !reason_;
}

void TermState::End(StopReason reason) {
  const std::lock_guard lock(mutex_);
  EndIfLapsed(os::MonoNow());
  if (!reason_) reason_ = reason;
  ended_.notify_all();
}

std::optional<StopReason> TermState::WaitUntil(MonoTime time) {
  std::unique_lock lock(mutex_);
  while (true) {
    const MonoTime now = os::MonoNow();
    EndIfLapsed(now);
    if (reason_ || now >= time) return reason_;
    // This wait does not count a suspend, but the driver's alarm does, and the
    // driver then calls End.
    ended_.wait_for(lock, std::min(time, limits_.valid_until) - now);
  }
}

// Recorded, so that a renewal that is reported late cannot revive the term.
void TermState::EndIfLapsed(MonoTime now) {
  if (reason_ || now < limits_.valid_until) return;
  reason_ = StopReason::kDeadline;
  ended_.notify_all();
}

}  // namespace internal

MonoTime Term::Now() { return os::MonoNow(); }

bool Term::valid() const { return !state_->WaitUntil(MonoTime()); }

MonoTime Term::deadline() const { return state_->limits().valid_until; }

MonoTime Term::stop_by() const { return state_->limits().stop_by; }

uint64_t Term::fencing_token() const { return state_->token(); }

StopReason Term::Wait() const { return *state_->WaitUntil(kNever); }

bool Term::SleepFor(Duration duration) const {
  const MonoTime now = Now();
  return !state_->WaitUntil(now + std::min(duration, kNever - now));
}

void Term::ReportProgress() const {
  if (const auto gate = state_->gate()) gate->ReportProgress();
}

}  // namespace tenure
