// What the supervisor's threads know of the current term.

#ifndef TENURE_LIB_EXEC_LEADERSHIP_H_
#define TENURE_LIB_EXEC_LEADERSHIP_H_

#include <algorithm>
#include <cstdint>
#include <mutex>
#include <optional>
#include <utility>

#include "lib/elector/gate.h"
#include "lib/protocol.h"

namespace tenure::exec {

// Every method is safe from any thread.
class Leadership {
 public:
  struct Promise {
    uint64_t fencing_token;
    Duration valid_for;
  };

  void Follow(Gate gate) {
    const std::lock_guard lock(mutex_);
    gate_ = std::move(gate);
  }

  bool paused() const {
    const std::lock_guard lock(mutex_);
    return gate_ && !gate_->open() && !gate_->ended();
  }

  void ReportProgress() const {
    const std::lock_guard lock(mutex_);
    if (gate_) gate_->term().ReportProgress();
  }

  // How long a client may act, if this process leads.
  std::optional<Promise> MakePromise() {
    const std::lock_guard lock(mutex_);
    if (!gate_) return std::nullopt;
    const Term term = gate_->term();
    const MonoTime now = Term::Now();
    const MonoTime until = term.deadline();
    if (now >= until || !term.valid()) return std::nullopt;
    promised_until_ = std::max(promised_until_, until);
    return Promise{term.fencing_token(), until - now};
  }

  // It moves no more once the gate has ended.
  MonoTime promised_until() const {
    const std::lock_guard lock(mutex_);
    return promised_until_;
  }

 private:
  mutable std::mutex mutex_;
  std::optional<Gate> gate_;
  MonoTime promised_until_;
};

}  // namespace tenure::exec

#endif  // TENURE_LIB_EXEC_LEADERSHIP_H_
