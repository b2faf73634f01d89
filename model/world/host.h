#ifndef TENURE_MODEL_WORLD_HOST_H_
#define TENURE_MODEL_WORLD_HOST_H_

#include "model/world/network.h"
#include "model/world/run_context.h"

namespace tenure::model {

// How one candidate runs: as a model, or as a real program. Its Process decides
// when it starts, stops and freezes. The host sends its requests, emits the
// events of its elector and its work, and calls Process::Exit when it is done.
class Host {
 public:
  virtual ~Host() = default;

  virtual void Start() = 0;
  // As TERM does.
  virtual void AskToStop() = 0;
  // Nothing of it may be left. It also follows Process::Exit.
  virtual void Kill() = 0;
  virtual void Freeze() = 0;
  virtual void Thaw() = 0;
  // Called after Thaw, once the messages that waited are on their way.
  virtual void CatchUp() {}
  virtual void Deliver(const Message& message) = 0;
  // Whether its guarded work is running.
  virtual bool acts() const = 0;

  // For a host that has timers in the queue.
  virtual void OnElectorTimer() {}
  virtual void OnWorkTimer() {}
  virtual void OnClockChanged() {}

  // For a host that can reach inside its process. They return whether there
  // was anything to do.
  virtual bool KillWork() { return false; }
  virtual bool HangWork() { return false; }
  virtual bool Resign() { return false; }
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_WORLD_HOST_H_
