#ifndef TENURE_MODEL_CHECKS_FENCED_OVERLAP_H_
#define TENURE_MODEL_CHECKS_FENCED_OVERLAP_H_

#include "model/checks/history.h"
#include "model/checks/verdict.h"

namespace tenure::model {

// Moves each TWO_LEADERS that `allowed` covers to the verdict's
// fenced_overlaps. A freeze splits an overlap, so the allowance is for all the
// time in which a term acts beside later ones.
void SetAsideFencedOverlaps(Duration allowed, const History& history,
                            Verdict& verdict);

}  // namespace tenure::model

#endif  // TENURE_MODEL_CHECKS_FENCED_OVERLAP_H_
