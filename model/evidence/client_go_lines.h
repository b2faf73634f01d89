// Tells client-go's version from the line numbers and the wording of its log.

#ifndef TENURE_MODEL_EVIDENCE_CLIENT_GO_LINES_H_
#define TENURE_MODEL_EVIDENCE_CLIENT_GO_LINES_H_

#include <string>

#include "model/evidence/observation.h"

namespace tenure::evidence {

// Those from 0.`first` to 0.`last`.
ReleaseSet Releases(int first, int last = 1000);
// Those that log as 0.`minor` does. Empty for one that is not in the table.
ReleaseSet SpanOf(int minor);

// Those that log this kind of message from this line of leaderelection.go.
// kAnyRelease for a kind whose lines are not in the table.
ReleaseSet ReleasesByLine(Kind kind, int line);

// Such as "0.19.4" and "0.21". The set must not be empty.
std::string LowestRelease(ReleaseSet releases);
std::string HighestRelease(ReleaseSet releases);

inline bool AllWithin(ReleaseSet releases, ReleaseSet others) {
  return (releases & ~others) == 0;
}

}  // namespace tenure::evidence

#endif  // TENURE_MODEL_EVIDENCE_CLIENT_GO_LINES_H_
