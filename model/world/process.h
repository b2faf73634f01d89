#ifndef TENURE_MODEL_WORLD_PROCESS_H_
#define TENURE_MODEL_WORLD_PROCESS_H_

#include <cstdint>
#include <functional>
#include <memory>

#include "model/world/host.h"
#include "model/world/network.h"
#include "model/world/node_clock.h"
#include "model/world/run_context.h"

namespace tenure::model {

class Process;
using HostFactory = std::function<std::unique_ptr<Host>(Process&)>;

// One candidate's node: its clocks, and the supervisor that starts its host.
class Process {
 public:
  Process(RunContext& context, Network& network, int index,
          const HostFactory& make_host);

  void OnStartDue(uint32_t ticket);
  // For the host, when its program ends by itself.
  void Exit() { End(/*crashed=*/false); }

  // For faults. With `comes_back`, it starts again once nothing keeps it down.
  // The first two return whether it was up.
  bool Crash(bool comes_back);
  bool AskToStop(bool comes_back);
  void SetConditions(const Conditions& conditions);

  bool up() const { return state_ != State::kDown; }
  bool stopping() const { return state_ == State::kStopping; }
  bool frozen() const { return frozen_; }
  // It is up, or is yet to start or restart.
  bool WillRun() const {
    return up() || life_ == 0 || owed_start_ || candidate_.restart;
  }
  // From 1.
  uint32_t life() const { return life_; }
  Identity identity() const {
    return candidate_.identity != Identity::kNone
               ? candidate_.identity
               : FreshIdentity(index_, life_);
  }

  int index() const { return index_; }
  const Candidate& candidate() const { return candidate_; }
  const NodeClock& clock() const { return clock_; }
  Host& host() const { return *host_; }
  RunContext& context() const { return context_; }
  Network& network() const { return network_; }
  sim::Stream& draws() { return draws_; }
  void Emit(EventKind kind, int value = 0) const {
    context_.Emit({kind, index_, value});
  }

 private:
  // kCreated: it was frozen as it started, so its host has yet to run.
  enum class State : uint8_t { kDown, kCreated, kRunning, kStopping };

  void ScheduleStart(sim::Time at);
  void StartHost();
  void OweStartIf(bool comes_back);
  void End(bool crashed);
  Duration NextRestartDelay();
  void Freeze();
  void Thaw();

  RunContext& context_;
  Network& network_;
  const int index_;
  const Candidate& candidate_;
  NodeClock clock_;
  sim::Stream draws_;
  std::unique_ptr<Host> host_;

  State state_ = State::kDown;
  bool frozen_ = false;
  // It was asked to stop while it was frozen.
  bool stop_pending_ = false;
  bool owed_start_ = false;
  uint32_t life_ = 0;
  // Only the latest scheduled start counts.
  uint32_t start_ticket_ = 0;
  sim::Time started_at_;
  int backoffs_ = 0;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_WORLD_PROCESS_H_
