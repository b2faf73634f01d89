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

}  // namespace

Process::Process(RunContext& context, Network& network, int index,
                 const HostFactory& make_host)
    : context_(context),
      network_(network),
      index_(index),
      candidate_(context.scenario.candidates[index]),
      clock_(context.scenario.date),
      draws_(&context.chooser, candidate_.name, "process"),
      host_(make_host(*this)) {
  ScheduleStart(sim::Time(draws_.Within(candidate_.start)));
}

void Process::ScheduleStart(sim::Time at) {
  context_.queue.Push(
      at, kStarts, MakeTask(TaskKind::kProcessStart, index_, ++start_ticket_));
}

void Process::OnStartDue(uint32_t ticket) {
  if (up() || ticket != start_ticket_) return;
  owed_start_ = network_.conditions(index_).kept_down;
  if (owed_start_) return;
  if (++life_ > 1) ++context_.coverage[WorldProbe::kRestarted];
  state_ = State::kCreated;
  stop_pending_ = false;
  started_at_ = context_.now();
  Emit(EventKind::kStarted, static_cast<int>(life_));
  network_.OnProcessStarted(index_);
  if (network_.conditions(index_).frozen) return Freeze();
  StartHost();
}

void Process::StartHost() {
  TENURE_CHECK(state_ == State::kCreated && !frozen_);
  state_ = State::kRunning;
  host_->Start();
}

// A process that is already on its way out for good is not brought back.
void Process::OweStartIf(bool comes_back) {
  if (!stopping() && !stop_pending_) owed_start_ = comes_back;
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
  stop_pending_ = frozen_;
  if (frozen_ || stopping()) return true;
  state_ = State::kStopping;
  Emit(EventKind::kAskedToStop);
  host_->AskToStop();
  return true;
}

void Process::End(bool crashed) {
  TENURE_CHECK(up());
  state_ = State::kDown;
  host_->Kill();
  TENURE_CHECK(!host_->acts());
  network_.EndSession(index_);
  if (std::exchange(frozen_, false)) network_.SetFrozen(index_, false);
  Emit(EventKind::kExited, crashed);
  if (owed_start_) {
    ScheduleStart(context_.now());
  } else if (candidate_.restart) {
    ScheduleStart(context_.now() + NextRestartDelay());
  }
}

Duration Process::NextRestartDelay() {
  const Restart& restart = *candidate_.restart;
  if (context_.now() - started_at_ >= kBackoffResetsAfter) backoffs_ = 0;
  Duration delay = draws_.Within(restart.after);
  for (int i = 0; i < backoffs_ && delay < restart.max_backoff; ++i) {
    delay = std::min(2 * delay, restart.max_backoff);
  }
  backoffs_ = std::min(backoffs_ + 1, kMaxDoublings);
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
  if (up() && conditions.frozen && !frozen_) Freeze();
  if (!conditions.frozen && frozen_) Thaw();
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
  Emit(EventKind::kThawed);
  host_->Thaw();
  network_.SetFrozen(index_, false);
  if (state_ == State::kCreated) StartHost();
  host_->CatchUp();
  if (stop_pending_) AskToStop(/*comes_back=*/false);
}

}  // namespace tenure::model
