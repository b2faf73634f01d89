#ifndef TENURE_MODEL_EVIDENCE_LINE_ORDER_H_
#define TENURE_MODEL_EVIDENCE_LINE_ORDER_H_

#include <vector>

#include "model/evidence/observation.h"

namespace tenure::evidence {

// Puts the lines of all logs in the order of their events, each once.
void PutInOrder(std::vector<Observation>& lines);

}  // namespace tenure::evidence

#endif  // TENURE_MODEL_EVIDENCE_LINE_ORDER_H_
