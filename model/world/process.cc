#include "model/world/process.h"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <utility>

namespace tenure::model {
namespace {

// As the kubelet does.
constexpr Duration kBackoffResetsAfter = std::chrono::minutes(10);

bool Ends(const Fault& fault) { return fault.length || fault.until; }

}  // namespace

Process::Process(Stage& stage, FaultEngine& faults, Observer& observer,
                 Network& network, GuardedResource& resource, int index)
    : stage_(stage),
      faults_(faults),
      observer_(observer),
      network_(network),
      index_(index),
      spec_(stage.scenario.candidates[index]),
      elector_timer_(stage.queue.AddTimer(
          stage.ties[index], MakeEvent(EventKind::kElectorTimer, index))),
      process_timer_(stage.queue.AddTimer(
          stage.ties[index], MakeEvent(EventKind::kProcessTimer, index))),
      clock_(stage.scenario.date),
      work_(stage, observer, resource, clock_, index),
      draws_(&stage.chooser, spec_.name, "process") {
  ScheduleStart(sim::Time(draws_.Within(spec_.start)));
}

void Process::ScheduleStart(sim::Time at) {
  stage_.queue.Push(
      at, kStarts,
      MakeEvent(EventKind::kProcessStart, index_, ++start_ticket_));
}

void Process::OnStartDue(uint32_t ticket) {
  if (up_ || ticket != start_ticket_) return;
  owed_start_ = kept_down_ > 0;
  if (owed_start_) return;
  if (++life_ > 1) {
    ++stage_.history.restarts;
    ++stage_.coverage[WorldProbe::kRestarted];
  }
  up_ = true;
  stopping_ = stop_pending_ = false;
  started_at_ = stage_.now();
  holder_.identity = spec_.identity != Identity::kNone
                         ? spec_.identity
                         : FreshIdentity(index_, life_);
  stage_.Record({TraceKind::kStarted, index_, static_cast<int>(life_)});
  network_.OnProcessStarted(index_);
  observer_.SetLive(index_, true);
  StartElector();
}

void Process::StartElector() {
  holder_.incarnation = static_cast<Incarnation>(draws_.Bits() | 1);
  network_.BeginSession(index_, holder_);
  elector_ = spec_.factory(
      {this, holder_.identity, holder_.incarnation, draws_.Bits()});
  elector_->Start(ReadClocks());
}

void Process::EndElector() {
  if (elector_ == nullptr) return;
  elector_.reset();
  finished_ = false;
  WakeAt(kNever);
  network_.EndSession(index_);
}

void Process::StartWork(Version token, TermLimits limits) {
  work_.Start(token, limits, life_ > 1);
  SetTimers();
}

void Process::StopWork(StopReason reason) {
  stage_.Record({TraceKind::kStopNotice, index_, static_cast<int>(reason)});
  if (IsLoss(reason)) observer_.OnLoss(index_);
  work_.Stop(true);
  SetTimers();
}

void Process::Reach(Probe probe) {
  ++stage_.coverage[probe];
  if (stage_.trace) {
    stage_.Record({TraceKind::kProbe, index_, static_cast<int>(probe)});
  }
}

// The elector is still on the stack, so the rest waits for the process timer.
void Process::Finish() {
  finished_ = true;
  stage_.Record({TraceKind::kElectorEnded, index_});
  network_.EndSession(index_);
  WakeAt(kNever);
  SetTimers();
}

void Process::SetTimers() {
  stage_.queue.SetTimer(elector_timer_, frozen_ || !electing()
                                            ? sim::kEndOfTime
                                            : clock_.When(wake_at_));
  stage_.queue.SetTimer(process_timer_, frozen_     ? sim::kEndOfTime
                                        : finished_ ? stage_.now()
                                                    : work_.next_timer());
}

void Process::OnProcessTimer() {
  const GuardedWork::News news = work_.OnTimer();
  if (electing()) {
    if (news == GuardedWork::News::kStopped) {
      elector_->OnWorkStopped(ReadClocks());
    }
    if (news == GuardedWork::News::kProgress) {
      elector_->OnWorkProgress(ReadClocks());
    }
  }
  if (!electing()) Conclude();
  SetTimers();
}

// What the program does once its elector has returned.
void Process::Conclude() {
  if (!up_) return;
  EndElector();
  if (stopping_) work_.Stop(false);
  // With no stop callback, the program does not know that it lost.
  if (work_.exists() && !work_.told_to_stop()) return;
  if (stopping_ || spec_.on_loss == OnLoss::kExit) {
    if (!work_.exists()) End(TraceKind::kExited);
  } else if (spec_.on_loss == OnLoss::kRejoin) {
    StartElector();
  }
}

void Process::BeginStopping() {
  if (std::exchange(stopping_, true)) return;
  stage_.Record({TraceKind::kAskedToStop, index_});
  observer_.OnInterrupted(index_);
  observer_.SetLive(index_, false);
  if (electing()) {
    elector_->Shutdown(ReadClocks());
  } else {
    Conclude();
  }
  SetTimers();
}

void Process::End(TraceKind how) {
  up_ = false;
  stage_.Record({how, index_});
  work_.Kill();
  EndElector();
  observer_.OnProcessEnded(index_);
  if (frozen_) {
    frozen_ = false;
    observer_.SetFrozen(index_, false);
    network_.SetFrozen(index_, false);
  }
  SetTimers();
  faults_.Announce(Happening::kExited, index_);
  if (owed_start_) return ScheduleStart(stage_.now());
  if (!spec_.restart) return;
  if (stage_.now() - started_at_ >= kBackoffResetsAfter) backoffs_ = 0;
  Duration delay = draws_.Within(spec_.restart->after);
  for (int i = 0; i < backoffs_ && delay < spec_.restart->max_backoff; ++i) {
    delay = std::min(2 * delay, spec_.restart->max_backoff);
  }
  backoffs_ = std::min(backoffs_ + 1, 64);
  ScheduleStart(stage_.now() + delay);
}

void Process::Freeze() {
  if (std::exchange(frozen_, true)) return;
  stage_.Record({TraceKind::kFrozen, index_});
  work_.Freeze();
  observer_.OnInterrupted(index_);
  observer_.SetFrozen(index_, true);
  network_.SetFrozen(index_, true);
  SetTimers();
}

void Process::Thaw() {
  if (!std::exchange(frozen_, false)) return;
  stage_.Record({TraceKind::kThawed, index_});
  work_.Thaw();
  observer_.SetFrozen(index_, false);
  network_.SetFrozen(index_, false);
  // An overdue timer races the replies that were waiting in the socket.
  if (electing() && clock_.When(wake_at_) <= stage_.now() && draws_.OneIn(2)) {
    OnElectorTimer();
  }
  if (stop_pending_) BeginStopping();
  SetTimers();
}

bool Process::KillWork(bool silent) {
  if (!work_.exists() || frozen_ || (silent && work_.hung())) return false;
  observer_.OnInterrupted(index_);
  if (silent) {
    Duration& noticed_after = stage_.history.hang_noticed_after;
    noticed_after = std::max(
        noticed_after, spec_.settings.progress_timeout.value_or(Duration(0)));
    work_.Hang();
  } else {
    work_.Kill();
    if (electing()) {
      elector_->OnWorkStopped(ReadClocks());
    } else {
      Conclude();
    }
  }
  SetTimers();
  return true;
}

// An elector that ignores the request has no excuse for what follows.
bool Process::Resign() {
  if (!electing() || frozen_) return false;
  const bool was_stopping = work_.told_to_stop();
  elector_->Resign(ReadClocks());
  const bool stopping = work_.exists() && work_.told_to_stop();
  if (stopping && !was_stopping) observer_.OnInterrupted(index_);
  return stopping;
}

bool Process::Strike(const Fault& fault) {
  const bool was_up = up_;
  switch (fault.kind) {
    case FaultKind::kCrash:
    case FaultKind::kStop:
      if (Ends(fault)) {
        ++kept_down_;
        owed_start_ |= up_;
      }
      if (!up_) break;
      if (fault.kind == FaultKind::kCrash) {
        End(TraceKind::kCrashed);
      } else if (frozen_) {
        stop_pending_ = true;
      } else {
        BeginStopping();
      }
      break;
    case FaultKind::kPause:
      ++pauses_;
      if (up_) Freeze();
      break;
    case FaultKind::kKillWork:
      return KillWork(fault.silent);
    case FaultKind::kResign:
      return Resign();
    default:
      clock_.Step(fault.step);
      if (fault.rate_ppm != kTrueRatePpm) {
        clock_.SetRate(stage_.now(), fault.rate_ppm);
      }
      stage_.history.fastest_clock_ppm =
          std::max(stage_.history.fastest_clock_ppm, fault.rate_ppm);
      stage_.history.slowest_clock_ppm =
          std::min(stage_.history.slowest_clock_ppm, fault.rate_ppm);
      SetTimers();
      return WillRun();
  }
  return was_up;
}

void Process::Lift(const Fault& fault) {
  switch (fault.kind) {
    case FaultKind::kCrash:
    case FaultKind::kStop:
      if (Ends(fault) && --kept_down_ == 0 && owed_start_) {
        ScheduleStart(stage_.now());
      }
      break;
    case FaultKind::kPause:
      if (--pauses_ == 0) Thaw();
      break;
    default:
      // A repeating step with no end adds up.
      if (Ends(fault)) clock_.Step(-fault.step);
      if (fault.rate_ppm != kTrueRatePpm) {
        clock_.SetRate(stage_.now(), kTrueRatePpm);
      }
      SetTimers();
  }
}

}  // namespace tenure::model
