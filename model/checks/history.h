#ifndef TENURE_MODEL_CHECKS_HISTORY_H_
#define TENURE_MODEL_CHECKS_HISTORY_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "lib/protocol.h"
#include "model/scenario/fault.h"
#include "sim/time.h"

namespace tenure::model {

// From `from`, up to but not including `to`.
struct Span {
  int candidate = 0;
  sim::Time from;
  sim::Time to;
};

// A candidate's write that changed the holder, or deleted the Lease.
struct HolderWrite {
  int candidate = 0;
  sim::Time at;
  LeaseSpec before;
  // When that was written.
  sim::Time before_since;
  bool before_named_another = false;
  Holder after;
  bool deleted = false;
};

// As of the latest event.
struct CandidateState {
  // It has started, and has not been told to stop. Never true of a service.
  bool live = false;
  sim::Time started_at;
  bool frozen = false;
  // A read and a write on a new connection would be answered promptly. With
  // able_to_lead: it has what that asks for.
  bool link_is_good = true;
  // How many of its terms have work that acts.
  int acting_terms = 0;

  bool acts() const { return acting_terms > 0; }
  bool eligible() const { return live && !frozen && link_is_good; }
};

// The summary of a run's events that the checks and the reports share.
// HistoryRecorder folds it. An elector's own state is not in it.
struct History {
  sim::Time end;
  std::vector<CandidateState> candidates;

  // From the first step of a term's work to its last. Sorted by start.
  std::vector<Span> terms;
  // The same, less the time frozen. Sorted by start once the run has ended.
  std::vector<Span> acting;
  // The same, less the time in which the process could not reach the server.
  std::vector<Span> serving;
  std::vector<Span> eligible;
  // From a stop notice for a loss, to when the loser's last record ran out.
  std::vector<Span> losses;
  // When an elector paused its work, which is no loss unless the work ends.
  std::vector<Span> pauses;
  std::vector<HolderWrite> holder_writes;

  std::optional<sim::Time> first_fault;
  // Nothing if another has started since.
  std::optional<sim::Time> last_fault_ended;
  size_t terms_before_first_fault = 0;
  // For each term, the last write before it by the previous term's candidate
  // that named that candidate.
  std::vector<sim::Time> predecessor_renewed;

  int32_t longest_record_seconds = 0;
  int64_t fastest_clock_ppm = kTrueRatePpm;
  int64_t slowest_clock_ppm = kTrueRatePpm;
  // The longest progress_timeout of a process whose work hung.
  Duration hang_noticed_after{0};

  // An elector's first sight of the Lease was an empty one that had replaced a
  // live record, which it cannot tell from one that was always empty. Each is
  // from then to when that record would have run out.
  std::vector<Span> misled_newcomers;
  // Moments at which a candidate may have had to start a request again, through
  // no fault of its own: its connection died, its token expired, or its write
  // met a label that was too new to have been read.
  std::vector<sim::Time> forced_retries;

  int restarts = 0;
  int holder_changes = 0;
  // How often a Term ended work that had not finished stopping.
  int work_cut_short = 0;

  // The stretches from `from` to the end that none of the sorted `spans`
  // covers.
  std::vector<Span> Gaps(const std::vector<Span>& spans, sim::Time from) const;
  // Whether the write replaced another's record before that had run out.
  bool ReplacedLiveRecord(const HolderWrite& write) const;
  size_t Footprint() const;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_CHECKS_HISTORY_H_
