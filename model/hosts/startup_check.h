#ifndef TENURE_MODEL_HOSTS_STARTUP_CHECK_H_
#define TENURE_MODEL_HOSTS_STARTUP_CHECK_H_

#include <memory>
#include <utility>

#include "model/scenario/process_sink.h"

namespace tenure::model {

// A program that asks the API server something before it runs its elector, as
// discovery does, and exits if it gets no good answer. A read of the Lease
// stands for that request.
class StartupCheck final : public Elector {
 public:
  StartupCheck(ProcessSink& sink, Duration timeout,
               std::unique_ptr<Elector> elector)
      : sink_(sink), timeout_(timeout), elector_(std::move(elector)) {}

  void Start(Now now) override {
    sink_.Send({.id = kRequest});
    sink_.WakeAt(now.mono + timeout_);
  }
  void OnTimer(Now now) override {
    return passed_ ? elector_->OnTimer(now) : Fail();
  }
  void OnReply(Now now, const Reply& reply) override {
    if (passed_) return elector_->OnReply(now, reply);
    if (!reply.ok() && reply.status != http::kNotFound) return Fail();
    passed_ = true;
    sink_.WakeAt(kNever);
    elector_->Start(now);
  }
  void OnWatchEvent(Now now, const WatchEvent& event) override {
    elector_->OnWatchEvent(now, event);
  }
  void OnWorkStopped(Now now) override { elector_->OnWorkStopped(now); }
  void OnWorkProgress(Now now) override { elector_->OnWorkProgress(now); }
  void Resign(Now now) override {
    if (passed_) elector_->Resign(now);
  }
  void Shutdown(Now now) override {
    return passed_ ? elector_->Shutdown(now) : sink_.Finish();
  }

 private:
  // Clear of the elector's own, which count up from 1.
  static constexpr auto kRequest = RequestId{UINT32_MAX};

  void Fail() {
    sink_.Log("cannot start: the API server did not answer");
    sink_.Abort();
  }

  ProcessSink& sink_;
  const Duration timeout_;
  const std::unique_ptr<Elector> elector_;
  bool passed_ = false;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_HOSTS_STARTUP_CHECK_H_
