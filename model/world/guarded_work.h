// The work that only a leader may do, and the resource that it writes to.

#ifndef TENURE_MODEL_WORLD_GUARDED_WORK_H_
#define TENURE_MODEL_WORLD_GUARDED_WORK_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "lib/protocol.h"
#include "model/world/process.h"

namespace tenure::model {

// Each resource rejects tokens below the highest it has seen, and accepts
// writes with none.
class GuardedResource {
 public:
  explicit GuardedResource(RunContext& context) : context_(context) {}

  // Returns a handle for the writes of one term.
  uint32_t AddWriter(int process, Version token);
  void OnWrite(uint32_t writer);

 private:
  struct Writer {
    int process;
    Version token;
    sim::Time term_start;
  };

  struct Fence {
    std::optional<uint32_t> last_accepted;
    Version highest = Version::kNone;
  };

  RunContext& context_;
  std::vector<Writer> writers_;
  // By resource.
  std::vector<Fence> fences_;
};

// The simulated work of one term.
class GuardedWork {
 public:
  // What its elector must be told.
  enum class News : uint8_t { kNone, kProgress, kStopped };

  // `id` tells it from the other work of its process.
  GuardedWork(Process& process, GuardedResource& resource, sim::Stream& draws,
              int id, Version token)
      : process_(process),
        resource_(resource),
        draws_(draws),
        spec_(process.candidate().work),
        id_(id),
        token_(token) {}

  void Start(TermLimits limits);
  void Extend(TermLimits limits) {
    limits_ = limits;
    if (process_.context().events.Wants(EventKind::kDeadlineSet)) {
      ReportDeadline();
    }
  }
  void ReportDeadline() const;
  void Stop();
  // It finishes its step, and waits until the gate opens or it is told to stop.
  void CloseGate();
  void OpenGate(TermLimits limits);
  // Both end it at once, and it takes no more calls. The second makes way for
  // the work of a new term.
  void Kill();
  void Replace() { StopActing(Phase::kEnding, sim::kEndOfTime); }
  // It makes no more progress, but does not end until told to.
  void Hang();
  void Freeze();
  void Thaw();

  sim::Time next_timer() const;
  News OnTimer();

  int id() const { return id_; }
  bool acts() const { return in_term() && !frozen_since_ && !at_gate_; }
  bool told_to_stop() const { return told_to_stop_; }
  bool gate_closed() const { return gate_closed_; }
  bool winding_down() const { return phase_ == Phase::kWindingDown; }
  bool hung() const { return phase_ == Phase::kHung; }

 private:
  enum class Phase : uint8_t {
    kStartingUp,
    kRunning,
    kWindingDown,
    kHung,
    kEnding
  };

  sim::Time now() const { return process_.context().now(); }
  bool in_term() const { return phase_ == Phase::kRunning || winding_down(); }
  // When work that asks its Term finds that it may take no further step.
  sim::Time CutOff() const;
  // When the step that is under way ends.
  sim::Time EndOfStep() const;
  void ScheduleProgress();
  void BeginActing();
  void WaitAtGate();
  void StopActing(Phase next, sim::Time due);

  Process& process_;
  GuardedResource& resource_;
  sim::Stream& draws_;
  const Work& spec_;
  const int id_;
  const Version token_;

  Phase phase_ = Phase::kStartingUp;
  bool told_to_stop_ = false;
  bool gate_closed_ = false;
  // Its timers stand still while it is there.
  std::optional<sim::Time> at_gate_;
  sim::Time reaches_gate_ = sim::kEndOfTime;
  TermLimits limits_;
  uint32_t writer_ = 0;
  sim::Time phase_ends_ = sim::kEndOfTime;
  sim::Time next_write_ = sim::kEndOfTime;
  sim::Time next_progress_ = sim::kEndOfTime;
  std::optional<sim::Time> frozen_since_;
  // The start of some step; once it is told to stop, the end of the last.
  sim::Time step_boundary_;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_WORLD_GUARDED_WORK_H_
