#include "tools/timeline/process_row.h"

#include <algorithm>
#include <string>

namespace tenure::timeline {

using model::Event;
using enum model::EventKind;

ProcessRow::ProcessRow(const model::Candidate& candidate)
    : candidate_(candidate) {
  if (candidate.pod && candidate.runs_from_start()) {
    pod_.Change({.style = "pod not ready", .text = "its pod is not ready"});
  }
}

void ProcessRow::Take(const Event& event) {
  if (event.kind == kStarted) {
    if (has_started_)
      restarts_.push_back({event.at, event.at, "restart", "restarts"});
    has_started_ = up_ = true;
    ready_ = elector_ended_ = false;
  } else if (event.kind == kExited || event.kind == kCrashed) {
    up_ = frozen_ = false;
    work_.clear();
    connection_.Change({.from = event.at});
  } else if (event.kind == kReady) {
    ready_ = true;
  } else if (event.kind == kFrozen || event.kind == kThawed) {
    frozen_ = event.kind == kFrozen;
  } else if (event.kind == kElectorEnded || event.kind == kSent) {
    elector_ended_ = event.kind == kElectorEnded;
  } else if (event.kind == kConnectionChanged) {
    connection_.Change(
        {.from = event.at,
         .style = event.value == 0 && up_ ? "bad connection" : "",
         .text = "its newest connection is dead or leads to a bad server, or "
                 "its token has expired"});
  } else if (event.kind == kPodChanged) {
    TakePod(event);
  } else {
    TakeWork(event);
  }
  states_.Change(State(event.at));
}

void ProcessRow::TakeWork(const Event& event) {
  if (event.kind == kTermGranted) {
    work_[event.value] = Phase::kStartingUp;
  } else if (event.kind == kWorkStarted || event.kind == kWorkResumed) {
    work_[event.value] = Phase::kActing;
  } else if (event.kind == kWorkPaused) {
    work_[event.value] = Phase::kPaused;
  } else if (event.kind == kWorkEnded || event.kind == kWorkExited) {
    work_.erase(event.value);
  } else if (event.kind == kWorkDraining) {
    const auto work = work_.find(event.value);
    if (work != work_.end() && work->second == Phase::kActing) {
      work->second = Phase::kWindingDown;
    }
  }
}

void ProcessRow::TakePod(const Event& event) {
  const auto show = [&](const std::string& style, const std::string& text) {
    pod_.Change({.from = event.at, .style = style, .text = text});
  };
  switch (static_cast<model::PodChange>(event.value)) {
    case model::PodChange::kCreated:
      pod_is_ending_ = false;
      return show("pod not ready", "its pod is not ready");
    case model::PodChange::kUnready:
      if (!pod_is_ending_) show("pod not ready", "its pod is not ready");
      return;
    case model::PodChange::kReady:
      if (!pod_is_ending_) show("pod ready", "its pod is ready");
      return;
    case model::PodChange::kEvicted:
      pod_is_ending_ = true;
      return show("pod ending", "its pod was evicted, and stays as Failed");
    case model::PodChange::kTerminating:
      pod_is_ending_ = true;
      return show("pod ending", "its pod is Terminating");
    case model::PodChange::kGone:
      has_started_ = false;
      return show("", "");
    case model::PodChange::kUnhealthy:
    case model::PodChange::kNodeNotReady:
      return;
  }
}

Mark ProcessRow::State(sim::Time at) const {
  const auto state = [at](const std::string& style, const std::string& text) {
    return Mark{.from = at, .style = style, .text = text, .label = style};
  };
  if (!up_) return has_started_ ? state("down", "is down") : state("", "");
  if (frozen_) return state("frozen", "is frozen");
  if (candidate_.is_service) {
    return ready_ ? state("serving", "is serving")
                  : state("starting up", "has started, but is not ready");
  }
  if (work_.empty()) {
    return elector_ended_
               ? state("idle", "runs, but no longer stands for election")
               : state("following", "is following");
  }
  Phase phase = Phase::kStartingUp;
  for (const auto& [number, of_work] : work_) phase = std::max(phase, of_work);
  switch (phase) {
    case Phase::kStartingUp:
      return state("starting up", "has won, but its work is still starting");
    case Phase::kPaused:
      return state("paused", "has paused its work");
    case Phase::kWindingDown:
      return state("winding down", "was told to stop, and is still acting");
    case Phase::kActing:
      break;
  }
  return state("acting", "is acting as the leader");
}

Row ProcessRow::Close(sim::Time end) {
  Row row{.name = candidate_.name};
  states_.Close(end, row);
  pod_.Close(end, row);
  connection_.Close(end, row);
  row.marks.insert(row.marks.end(), restarts_.begin(), restarts_.end());
  return row;
}

}  // namespace tenure::timeline
