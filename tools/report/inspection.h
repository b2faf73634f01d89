// What `inspect` says of a set of manifests.

#ifndef TENURE_TOOLS_REPORT_INSPECTION_H_
#define TENURE_TOOLS_REPORT_INSPECTION_H_

#include <string>
#include <vector>

#include "model/evidence/inspection.h"
#include "tools/report/document.h"

namespace tenure::report {

// `outage` is the one that was demanded.
void AddFindings(const std::vector<evidence::Finding>& findings,
                 Duration outage, Document& document);

// On one line.
std::string FindingJson(const evidence::Finding& finding, Duration outage);

// The catalogue as tables: by component, and by version with where it was read.
std::string PresetsText();
std::string SourcesText();

}  // namespace tenure::report

#endif  // TENURE_TOOLS_REPORT_INSPECTION_H_
