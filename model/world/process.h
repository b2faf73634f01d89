// One candidate: its elector, its work, its clocks and its supervisor.

#ifndef TENURE_MODEL_WORLD_PROCESS_H_
#define TENURE_MODEL_WORLD_PROCESS_H_

#include <cstdint>
#include <memory>

#include "lib/protocol.h"
#include "model/world/fault_engine.h"
#include "model/world/guarded_work.h"
#include "model/world/network.h"
#include "model/world/node_clock.h"
#include "model/world/observer.h"
#include "model/world/stage.h"
#include "sim/chooser.h"

namespace tenure::model {

// The simulator's driver for an elector.
class Process final : public Sink {
 public:
  Process(Stage& stage, FaultEngine& faults, Observer& observer,
          Network& network, GuardedResource& resource, int index);

  void OnStartDue(uint32_t ticket);
  void OnElectorTimer() {
    if (stage_.trace) [[unlikely]] {
      stage_.Record({TraceKind::kTimer, index_});
    }
    wake_at_ = kNever;
    elector_->OnTimer(ReadClocks());
  }
  void OnProcessTimer();
  void Deliver(const Message& message) {
    if (message.is_event) {
      elector_->OnWatchEvent(ReadClocks(), {message.reply.id, message.deleted,
                                            message.reply.lease});
    } else {
      elector_->OnReply(ReadClocks(), message.reply);
    }
  }

  // For the faults on processes and clocks. As in FaultTarget.
  bool Strike(const Fault& fault);
  void Lift(const Fault& fault);

  void OnRunEnded() { work_.Finish(); }
  // It is up, or is yet to start or restart.
  bool WillRun() const {
    return up_ || life_ == 0 || owed_start_ || spec_.restart;
  }
  bool frozen() const { return frozen_; }

  void Send(const Request& request) override { network_.Send(index_, request); }
  void Cancel(RequestId id) override { network_.Cancel(index_, id); }
  void Close(ConnectionId connection) override {
    network_.Close(index_, connection);
  }
  void WakeAt(MonoTime time) override {
    wake_at_ = time;
    stage_.queue.SetTimer(elector_timer_, clock_.When(time));
  }
  void StartWork(Version token, TermLimits limits) override;
  void ExtendTerm(TermLimits limits) override { work_.Extend(limits); }
  void StopWork(StopReason reason) override;
  void Finish() override;
  void Reach(Probe probe) override;
  void Log(const char* text) override {
    stage_.Record({.candidate = index_, .text = text});
  }

 private:
  Now ReadClocks() const { return clock_.Read(stage_.now()); }
  bool electing() const { return elector_ != nullptr && !finished_; }

  void ScheduleStart(sim::Time at);
  void StartElector();
  void EndElector();
  void Conclude();
  void BeginStopping();
  void End(TraceKind how);
  void Freeze();
  void Thaw();
  bool KillWork(bool silent);
  bool Resign();
  void SetTimers();

  Stage& stage_;
  FaultEngine& faults_;
  Observer& observer_;
  Network& network_;
  const int index_;
  const Candidate& spec_;
  const sim::EventQueue::TimerId elector_timer_;
  const sim::EventQueue::TimerId process_timer_;
  NodeClock clock_;
  MonoTime wake_at_ = kNever;
  std::unique_ptr<Elector> elector_;
  GuardedWork work_;
  sim::Stream draws_;

  Holder holder_;
  uint32_t life_ = 0;
  // Only the latest scheduled start counts.
  uint32_t start_ticket_ = 0;
  sim::Time started_at_;
  int backoffs_ = 0;
  // Faults that keep it down until they end, and whether one of them struck.
  int kept_down_ = 0;
  bool owed_start_ = false;
  int pauses_ = 0;
  bool up_ = false;
  bool frozen_ = false;
  bool finished_ = false;
  bool stopping_ = false;
  // Signals that arrived while it was frozen.
  bool stop_pending_ = false;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_WORLD_PROCESS_H_
