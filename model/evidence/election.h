// The history of one lock, as far as the logs show it.

#ifndef TENURE_MODEL_EVIDENCE_ELECTION_H_
#define TENURE_MODEL_EVIDENCE_ELECTION_H_

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "model/evidence/log_reader.h"
#include "model/evidence/observation.h"

namespace tenure::evidence {

// They point into the Evidence, and are in order of time.
using Lines = std::vector<const Observation*>;

// Each pointer is null if the logs have no such line.
struct Term {
  std::string process;
  int pid = 0;
  // Never null: the first line that shows the term.
  const Observation* first = nullptr;
  const Observation* start = nullptr;
  const Observation* last_renewal = nullptr;
  const Observation* gave_up = nullptr;
  // The last line of its ending.
  const Observation* end = nullptr;
  // The work was seen to stop, or to be told to. If not, it may have gone on
  // after `end`.
  bool end_confirmed = false;
  // The program said that it would exit.
  bool exited = false;
  // False: it was asked to stop.
  std::optional<bool> lost;
  // When the process began to seek this term, and next sought another.
  const Observation* attempt = nullptr;
  const Observation* next_attempt = nullptr;
  // The failures that ended it, as an index into Election::episodes.
  std::optional<size_t> episode;
  // Its release, if that failed.
  Lines release;
};

// Requests of one process that failed close together.
struct Episode {
  Lines failures;
  // The process led, as far as its lines show.
  bool as_leader = false;
  // If they ended its term.
  const Observation* gave_up = nullptr;
};

// The indices of a term and of a later one of another process.
struct Handover {
  size_t from = 0;
  size_t to = 0;
  // From the later one's start to the earlier one's end. Negative: a gap.
  Duration overlap{0};
  // If not, the earlier leader may have been frozen for part of the overlap, or
  // have acted for longer than its log shows.
  bool exact = true;
  // The times are to the second, and too close to tell which came first.
  bool too_close = false;

  bool overlaps() const { return overlap > Duration(0) && !too_close; }
};

struct Election {
  // NAMESPACE/NAME. Empty: not shown.
  std::string lock;
  Lines lines;
  // By their first lines.
  std::vector<Term> terms;
  std::vector<Episode> episodes;
  // The one with the most overlap, or the narrowest gap.
  std::optional<Handover> closest;
  // How many pairs of terms overlap.
  int overlaps = 0;
  // Two terms overlap, and the earlier one's end is not shown: `overlap` goes
  // up to its last renewal.
  std::optional<Handover> open_overlap;
  // Two logs may be in different zones, so only close times are compared.
  bool zones_differ = false;
  // Zero only if every change of leader is shown, and none overlaps.
  std::optional<Duration> max_overlap;
  // The first line that one process alone could not have logged.
  const Observation* contradiction = nullptr;
};

// By the name of the lock.
std::vector<Election> FindElections(const Evidence& evidence);

// The overlap that a report leads with, or null.
const Handover* WorstOverlap(const Election& election);

// The first line at or after that time, or the end.
Lines::const_iterator FirstFrom(const Lines& lines, absl::Time time);

// The failures that ended the term, or null.
const Episode* LastEpisode(const Election& election, const Term& term);

// The next term of another process whose start is shown, or null.
const Term* Successor(const Election& election, const Term& term);

// The lock was changed or deleted under a leader whose record was still fresh,
// which is when it writes without reading.
bool MetAnotherWriter(const Observation& line);

// What happens this close to the deadline depends on a race.
inline constexpr Duration kAtDeadline = std::chrono::milliseconds(50);

// It is logged only because the round's deadline had come.
bool IsAtDeadline(const Observation& failure, const Observation* gave_up);

}  // namespace tenure::evidence

#endif  // TENURE_MODEL_EVIDENCE_ELECTION_H_
