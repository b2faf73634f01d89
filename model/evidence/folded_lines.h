// Keeps the lines of one process about one lock in bounded memory.

#ifndef TENURE_MODEL_EVIDENCE_FOLDED_LINES_H_
#define TENURE_MODEL_EVIDENCE_FOLDED_LINES_H_

#include <cstddef>
#include <list>
#include <vector>

#include "model/evidence/line_prefix.h"
#include "model/evidence/observation.h"

namespace tenure::evidence {

// An observation whose time may still lack its year and its zone.
struct StampedLine {
  Observation seen;
  Stamp stamp;
};

// Of a long run of lines that only repeat, it keeps both ends.
class FoldedLines {
 public:
  // Returns whether it now holds one more line than it did.
  bool Add(StampedLine line);

  // In the order in which they were added.
  std::list<StampedLine>& lines() { return lines_; }
  const std::list<StampedLine>& lines() const { return lines_; }

 private:
  std::list<StampedLine> lines_;
  size_t run_length_ = 0;
  // Between the first lines of the run.
  std::vector<absl::Duration> gaps_;
  absl::Duration usual_gap_;
  // The first of the lines that are kept at the run's end.
  std::list<StampedLine>::iterator tail_;
};

}  // namespace tenure::evidence

#endif  // TENURE_MODEL_EVIDENCE_FOLDED_LINES_H_
