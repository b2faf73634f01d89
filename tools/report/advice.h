// What `tune` found, in words and as JSON.

#ifndef TENURE_TOOLS_REPORT_ADVICE_H_
#define TENURE_TOOLS_REPORT_ADVICE_H_

#include <string>
#include <vector>

#include "model/explore/cure.h"
#include "model/explore/tuning.h"
#include "tools/report/json.h"

namespace tenure::report {

// What was assumed, then the figures, and why the margin is negative if it is.
std::string AssessmentText(const model::Deployment& deployment,
                           const model::Assessment& found);
// Without timings, a timeout that follows from them has no value to show.
std::string AssumptionsText(const model::Deployment& deployment,
                            bool has_timings);
// Empty if the timings are safe.
std::string WhyUnsafe(const model::Assessment& found);
std::string CuresText(const model::Candidate& candidate,
                      const std::vector<model::Cure>& cures);

// The candidate's settings as its own library or program takes them.
std::string ToPaste(const model::Candidate& candidate);

Json AssessmentJson(const model::Deployment& deployment,
                    const model::Assessment& found, bool ok);
Json AssumptionsJson(const model::Deployment& deployment);
Json CuresJson(const model::Candidate& candidate,
               const std::vector<model::Cure>& cures);

}  // namespace tenure::report

#endif  // TENURE_TOOLS_REPORT_ADVICE_H_
