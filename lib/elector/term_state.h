// What a Term's copies share with the driver.

#ifndef TENURE_LIB_ELECTOR_TERM_STATE_H_
#define TENURE_LIB_ELECTOR_TERM_STATE_H_

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>

#include "lib/kube/driver.h"
#include "lib/protocol.h"

namespace tenure::internal {

class TermState {
 public:
  // `progress` is null if nobody wants to hear of progress.
  TermState(Version token, TermLimits limits,
            std::shared_ptr<kube::Mailbox> progress);

  uint64_t token() const { return static_cast<uint64_t>(token_); }
  TermLimits limits() const;

  void Extend(TermLimits limits);
  // The first reason stands.
  void End(StopReason reason);
  // Why the term ended, waiting until `time` for it to end.
  std::optional<StopReason> WaitUntil(MonoTime time);
  void ReportProgress();

  void MarkWorkGone() { work_gone_ = true; }
  bool work_gone() const { return work_gone_; }

 private:
  void EndIfLapsed(MonoTime now);

  const Version token_;
  const std::shared_ptr<kube::Mailbox> progress_;
  std::atomic<bool> work_gone_ = false;
  mutable std::mutex mutex_;
  std::condition_variable ended_;
  TermLimits limits_;
  std::optional<StopReason> reason_;
};

}  // namespace tenure::internal

#endif  // TENURE_LIB_ELECTOR_TERM_STATE_H_
