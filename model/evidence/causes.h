// The known causes that fit the history of a lock.

#ifndef TENURE_MODEL_EVIDENCE_CAUSES_H_
#define TENURE_MODEL_EVIDENCE_CAUSES_H_

#include <string>
#include <vector>

#include "model/evidence/election.h"
#include "model/evidence/identification.h"
#include "model/evidence/known_causes.h"
#include "model/evidence/settings.h"

namespace tenure::evidence {

struct Cause {
  const KnownCause* known = nullptr;
  // Of its first occurrence: what was seen, in a sentence, and where.
  std::string seen;
  Lines lines;
  int times = 1;
};

// Faults first, and of those the ones that ended a term.
std::vector<Cause> FindCauses(const Evidence& evidence,
                              const Election& election,
                              const Identification& library,
                              const Settings& settings);

bool HasCause(const std::vector<Cause>& causes, const std::string& name);

// Null if its lines do not show one.
const KnownCause* FaultBehind(const Episode& episode);

// The failure that says most about an episode. Null if none says anything.
const Observation* TellingFailure(const Episode& episode);

// The fault that ended a term, or null if the logs do not show one.
const KnownCause* WhatEnded(const Evidence& evidence, const Election& election,
                            const Identification& library, const Term& term);

}  // namespace tenure::evidence

#endif  // TENURE_MODEL_EVIDENCE_CAUSES_H_
