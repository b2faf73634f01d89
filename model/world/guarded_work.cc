#include "model/world/guarded_work.h"

#include <algorithm>
#include <utility>

#include "lib/os/check.h"

namespace tenure::model {
namespace {

// So that one late report does not end the term.
constexpr int kReportsPerProgressTimeout = 3;

}  // namespace

uint32_t GuardedResource::AddWriter(int process, Version token) {
  fences_.resize(context_.scenario.resource_names.size());
  writers_.push_back({process, token, context_.now()});
  return writers_.size() - 1;
}

void GuardedResource::OnWrite(uint32_t writer) {
  const auto& [process, token, term_start] = writers_[writer];
  auto& [last_accepted, highest] =
      fences_[context_.scenario.candidates[process].resource];
  if (token != Version::kNone && token < highest) {
    ++context_.coverage[WorldProbe::kWriteFenced];
    return context_.Emit({EventKind::kWriteFenced, process});
  }
  highest = std::max(highest, token);
  if (std::exchange(last_accepted, writer) == writer) return;
  context_.Emit({.kind = EventKind::kWriteAccepted,
                 .candidate = process,
                 .detail = term_start});
}

void GuardedWork::Start(TermLimits limits) {
  process_.context().Emit({.kind = EventKind::kTermGranted,
                           .candidate = process_.index(),
                           .value = id_,
                           .lease = {.version = token_}});
  Extend(limits);
  ScheduleProgress();
  const std::optional<Restart>& restart = process_.candidate().restart;
  const bool recovers = process_.life() > 1 && restart && restart->start_time;
  phase_ends_ =
      now() + draws_.Within(recovers ? *restart->start_time : spec_.start_time);
  if (phase_ends_ == now()) BeginActing();
}

void GuardedWork::ReportDeadline() const {
  process_.context().Emit(
      {.kind = EventKind::kDeadlineSet,
       .candidate = process_.index(),
       .detail = process_.clock().When(limits_.valid_until)});
}

void GuardedWork::ScheduleProgress() {
  if (const auto& timeout = process_.candidate().settings.progress_timeout) {
    next_progress_ = now() + *timeout / kReportsPerProgressTimeout;
  }
}

void GuardedWork::BeginActing() {
  TENURE_CHECK(phase_ == Phase::kStartingUp && !frozen_since_);
  phase_ = Phase::kRunning;
  phase_ends_ = sim::kEndOfTime;
  step_boundary_ = now();
  if (spec_.write_every > Duration(0)) {
    writer_ = resource_.AddWriter(process_.index(), token_);
    next_write_ = now();
  }
  process_.Emit(EventKind::kWorkStarted, id_);
}

void GuardedWork::StopActing(Phase next, sim::Time due) {
  const bool was_in_term = in_term();
  phase_ = next;
  phase_ends_ = due;
  next_write_ = next_progress_ = reaches_gate_ = sim::kEndOfTime;
  at_gate_.reset();
  if (was_in_term) process_.Emit(EventKind::kWorkEnded, id_);
}

sim::Time GuardedWork::EndOfStep() const {
  if (spec_.step_time == Duration(0)) return now();
  if (phase_ != Phase::kRunning) return std::max(now(), step_boundary_);
  const Duration done = (now() - step_boundary_) % spec_.step_time;
  return done == Duration(0) ? now() : now() + spec_.step_time - done;
}

sim::Time GuardedWork::CutOff() const {
  if (!spec_.checks_term) return sim::kEndOfTime;
  return std::max(process_.clock().When(limits_.stop_by), EndOfStep());
}

void GuardedWork::Stop() {
  if (std::exchange(told_to_stop_, true)) return;
  process_.Emit(EventKind::kWorkDraining, id_);
  if (at_gate_) return StopActing(Phase::kEnding, now());
  reaches_gate_ = sim::kEndOfTime;
  step_boundary_ = phase_ == Phase::kRunning ? EndOfStep() : now();
  const sim::Time done = step_boundary_ + draws_.Within(spec_.stop_time);
  if (phase_ == Phase::kRunning && done > now()) {
    phase_ = Phase::kWindingDown;
    phase_ends_ = done;
  } else {
    StopActing(Phase::kEnding, hung() ? done : now());
  }
}

void GuardedWork::CloseGate() {
  TENURE_CHECK(!told_to_stop_);
  gate_closed_ = true;
  if (phase_ != Phase::kRunning || at_gate_) return;
  reaches_gate_ = EndOfStep();
  if (reaches_gate_ == now()) WaitAtGate();
}

void GuardedWork::WaitAtGate() {
  if (acts()) process_.Emit(EventKind::kWorkPaused, id_);
  at_gate_ = now();
  reaches_gate_ = sim::kEndOfTime;
}

void GuardedWork::OpenGate(TermLimits limits) {
  Extend(limits);
  gate_closed_ = false;
  reaches_gate_ = sim::kEndOfTime;
  if (!at_gate_) return;
  const Duration waited = now() - *std::exchange(at_gate_, std::nullopt);
  for (sim::Time* timer : {&next_write_, &next_progress_}) {
    if (*timer != sim::kEndOfTime) *timer = std::max(*timer + waited, now());
  }
  step_boundary_ = now();
  if (phase_ == Phase::kStartingUp) return BeginActing();
  process_.Emit(EventKind::kWorkResumed, id_);
}

void GuardedWork::Kill() {
  StopActing(Phase::kEnding, sim::kEndOfTime);
  process_.Emit(EventKind::kWorkExited, id_);
}

void GuardedWork::Hang() {
  process_.Emit(EventKind::kWorkHung, id_);
  if (told_to_stop_) return StopActing(Phase::kEnding, phase_ends_);
  StopActing(Phase::kHung, sim::kEndOfTime);
}

void GuardedWork::Freeze() {
  frozen_since_ = now();
  if (in_term() && !at_gate_) process_.Emit(EventKind::kWorkPaused, id_);
}

void GuardedWork::Thaw() {
  TENURE_CHECK(frozen_since_.has_value());
  const Duration frozen = now() - *std::exchange(frozen_since_, std::nullopt);
  if (phase_ends_ != sim::kEndOfTime) phase_ends_ += frozen;
  if (reaches_gate_ != sim::kEndOfTime) reaches_gate_ += frozen;
  step_boundary_ += frozen;
  if (at_gate_) return;
  if (now() < CutOff()) {
    if (in_term()) process_.Emit(EventKind::kWorkResumed, id_);
    return;
  }
  ++process_.context().coverage[WorldProbe::kThawedPastTerm];
  if (process_.candidate().settings.on_loss == OnLoss::kPause &&
      !told_to_stop_) {
    // The gate goes by the clock, so it is shut before the elector says so.
    gate_closed_ = true;
    reaches_gate_ = sim::kEndOfTime;
    if (in_term()) at_gate_ = now();
    return;
  }
  if (in_term()) process_.Emit(EventKind::kWorkCutShort, id_);
  StopActing(Phase::kEnding, now());
}

sim::Time GuardedWork::next_timer() const {
  if (at_gate_) return sim::kEndOfTime;
  const sim::Time next =
      std::min({phase_ends_, next_write_, next_progress_, reaches_gate_});
  return winding_down() ? std::min(next, CutOff()) : next;
}

GuardedWork::News GuardedWork::OnTimer() {
  RunContext& context = process_.context();
  const bool has_started_up =
      phase_ == Phase::kStartingUp && now() >= phase_ends_;
  if (now() >= reaches_gate_ || (gate_closed_ && has_started_up && !at_gate_)) {
    WaitAtGate();
  }
  if (at_gate_) return News::kNone;
  if (winding_down() && now() < phase_ends_ && now() >= CutOff()) {
    ++context.coverage[WorldProbe::kWindDownCutShort];
    process_.Emit(EventKind::kWorkCutShort, id_);
    phase_ends_ = now();
  }
  if (now() >= phase_ends_) {
    if (phase_ != Phase::kStartingUp) {
      Kill();
      return News::kStopped;
    }
    BeginActing();
  }
  if (now() >= next_write_) {
    next_write_ = now() + spec_.write_every;
    context.queue.Push(
        now() + draws_.Within(spec_.write_latency),
        context.ties[process_.index()],
        MakeTask(TaskKind::kResourceWrite, process_.index(), writer_));
  }
  if (now() < next_progress_) return News::kNone;
  ScheduleProgress();
  return News::kProgress;
}

}  // namespace tenure::model
