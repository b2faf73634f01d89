// How the reports of `explain` put the lines of a log into words.

#ifndef TENURE_TOOLS_REPORT_LOG_WORDS_H_
#define TENURE_TOOLS_REPORT_LOG_WORDS_H_

#include <string>

#include "model/evidence/diagnosis.h"
#include "model/evidence/fit.h"

namespace tenure::report {

// What Tenure recognised in the line. The rest of it may be secret.
std::string Quote(const evidence::Observation& line);

std::string LockName(const evidence::Election& election);
// Such as "client-go 0.22 to 0.26".
std::string LibraryText(const evidence::Identification& library);
// A sentence: the overlap, by how much it was missed, or that it is not shown.
std::string OverlapText(const evidence::Election& election);
std::string OddsText(const evidence::Fit& fit);

}  // namespace tenure::report

#endif  // TENURE_TOOLS_REPORT_LOG_WORDS_H_
