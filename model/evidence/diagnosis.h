#ifndef TENURE_MODEL_EVIDENCE_DIAGNOSIS_H_
#define TENURE_MODEL_EVIDENCE_DIAGNOSIS_H_

#include <string>
#include <vector>

#include "model/evidence/causes.h"
#include "model/evidence/election.h"
#include "model/evidence/identification.h"
#include "model/evidence/settings.h"

namespace tenure::evidence {

// All that the logs say of one lock. It points into the Evidence.
struct Diagnosis {
  Election election;
  Identification library;
  Settings settings;
  std::vector<Cause> causes;
  // Lines that mislead, and limits of the evidence, as sentences.
  std::vector<std::string> notes;
};

std::vector<Diagnosis> Diagnose(const Evidence& evidence);

// "FILE:LINE".
std::string Place(const Observation& line);

}  // namespace tenure::evidence

#endif  // TENURE_MODEL_EVIDENCE_DIAGNOSIS_H_
