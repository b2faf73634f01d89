#include "model/world/process.h"

#include <algorithm>
#include <utility>

#include "lib/os/check.h"

namespace tenure::model {
namespace {

// As the kubelet does.
constexpr Duration kBackoffResetsAfter = std::chrono::minutes(10);
// Enough to take a nanosecond past any max_backoff.
constexpr int kMaxDoublings = 64;
// The kubelet restarts a container as soon as it notices the first exit, and
// backs off from the second.
constexpr Duration kKubeletNoticesAfter = std::chrono::seconds(1);
constexpr Restart kKubeletBackoff = {
    sim::Range::Exactly(std::chrono::seconds(10)), std::chrono::minutes(5)};

}  // namespace

Process::Process(RunContext& context, Network& network, int index,
                 const HostFactory& make_host)
    : context_(context),
      network_(network),
      index_(index),
      candidate_(context.scenario.candidates[index]),
      clock_(context.scenario.date),
      draws_(&context.chooser, candidate_.name, "process"),
      host_(make_host(*this)),
      retired_(!candidate_.runs_from_start()) {
  if (!retired_) ScheduleStart(sim::Time(draws_.Within(candidate_.start)));
}

void Process::Join(Process& first) {
  first_ = &first;
  first.others_.push_back(this);
  network_.ShareRateLimiter(index_, first.index_);
}

bool Process::AnyElectionIsUp() const {
  return first_->up() || std::ranges::any_of(first_->others_, &Process::up);
}

void Process::StartNewPod(Duration delay) {
  TENURE_CHECK(vacant());
  retired_ = owed_start_ = false;
  backoffs_ = 0;
  pod_life_ = life_ + 1;
  ScheduleStart(context_.now() + delay);
}

void Process::ScheduleStart(sim::Time at) {
  context_.queue.Push(
      at, kStarts, MakeTask(TaskKind::kProcessStart, index_, ++start_ticket_));
}

void Process::OnStartDue(uint32_t ticket) {
  if (first_ != this || retired_ || ticket != start_ticket_ ||
      AnyElectionIsUp()) {
    return;
  }
  start_missed_ = start_held_;
  if (start_missed_) return;
  owed_start_ = network_.conditions(index_).kept_down;
  if (owed_start_ && candidate_.is_service) Emit(EventKind::kKeptDown);
  if (owed_start_) return;
  Begin();
  for (Process* other : others_) other->Begin();
}

void Process::ReleaseStart() {
  start_held_ = false;
  if (start_missed_) ScheduleStart(context_.now());
}

void Process::Begin() {
  if (++life_ > pod_life_) ++context_.coverage[WorldProbe::kRestarted];
  state_ = State::kCreated;
  stop_pending_ = false;
  started_at_ = context_.now();
  Emit(EventKind::kStarted, static_cast<int>(life_));
  network_.OnProcessStarted(index_);
  if (network_.conditions(index_).frozen || stalled_) return Freeze();
  StartHost();
}

void Process::StartHost() {
  TENURE_CHECK(state_ == State::kCreated && !frozen_);
  state_ = State::kRunning;
  host_->Start();
}

// A process that is already on its way out for good is not brought back.
void Process::OweStartIf(bool comes_back) {
  if (!stopping() && !stop_pending_) first_->owed_start_ = comes_back;
}

bool Process::Crash(bool comes_back) {
  if (!up()) return false;
  OweStartIf(comes_back);
  Emit(EventKind::kCrashed);
  End(/*crashed=*/true);
  return true;
}

bool Process::AskToStop(bool comes_back) {
  if (!up()) return false;
  OweStartIf(comes_back);
  if (candidate_.pod && !stopping() && !stop_pending_) {
    KillAfter(candidate_.pod->grace_period);
  }
  stop_pending_ = frozen_;
  if (frozen_ || stopping()) return true;
  state_ = State::kStopping;
  Emit(EventKind::kAskedToStop);
  host_->AskToStop();
  return true;
}

void Process::KillAfter(Duration grace) {
  context_.After(grace, [this, life = life_] {
    if (life != life_ || !up()) return;
    Emit(EventKind::kCrashed, true);
    End(/*crashed=*/true);
  });
}

void Process::End(bool crashed) {
  TENURE_CHECK(up());
  const bool ends_the_others = crashed || !stopping();
  state_ = State::kDown;
  host_->Kill();
  TENURE_CHECK(!host_->acts());
  network_.EndSession(index_);
  if (std::exchange(frozen_, false)) network_.SetFrozen(index_, false);
  Emit(EventKind::kExited, crashed);
  if (!AnyElectionIsUp()) return first_->ScheduleRestart();
  if (!ends_the_others) return;
  // That one ends the next, and the last sees to the restart.
  Process* next = first_->up()
                      ? first_
                      : *std::ranges::find_if(first_->others_, &Process::up);
  next->End(/*crashed=*/true);
}

void Process::ScheduleRestart() {
  if (retired_) return;
  if (owed_start_) return ScheduleStart(context_.now());
  if (!candidate_.restart && !candidate_.pod) return;
  const Duration delay = NextRestartDelay();
  ScheduleStart(context_.now() + delay);
  if (candidate_.pod && delay > kKubeletNoticesAfter) {
    context_.Emit({.kind = EventKind::kBackOff,
                   .candidate = index_,
                   .detail = context_.now() + delay});
  }
}

Duration Process::NextRestartDelay() {
  const Restart restart = candidate_.restart.value_or(kKubeletBackoff);
  if (context_.now() - started_at_ >= kBackoffResetsAfter) backoffs_ = 0;
  const int doublings = candidate_.restart ? backoffs_ : backoffs_ - 1;
  backoffs_ = std::min(backoffs_ + 1, kMaxDoublings);
  if (doublings < 0) return kKubeletNoticesAfter;
  Duration delay = draws_.Within(restart.after);
  for (int i = 0; i < doublings && delay < restart.max_backoff; ++i) {
    delay = std::min(2 * delay, restart.max_backoff);
  }
  return delay;
}

void Process::SetConditions(const Conditions& conditions) {
  const Conditions before = network_.conditions(index_);
  network_.SetConditions(index_, conditions);
  if (conditions.clock_rate_ppm != before.clock_rate_ppm ||
      conditions.clock_offset != before.clock_offset) {
    clock_.Adjust(context_.now(), conditions.clock_rate_ppm,
                  conditions.clock_offset);
    Emit(EventKind::kClockChanged, static_cast<int>(conditions.clock_rate_ppm));
    host_->OnClockChanged();
  }
  if (before.kept_down && !conditions.kept_down && owed_start_) {
    ScheduleStart(context_.now());
  }
  if (conditions.throttling != before.throttling) {
    return Throttle(/*stall=*/conditions.throttling.has_value());
  }
  UpdateFrozen();
}

// The elections of one process stall together, by the draws of the first.
void Process::Throttle(bool stall) {
  if (first_ != this) return UpdateFrozen();
  const uint32_t ticket = ++throttle_ticket_;
  if (const auto& throttling = network_.conditions(index_).throttling) {
    context_.After(stall ? draws_.Within(throttling->stall) : throttling->run,
                   [this, ticket, stall] {
                     if (ticket == throttle_ticket_) Throttle(!stall);
                   });
  }
  stalled_ = stall;
  UpdateFrozen();
  for (Process* other : others_) {
    other->stalled_ = stall;
    other->UpdateFrozen();
  }
}

void Process::UpdateFrozen() {
  const bool frozen = network_.conditions(index_).frozen || stalled_;
  if (up() && frozen && !frozen_) Freeze();
  if (!frozen && frozen_) Thaw();
}

void Process::Freeze() {
  frozen_ = true;
  Emit(EventKind::kFrozen);
  host_->Freeze();
  TENURE_CHECK(!host_->acts());
  network_.SetFrozen(index_, true);
}

void Process::Thaw() {
  frozen_ = false;
  ++thaws_;
  Emit(EventKind::kThawed);
  host_->Thaw();
  network_.SetFrozen(index_, false);
  if (state_ == State::kCreated) StartHost();
  host_->CatchUp();
  if (stop_pending_) AskToStop(/*comes_back=*/false);
}

}  // namespace tenure::model
