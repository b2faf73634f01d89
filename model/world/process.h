#ifndef TENURE_MODEL_WORLD_PROCESS_H_
#define TENURE_MODEL_WORLD_PROCESS_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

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

  // Makes it one more election of the process that `first` stands for. They
  // start together, and end together unless they were asked to stop.
  void Join(Process& first);

  void OnStartDue(uint32_t ticket);
  // For the host, when its program ends by itself.
  void Exit() { End(/*crashed=*/false); }

  // For faults. With `comes_back`, it starts again once nothing keeps it down.
  // The first two return whether it was up.
  bool Crash(bool comes_back);
  bool AskToStop(bool comes_back);
  void SetConditions(const Conditions& conditions);

  // It does not start from the first of these until the second.
  void HoldStart() { start_held_ = true; }
  void ReleaseStart();

  // For the kubelet. Once retired, it does not start until there is a new pod.
  void StartNewPod(Duration delay);
  void Retire() { retired_ = true; }
  // Kills it after `grace`, if it is still in the same life.
  void KillAfter(Duration grace);

  // It is room for a pod, and none runs there.
  bool vacant() const { return retired_ && !up(); }
  bool up() const { return state_ != State::kDown; }
  bool stopping() const { return state_ == State::kStopping; }
  bool frozen() const { return frozen_; }
  // It is up, or is yet to start or restart.
  bool WillRun() const {
    return up() || (!retired_ && (life_ == 0 || first_->owed_start_ ||
                                  candidate_.restart || candidate_.pod));
  }
  uint32_t thaws() const { return thaws_; }
  // From 1.
  uint32_t life() const { return life_; }
  Identity identity() const {
    return IdentityIn(candidate_.identity_is_pod_name ? pod_life_ : life_);
  }
  Identity pod_name() const { return IdentityIn(pod_life_); }

  int index() const { return index_; }
  int first_election() const { return first_->index_; }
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

  Identity IdentityIn(uint32_t life) const {
    return candidate_.identity != Identity::kNone ? candidate_.identity
                                                  : FreshIdentity(index_, life);
  }
  bool AnyElectionIsUp() const;
  void ScheduleStart(sim::Time at);
  void Begin();
  void StartHost();
  void OweStartIf(bool comes_back);
  void End(bool crashed);
  void ScheduleRestart();
  Duration NextRestartDelay();
  void Throttle(bool stall);
  void UpdateFrozen();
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
  bool start_held_ = false;
  // Its start fell due while it was held.
  bool start_missed_ = false;
  uint32_t life_ = 0;
  // Only the latest scheduled start counts.
  uint32_t start_ticket_ = 0;
  sim::Time started_at_;
  int backoffs_ = 0;

  uint32_t thaws_ = 0;
  bool retired_ = false;
  // The life with which its present pod began.
  uint32_t pod_life_ = 1;
  // Throttling has it stalled. Only the latest turn that was scheduled counts.
  bool stalled_ = false;
  uint32_t throttle_ticket_ = 0;
  // The election that starts the whole process, and in that one, the others.
  Process* first_ = this;
  std::vector<Process*> others_;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_WORLD_PROCESS_H_
