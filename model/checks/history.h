// What an outside observer saw of a run, in true time. The checks read this
// and nothing else; an elector's own state is not in it.

#ifndef TENURE_MODEL_CHECKS_HISTORY_H_
#define TENURE_MODEL_CHECKS_HISTORY_H_

#include <cstddef>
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

struct Moment {
  int candidate = 0;
  sim::Time at;
};

// An elector told its work to start.
struct Grant {
  int candidate = 0;
  sim::Time at;
  Version token = Version::kNone;
  int stop_notices = 0;
  // The term's time ran out, in a running process, with no notice.
  bool notice_overdue = false;
};

// A candidate's write that did more than renew.
struct LeaseWrite {
  int candidate = 0;
  sim::Time at;
  Lease before;
  Lease after;
  // When the spec of `before` was written.
  sim::Time before_since;
  bool before_named_writer = false;
  // Then `after` is the last state.
  bool deleted = false;
};

// A write that the guarded resource accepted.
struct ResourceWrite {
  int candidate = 0;
  sim::Time at;
  sim::Time term_start;
};

struct History {
  sim::Time end;
  // From the first step of a term's work to its last. Sorted by start.
  std::vector<Span> terms;
  // The same, less the time frozen.
  std::vector<Span> acting;
  // The same, less the time in which the process could not reach the server.
  std::vector<Span> serving;
  // A live candidate would have been served promptly on a new connection.
  std::vector<Span> available;
  // The count towards STUCK_FOLLOWER starts again.
  std::vector<sim::Time> disruptions;
  std::vector<Grant> grants;
  std::vector<LeaseWrite> lease_writes;
  // Of a term's consecutive writes, the first.
  std::vector<ResourceWrite> resource_writes;
  // It acted past the duration of the last record it wrote.
  std::vector<Moment> overstays;

  // From a stop notice for a loss, to when the loser's last record ran out.
  std::vector<Span> losses;

  std::optional<sim::Time> first_fault;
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
  std::vector<Span> blind_newcomers;
  // Moments at which a candidate may have had to start a request again, through
  // no fault of its own: its connection died, its token expired, or its write
  // met a label that was too new to have been read.
  std::vector<sim::Time> setbacks;

  uint64_t requests = 0;
  uint64_t events = 0;
  uint64_t digest = 0;
  int restarts = 0;
  int holder_changes = 0;
  // How often a Term ended work that had not finished stopping.
  int work_cut_short = 0;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_CHECKS_HISTORY_H_
