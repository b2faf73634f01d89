#include "model/world/guarded_work.h"

#include <algorithm>
#include <cstdint>

namespace tenure::model {

uint32_t GuardedResource::AddWriter(int process, Version token) {
  writers_.push_back({process, token, stage_.now()});
  return writers_.size() - 1;
}

void GuardedResource::OnWrite(uint32_t writer) {
  const auto& [process, token, term_start] = writers_[writer];
  if (token != Version::kNone && token < highest_) {
    ++stage_.coverage[WorldProbe::kWriteFenced];
    stage_.Record({TraceKind::kWriteFenced, process});
    return;
  }
  highest_ = std::max(highest_, token);
  if (last_accepted_ == writer) return;
  last_accepted_ = writer;
  stage_.history.resource_writes.push_back({process, stage_.now(), term_start});
}

GuardedWork::GuardedWork(Stage& stage, Observer& observer,
                         GuardedResource& resource, const NodeClock& clock,
                         int process)
    : stage_(stage),
      observer_(observer),
      resource_(resource),
      clock_(clock),
      process_(process),
      candidate_(stage.scenario.candidates[process]),
      spec_(candidate_.work),
      draws_(&stage.chooser, candidate_.name, "work") {}

void GuardedWork::Start(Version token, TermLimits limits, bool restarted) {
  if (exists() && !told_to_stop_) {
    stage_.history.grants[*grant_].notice_overdue = true;
  }
  Kill();
  grant_ = stage_.history.grants.size();
  stage_.history.grants.push_back({process_, stage_.now(), token});
  stage_.Record({.kind = TraceKind::kTermGranted,
                 .candidate = process_,
                 .lease = {.version = token}});
  token_ = token;
  limits_ = limits;
  told_to_stop_ = false;
  if (candidate_.settings.progress_timeout) {
    next_progress_ = stage_.now() + *candidate_.settings.progress_timeout / 3;
  }
  const bool recovers =
      restarted && candidate_.restart && candidate_.restart->start_time;
  phase_ = Phase::kStartingUp;
  phase_ends_ =
      stage_.now() + draws_.Within(recovers ? *candidate_.restart->start_time
                                            : spec_.start_time);
  if (phase_ends_ == stage_.now()) BeginActing();
}

void GuardedWork::BeginActing() {
  phase_ = Phase::kRunning;
  phase_ends_ = sim::kEndOfTime;
  step_boundary_ = stage_.now();
  if (spec_.write_every > Duration(0)) {
    writer_ = resource_.AddWriter(process_, token_);
    next_write_ = stage_.now();
  }
  observer_.OnTermStarted(process_);
}

void GuardedWork::StopActing(Phase next, sim::Time due) {
  phase_ = next;
  phase_ends_ = due;
  next_write_ = next_progress_ = sim::kEndOfTime;
  observer_.OnTermEnded(process_);
}

sim::Time GuardedWork::EndOfStep() const {
  const sim::Time now = stage_.now();
  if (spec_.step_time == Duration(0)) return now;
  if (phase_ != Phase::kRunning) return std::max(now, step_boundary_);
  const Duration done = (now - step_boundary_) % spec_.step_time;
  return done == Duration(0) ? now : now + spec_.step_time - done;
}

sim::Time GuardedWork::CutOff() const {
  if (!spec_.checks_term) return sim::kEndOfTime;
  return std::max(clock_.When(limits_.stop_by), EndOfStep());
}

void GuardedWork::NoteCutShort() {
  ++stage_.history.work_cut_short;
  stage_.Record({TraceKind::kWorkCutShort, process_});
}

// A frozen process cannot be told anything, so it has until it thaws.
void GuardedWork::NoteMissingNotice() {
  if (exists() && !told_to_stop_ && !frozen_since_ &&
      stage_.now() > thawed_at_ &&
      stage_.now() > clock_.When(limits_.valid_until)) {
    stage_.history.grants[*grant_].notice_overdue = true;
  }
}

void GuardedWork::Stop(bool by_elector) {
  if (by_elector && grant_) ++stage_.history.grants[*grant_].stop_notices;
  NoteMissingNotice();
  if (!exists() || told_to_stop_) return;
  told_to_stop_ = true;
  step_boundary_ = phase_ == Phase::kRunning ? EndOfStep() : stage_.now();
  const sim::Time done = step_boundary_ + draws_.Within(spec_.stop_time);
  if (phase_ == Phase::kRunning && done > stage_.now()) {
    phase_ = Phase::kWindingDown;
    phase_ends_ = done;
  } else {
    StopActing(Phase::kEnding, phase_ == Phase::kHung ? done : stage_.now());
  }
}

void GuardedWork::Kill() {
  NoteMissingNotice();
  frozen_since_.reset();
  StopActing(Phase::kNone, sim::kEndOfTime);
}

void GuardedWork::Hang() {
  StopActing(told_to_stop_ ? Phase::kEnding : Phase::kHung,
             told_to_stop_ ? phase_ends_ : sim::kEndOfTime);
}

void GuardedWork::Freeze() {
  NoteMissingNotice();
  frozen_since_ = stage_.now();
  observer_.SetActing(process_, false);
}

void GuardedWork::Thaw() {
  const Duration frozen = stage_.now() - frozen_since_.value_or(stage_.now());
  if (phase_ends_ != sim::kEndOfTime) phase_ends_ += frozen;
  step_boundary_ += frozen;
  frozen_since_.reset();
  thawed_at_ = stage_.now();
  if (!exists()) return;
  if (stage_.now() < CutOff()) {
    observer_.SetActing(process_, true);
    return;
  }
  ++stage_.coverage[WorldProbe::kThawedPastTerm];
  if (phase_ == Phase::kRunning || phase_ == Phase::kWindingDown)
    NoteCutShort();
  StopActing(Phase::kEnding, stage_.now());
}

void GuardedWork::Finish() { NoteMissingNotice(); }

sim::Time GuardedWork::next_timer() const {
  const sim::Time next = std::min({phase_ends_, next_write_, next_progress_});
  return phase_ == Phase::kWindingDown ? std::min(next, CutOff()) : next;
}

GuardedWork::News GuardedWork::OnTimer() {
  const sim::Time now = stage_.now();
  if (phase_ == Phase::kWindingDown && now < phase_ends_ && now >= CutOff()) {
    ++stage_.coverage[WorldProbe::kWindDownCutShort];
    NoteCutShort();
    phase_ends_ = now;
  }
  if (now >= phase_ends_) {
    if (phase_ != Phase::kStartingUp) {
      Kill();
      return News::kStopped;
    }
    BeginActing();
  }
  if (now >= next_write_) {
    next_write_ = now + spec_.write_every;
    stage_.queue.Push(now + draws_.Within(spec_.write_latency),
                      stage_.ties[process_],
                      MakeEvent(EventKind::kResourceWrite, process_, writer_));
  }
  if (now < next_progress_) return News::kNone;
  next_progress_ = now + *candidate_.settings.progress_timeout / 3;
  return News::kProgress;
}

}  // namespace tenure::model
