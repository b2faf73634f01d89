// What a Term's copies share with the driver.

#ifndef TENURE_LIB_ELECTOR_TERM_STATE_H_
#define TENURE_LIB_ELECTOR_TERM_STATE_H_

#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>

#include "lib/protocol.h"

namespace tenure::internal {

class GateState;

class TermState {
 public:
  TermState(Version token, TermLimits limits, std::weak_ptr<GateState> gate);

  uint64_t token() const { return static_cast<uint64_t>(token_); }
  TermLimits limits() const;

  void Extend(TermLimits limits);
  // Changes nothing, and returns false, if the term has ended.
  bool ExtendIfValid(TermLimits limits);
  // The first reason stands.
  void End(StopReason reason);
  // Why the term ended, waiting until `time` for it to end.
  std::optional<StopReason> WaitUntil(MonoTime time);
  // Null once the work is long gone.
  std::shared_ptr<GateState> gate() const { return gate_.lock(); }

 private:
  void EndIfLapsed(MonoTime now);

  const Version token_;
  const std::weak_ptr<GateState> gate_;
  mutable std::mutex mutex_;
  std::condition_variable ended_;
  TermLimits limits_;
  std::optional<StopReason> reason_;
};

}  // namespace tenure::internal

#endif  // TENURE_LIB_ELECTOR_TERM_STATE_H_
