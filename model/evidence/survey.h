// Finds the components that a set of manifests runs.

#ifndef TENURE_MODEL_EVIDENCE_SURVEY_H_
#define TENURE_MODEL_EVIDENCE_SURVEY_H_

#include "model/evidence/inspection.h"

namespace tenure::evidence {

// Its findings are not yet judged.
Inspection Survey(const Inventory& inventory);

}  // namespace tenure::evidence

#endif  // TENURE_MODEL_EVIDENCE_SURVEY_H_
