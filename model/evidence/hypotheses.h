// Scenarios that might have left an incident's lines.

#ifndef TENURE_MODEL_EVIDENCE_HYPOTHESES_H_
#define TENURE_MODEL_EVIDENCE_HYPOTHESES_H_

#include <vector>

#include "model/evidence/incident.h"
#include "model/scenario/scenario.pb.h"

namespace tenure::evidence {

// The likeliest first. Each has what the logs show, and says in `inferred` what
// it assumes for the rest. Its first candidate is the incident's process.
std::vector<schema::Scenario> Hypotheses(const Diagnosis& diagnosis,
                                         const Incident& incident);

}  // namespace tenure::evidence

#endif  // TENURE_MODEL_EVIDENCE_HYPOTHESES_H_
