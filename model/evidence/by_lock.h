#ifndef TENURE_MODEL_EVIDENCE_BY_LOCK_H_
#define TENURE_MODEL_EVIDENCE_BY_LOCK_H_

#include <map>
#include <string>

#include "model/evidence/election.h"

namespace tenure::evidence {

// Sorts the lines by the lock that they are about, which many do not name.
// Those of a process that never names one are under "".
std::map<std::string, Lines> ByLock(const Evidence& evidence);

}  // namespace tenure::evidence

#endif  // TENURE_MODEL_EVIDENCE_BY_LOCK_H_
