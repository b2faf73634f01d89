#include "model/checks/history_recorder.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "lib/os/check.h"

namespace tenure::model {
namespace {

using enum EventKind;
using std::chrono::seconds;

// Opens a span at `limits.to`, or closes it there and keeps the part of it that
// is within the limits.
void Track(bool holds, std::optional<sim::Time>& since, Span limits,
           std::vector<Span>& spans) {
  if (holds == since.has_value()) return;
  if (holds) {
    since = limits.to;
    return;
  }
  Span span = limits;
  span.from = std::max(span.from, *std::exchange(since, std::nullopt));
  if (span.from < span.to) spans.push_back(span);
}

}  // namespace

HistoryRecorder::HistoryRecorder(const Scenario& scenario)
    : scenario_(scenario), progress_(scenario.candidates.size()) {
  history_.candidates.resize(scenario.candidates.size());
  if (HasSharedProcesses(scenario)) firsts_ = FirstOfEachProcess(scenario);
  if (scenario.able_to_lead) reachability_.emplace(scenario);
}

EventSet HistoryRecorder::Wanted() {
  return {kStarted,
          kAskedToStop,
          kExited,
          kPodChanged,
          kFrozen,
          kThawed,
          kClockChanged,
          kReady,
          kPeerLinkChanged,
          kStopNotice,
          kPauseNotice,
          kWorkStarted,
          kWorkPaused,
          kWorkResumed,
          kWorkCutShort,
          kWorkHung,
          kWorkEnded,
          kLinkChanged,
          kConnectionChanged,
          kConnectionsKilled,
          kTokenExpired,
          kFirstSight,
          kWriteConflicted,
          kLeaseChanged,
          kLeaseDeleted,
          kFaultStarted,
          kFaultEnded};
}

void HistoryRecorder::On(const Event& event) {
  if (event.kind == kLeaseChanged || event.kind == kLeaseDeleted) {
    return OnLeaseWrite(event);
  }
  OnRunEvent(event);
  if (event.candidate == kNobody) return;
  if (scenario_.has_peers && scenario_.candidates[event.candidate].is_service) {
    return FollowReachability(event);
  }
  OnCandidateEvent(event);
  if (EventSet{kWorkStarted, kWorkPaused, kWorkResumed, kWorkEnded}.Has(
          event.kind)) {
    OnWorkEvent(event);
  }
  if (reachability_) return FollowReachability(event);
  UpdateSpans(event.candidate, event.at);
}

void HistoryRecorder::FollowReachability(const Event& event) {
  if (!reachability_) return;
  reachability_->On(event);
  const int contenders = static_cast<int>(Contenders(scenario_).size());
  for (int candidate = 0; candidate < contenders; ++candidate) {
    history_.candidates[candidate].link_is_good =
        reachability_->IsAble(candidate);
    progress_[candidate].connected = reachability_->IsInTouch(candidate);
    progress_[candidate].link = {};
    progress_[candidate].served_from = {};
    UpdateSpans(candidate, event.at);
  }
}

void HistoryRecorder::OnLeaseWrite(const Event& event) {
  const LeaseWrite& write = event.write();
  const LeaseSpec& spec = event.lease.spec;
  if (static_cast<size_t>(event.value) >= spec_since_.size()) {
    spec_since_.resize(event.value + 1);
  }
  sim::Time& spec_since = spec_since_[event.value];
  if (event.candidate == kNobody) {
    OnOutsiderWrite(event);
  } else if (!write.created && event.new_holder() != event.old_holder()) {
    const bool named_another =
        !event.old_holder().empty() && !event.NamesAuthor(event.old_holder());
    history_.holder_writes.push_back(
        {event.candidate, event.at, write.before.spec, spec_since,
         named_another, spec.holder, event.kind == kLeaseDeleted});
  }
  if (write.created || write.before.spec != spec) spec_since = event.at;
  history_.longest_record_seconds =
      std::max(history_.longest_record_seconds, spec.duration_seconds);
  history_.holder_changes += !reachability_ && holder_changes_.IsChange(event);
  if (!event.IsOwnRecord()) return;
  Progress& author = progress_[event.candidate];
  author.wrote_at = event.at;
  if (write.author_gone) return;
  if (history_.candidates[event.candidate].acts()) {
    author.wrote_while_acting_at = event.at;
  }
  author.record_ends = event.at + seconds(spec.duration_seconds);
}

void HistoryRecorder::OnOutsiderWrite(const Event& event) {
  const LeaseWrite& write = event.write();
  if (!write.created && write.before.foreign != event.lease.foreign) {
    label_changed_at_ = event.at;
  }
  if (write.created && !write.before.spec.holder.empty()) {
    replaced_record_ends_ =
        std::max(replaced_record_ends_,
                 event.at + seconds(write.before.spec.duration_seconds));
  }
}

void HistoryRecorder::OnRunEvent(const Event& event) {
  const sim::Time now = event.at;
  if (event.kind == kFaultStarted) {
    fault_forced_retry_ = false;
    history_.last_fault_ended.reset();
    if (history_.first_fault) return;
    history_.first_fault = now;
    history_.terms_before_first_fault = history_.terms.size();
  } else if (event.kind == kFaultEnded) {
    history_.last_fault_ended = now;
  } else if (event.kind == kClockChanged) {
    history_.fastest_clock_ppm =
        std::max<int64_t>(history_.fastest_clock_ppm, event.value);
    history_.slowest_clock_ppm =
        std::min<int64_t>(history_.slowest_clock_ppm, event.value);
  } else if (event.kind == kWorkHung) {
    const auto& timeout =
        scenario_.candidates[event.candidate].settings.progress_timeout;
    history_.hang_noticed_after =
        std::max(history_.hang_noticed_after, timeout.value_or(Duration(0)));
  } else if (event.kind == kWorkCutShort) {
    ++history_.work_cut_short;
  } else if (event.kind == kConnectionsKilled || event.kind == kTokenExpired) {
    if (event.value != 0 && !std::exchange(fault_forced_retry_, true)) {
      history_.forced_retries.push_back(now);
    }
  } else if (event.kind == kWriteConflicted) {
    const Duration round_trip = 2 * scenario_.latency.High();
    if (label_changed_at_ && now - *label_changed_at_ <= round_trip) {
      history_.forced_retries.push_back(now);
    }
  } else if (event.kind == kFirstSight) {
    const bool never_renewed = event.lease.uid != Uid::kNone &&
                               event.lease.spec.renew_time == kNoWallTime;
    if (never_renewed && now < replaced_record_ends_) {
      history_.misled_newcomers.push_back(
          {event.candidate, now, replaced_record_ends_});
    }
  }
}

void HistoryRecorder::OnCandidateEvent(const Event& event) {
  CandidateState& state = history_.candidates[event.candidate];
  Progress& progress = progress_[event.candidate];
  if (event.kind == kStarted) {
    state.live = true;
    state.started_at = event.at;
    const bool in_new_pod = std::exchange(progress.in_new_pod, false);
    const bool is_first =
        firsts_.empty() || firsts_[event.candidate] == event.candidate;
    history_.restarts += event.value > 1 && !in_new_pod && is_first;
  } else if (event.kind == kPodChanged) {
    progress.in_new_pod |=
        static_cast<PodChange>(event.value) == PodChange::kCreated;
  } else if (event.kind == kAskedToStop || event.kind == kExited) {
    state.live = state.frozen = false;
  } else if (event.kind == kFrozen || event.kind == kThawed) {
    state.frozen = event.kind == kFrozen;
  } else if (event.kind == kStopNotice &&
             IsLoss(static_cast<StopReason>(event.value))) {
    history_.losses.push_back(
        {event.candidate, event.at, progress.record_ends});
  } else if (event.kind == kPauseNotice) {
    history_.pauses.push_back({event.candidate, event.at, event.at});
  } else if (event.kind == kConnectionChanged) {
    progress.connected = event.value != 0;
  } else if (event.kind == kLinkChanged) {
    // With no wait, moving it would erase the span that this event may close.
    if (progress.link.retry_after > Duration(0)) {
      progress.served_from =
          std::max(progress.served_from, event.at + progress.link.retry_after);
    }
    progress.link = std::get<LinkState>(event.detail);
    state.link_is_good =
        !progress.link.faulty &&
        progress.link.delay.high <=
            LongestHarmlessDelay(scenario_.candidates[event.candidate]);
  }
}

void HistoryRecorder::OnWorkEvent(const Event& event) {
  Progress& progress = progress_[event.candidate];
  std::vector<Span>& terms = history_.terms;
  if (event.kind == kWorkStarted) {
    const bool follows_itself =
        terms.empty() || terms.back().candidate == event.candidate;
    history_.holder_changes += reachability_ && !follows_itself;
    history_.predecessor_renewed.push_back(
        follows_itself ? progress.wrote_while_acting_at
                       : progress_[terms.back().candidate].wrote_at);
    progress.terms.push_back({event.value, terms.size()});
    terms.push_back({event.candidate, event.at, event.at});
  }
  const auto term =
      std::ranges::find(progress.terms, event.value, &OpenTerm::work);
  TENURE_CHECK(term != progress.terms.end());
  SetActing(event.candidate, *term,
            event.kind == kWorkStarted || event.kind == kWorkResumed, event.at);
  if (event.kind == kWorkEnded) progress.terms.erase(term);
}

void HistoryRecorder::SetActing(int candidate, OpenTerm& term, bool acting,
                                sim::Time now) {
  if (acting == term.acting_since.has_value()) return;
  history_.candidates[candidate].acting_terms += acting ? 1 : -1;
  if (acting) {
    progress_[candidate].wrote_while_acting_at = progress_[candidate].wrote_at;
  } else if (*term.acting_since < now) {
    history_.terms[term.index].to = now;
  }
  Track(acting, term.acting_since, {candidate, {}, now}, history_.acting);
}

void HistoryRecorder::UpdateSpans(int candidate, sim::Time now) {
  const CandidateState& state = history_.candidates[candidate];
  Progress& progress = progress_[candidate];
  const Duration deadline =
      scenario_.candidates[candidate].settings.renew_deadline;
  const bool reaches_server = progress.connected && !progress.link.blocked &&
                              progress.link.delay.low <= deadline;
  Track(state.acts() && reaches_server, progress.serving_since,
        {candidate, {}, now}, history_.serving);
  Track(state.eligible(), progress.eligible_since,
        {candidate, progress.served_from, now}, history_.eligible);
}

History& HistoryRecorder::Finish(sim::Time end) {
  history_.end = end;
  for (int candidate = 0; std::cmp_less(candidate, progress_.size());
       ++candidate) {
    for (OpenTerm& term : progress_[candidate].terms) {
      SetActing(candidate, term, false, end);
    }
    history_.candidates[candidate].live = false;
    UpdateSpans(candidate, end);
  }
  std::ranges::sort(history_.acting, {}, [](const Span& span) {
    return std::tie(span.from, span.candidate);
  });
  std::ranges::sort(history_.serving, {}, &Span::from);
  return history_;
}

}  // namespace tenure::model
