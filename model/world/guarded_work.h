// The work that only a leader may do, and the resource that it writes to.

#ifndef TENURE_MODEL_WORLD_GUARDED_WORK_H_
#define TENURE_MODEL_WORLD_GUARDED_WORK_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "lib/protocol.h"
#include "model/world/node_clock.h"
#include "model/world/observer.h"
#include "model/world/stage.h"
#include "sim/chooser.h"

namespace tenure::model {

// Rejects tokens below the highest it has seen, and accepts writes with none.
class GuardedResource {
 public:
  explicit GuardedResource(Stage& stage) : stage_(stage) {}

  // Returns a handle for the writes of one term.
  uint32_t AddWriter(int process, Version token);
  void OnWrite(uint32_t writer);

 private:
  struct Writer {
    int process;
    Version token;
    sim::Time term_start;
  };

  Stage& stage_;
  std::vector<Writer> writers_;
  std::optional<uint32_t> last_accepted_;
  Version highest_ = Version::kNone;
};

class GuardedWork {
 public:
  // What the process must pass on to its elector.
  enum class News : uint8_t { kNone, kProgress, kStopped };

  GuardedWork(Stage& stage, Observer& observer, GuardedResource& resource,
              const NodeClock& clock, int process);

  void Start(Version token, TermLimits limits, bool restarted);
  void Extend(TermLimits limits) {
    if (Lapsed()) [[unlikely]] {
      NoteMissingNotice();
    }
    limits_ = limits;
  }
  // `by_elector` is false when the process stops the work on its way out.
  void Stop(bool by_elector);
  // It is gone at once.
  void Kill();
  // It makes no more progress, but does not end until told to.
  void Hang();
  void Freeze();
  void Thaw();
  // Call when the run ends.
  void Finish();

  sim::Time next_timer() const;
  News OnTimer();

  bool exists() const { return phase_ != Phase::kNone; }
  bool told_to_stop() const { return told_to_stop_; }
  bool hung() const { return phase_ == Phase::kHung; }

 private:
  enum class Phase : uint8_t {
    kNone,
    kStartingUp,
    kRunning,
    kWindingDown,
    kHung,
    kEnding
  };

  bool Lapsed() const {
    return clock_.Monotonic(stage_.now()) > limits_.valid_until;
  }
  // When work that asks its Term finds that it may take no further step.
  sim::Time CutOff() const;
  // When the step that is under way ends.
  sim::Time EndOfStep() const;
  void NoteCutShort();
  void BeginActing();
  void StopActing(Phase next, sim::Time due);
  void NoteMissingNotice();

  Stage& stage_;
  Observer& observer_;
  GuardedResource& resource_;
  const NodeClock& clock_;
  const int process_;
  const Candidate& candidate_;
  const Work& spec_;
  sim::Stream draws_;

  Phase phase_ = Phase::kNone;
  bool told_to_stop_ = false;
  TermLimits limits_;
  Version token_ = Version::kNone;
  uint32_t writer_ = 0;
  std::optional<size_t> grant_;
  sim::Time phase_ends_ = sim::kEndOfTime;
  sim::Time next_write_ = sim::kEndOfTime;
  sim::Time next_progress_ = sim::kEndOfTime;
  std::optional<sim::Time> frozen_since_;
  sim::Time thawed_at_;
  // The start of some step; once it is told to stop, the end of the last.
  sim::Time step_boundary_;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_WORLD_GUARDED_WORK_H_
