// Follows the lines about one lock, to find its terms and failures.

#ifndef TENURE_MODEL_EVIDENCE_TERMS_H_
#define TENURE_MODEL_EVIDENCE_TERMS_H_

#include "model/evidence/election.h"

namespace tenure::evidence {

// Fills in `terms`, `episodes` and `contradiction` from `lines`.
void FindTerms(Election& election);

}  // namespace tenure::evidence

#endif  // TENURE_MODEL_EVIDENCE_TERMS_H_
