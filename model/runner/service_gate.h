#ifndef TENURE_MODEL_RUNNER_SERVICE_GATE_H_
#define TENURE_MODEL_RUNNER_SERVICE_GATE_H_

#include <set>

#include "model/world/world.h"

namespace tenure::model {

// Holds the candidates back until each service that has no `start` of its own
// has been ready.
class ServiceGate final : public Listener {
 public:
  explicit ServiceGate(World& world) : world_(world) {
    for (const auto& process : world.processes) {
      const Candidate& spec = process->candidate();
      if (spec.is_service && spec.start == sim::Range{}) {
        awaited_.insert(process->index());
      }
    }
    if (awaited_.empty()) return;
    for (const auto& process : world.processes) {
      if (!process->candidate().is_service) process->HoldStart();
    }
    world.context.events.Subscribe(*this, {EventKind::kReady});
  }

  void On(const Event& ready) override {
    if (awaited_.erase(ready.candidate) == 0 || !awaited_.empty()) return;
    for (const auto& process : world_.processes) process->ReleaseStart();
  }

 private:
  World& world_;
  std::set<int> awaited_;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_RUNNER_SERVICE_GATE_H_
