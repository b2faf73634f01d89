// What `explain` says of one lock.

#ifndef TENURE_TOOLS_REPORT_DIAGNOSIS_H_
#define TENURE_TOOLS_REPORT_DIAGNOSIS_H_

#include <string>

#include "model/evidence/diagnosis.h"
#include "model/evidence/fit.h"
#include "tools/report/document.h"

namespace tenure::report {

struct Explanation {
  const evidence::Evidence& evidence;
  const evidence::Diagnosis& diagnosis;
  // Null if there is none.
  const evidence::Fit* fit = nullptr;
};

// With `verbose`, it lists every line that was kept.
void AddExplanation(const Explanation& explanation, bool verbose,
                    Document& document);

// On one line.
std::string ExplanationJson(const Explanation& explanation);

}  // namespace tenure::report

#endif  // TENURE_TOOLS_REPORT_DIAGNOSIS_H_
