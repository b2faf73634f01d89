#include "lib/elector/announcer.h"

#include <algorithm>
#include <utility>

#include "lib/os/duration_text.h"
#include "lib/os/posix.h"

namespace tenure::internal {
namespace {

// A predecessor's request can land late, and a person can edit a pod, so the
// leader looks again after this many retry periods. So does a refused
// candidate.
constexpr int kRecheckPeriods = 15;
// A conflict needs only a fresh look, after this part of a period.
constexpr int kConflictDivisor = 16;

}  // namespace

Announcer::Announcer(std::unique_ptr<kube::ApiClient> client,
                     std::optional<kube::LeaderLabel> label,
                     Duration retry_period,
                     std::function<void(const std::string&)> log)
    : client_(std::move(client)),
      label_(std::move(label)),
      retry_period_(retry_period),
      log_(std::move(log)),
      thread_([this] { Run(); }) {}

void Announcer::Follow(Gate gate) {
  const std::lock_guard lock(mutex_);
  gate_ = std::move(gate);
  has_news_ = true;
  changed_.notify_all();
}

void Announcer::OnGateChanged() {
  const std::lock_guard lock(mutex_);
  has_news_ = true;
  changed_.notify_all();
}

void Announcer::Record(kube::LeaderEvent event) {
  const std::lock_guard lock(mutex_);
  new_event_ = std::move(event);
  changed_.notify_all();
}

void Announcer::Finish() {
  if (!thread_.joinable()) return;
  {
    std::unique_lock lock(mutex_);
    finishing_ = true;
    changed_.notify_all();
    changed_.wait_for(lock, retry_period_, [this] { return finished_; });
  }
  client_->Abort();
  thread_.join();
}

absl::Status Announcer::label_health() const {
  const std::lock_guard lock(mutex_);
  // Copies share a count that ThreadSanitizer cannot see in a system's Abseil.
  return {label_health_.code(), label_health_.message()};
}

void Announcer::Run() {
  os::BlockAllSignals();
  kube::LeaderEvent event;
  MonoTime label_at = kNever;
  MonoTime event_at = kNever;
  std::unique_lock lock(mutex_);
  while (true) {
    const MonoTime now = os::MonoNow();
    if (std::exchange(has_news_, false)) label_at = now;
    if (new_event_) {
      event = *std::exchange(new_event_, std::nullopt);
      event_at = now;
    }
    if (const MonoTime due = std::min(label_at, event_at); now < due) {
      // Only the repeat after a conflict is worth waiting for.
      if (finishing_ && due - now > retry_period_ / kConflictDivisor) break;
      changed_.wait_for(lock, std::min(due - now, os::kMaxDuration));
      continue;
    }
    const std::optional<Gate> gate = gate_;
    lock.unlock();
    if (now >= label_at) label_at = UpdateLabel(gate);
    if (now >= event_at) event_at = SendEvent(event);
    lock.lock();
  }
  finished_ = true;
  changed_.notify_all();
}

MonoTime Announcer::UpdateLabel(const std::optional<Gate>& gate) {
  if (!label_) return kNever;
  const bool leads = gate && !gate->ended();
  if (leads && !gate->open()) return os::MonoNow() + retry_period_;
  const absl::Status status =
      leads ? label_->Take(*client_, [&gate] { return gate->open(); })
            : label_->Drop(*client_);
  const MonoTime now = os::MonoNow();
  if (absl::IsAborted(status)) return now + retry_period_ / kConflictDivisor;
  LogOnce(status, label_problems_);
  if (absl::IsUnavailable(status)) return now + retry_period_;
  const std::lock_guard lock(mutex_);
  label_health_ = status;
  return leads || !status.ok() ? now + kRecheckPeriods * retry_period_ : kNever;
}

MonoTime Announcer::SendEvent(const kube::LeaderEvent& event) {
  const absl::Status status = kube::RecordEvent(*client_, event);
  LogOnce(status, event_problems_);
  return absl::IsUnavailable(status) ? os::MonoNow() + retry_period_ : kNever;
}

void Announcer::LogOnce(const absl::Status& problem,
                        std::set<absl::StatusCode>& logged) {
  if (problem.ok()) {
    logged.clear();
  } else if (logged.insert(problem.code()).second) {
    log_(std::string(problem.message()));
  }
}

}  // namespace tenure::internal
