// Fills in the version and the settings that the logs do not show.

#ifndef TENURE_MODEL_EVIDENCE_LIKELY_SETTINGS_H_
#define TENURE_MODEL_EVIDENCE_LIKELY_SETTINGS_H_

#include <string>
#include <vector>

#include "model/evidence/incident.h"
#include "model/scenario/elector_settings.h"

namespace tenure::evidence {

// The model nearest to the library, such as "client-go@0.34".
std::string LikelyElector(const Identification& library);

// The likeliest first. Each agrees with what the logs show.
std::vector<model::ElectorSettings> LikelySettings(const Diagnosis& diagnosis,
                                                   const Incident& incident);

}  // namespace tenure::evidence

#endif  // TENURE_MODEL_EVIDENCE_LIKELY_SETTINGS_H_
