// Gives a year and a zone to the times that a log writes without them.

#ifndef TENURE_MODEL_EVIDENCE_LOG_CLOCK_H_
#define TENURE_MODEL_EVIDENCE_LOG_CLOCK_H_

#include <optional>

#include "absl/time/time.h"
#include "model/evidence/line_prefix.h"

namespace tenure::evidence {

// What the lines of one process have shown of its clock.
class LogClock {
 public:
  // Takes lines in the order of the file.
  void Learn(const Stamps& stamps);

  // A time with a year, from any line.
  std::optional<absl::Time> dated() const { return dated_; }
  // What to add to a time with no zone.
  std::optional<absl::Duration> to_utc() const { return to_utc_; }
  // What to add to the journal's time to get the program's.
  absl::Duration from_journal() const { return from_journal_; }

 private:
  void Compare(const Stamp& local, const Stamp& zoned, bool same_line);

  std::optional<Stamp> previous_;
  std::optional<absl::Time> dated_;
  std::optional<absl::Duration> to_utc_;
  // How far the best pair of times was from a whole zone apart.
  absl::Duration misfit_ = absl::InfiniteDuration();
  absl::Duration from_journal_;
};

// If a wrapper's time gives the logger's its year and zone, the result.
Stamp Completed(const Stamps& stamps);

}  // namespace tenure::evidence

#endif  // TENURE_MODEL_EVIDENCE_LOG_CLOCK_H_
