// Searches that go on past their first finding, in words and as a chart. Each
// is given as the object that `search --json` prints, so that shards which are
// read back are reported like any other.

#ifndef TENURE_TOOLS_REPORT_SURVEY_H_
#define TENURE_TOOLS_REPORT_SURVEY_H_

#include <string>
#include <vector>

#include "tools/report/json.h"

namespace tenure::report {

// Joins the `findings` that have one kind and one set of fault kinds, works out
// every share from the counts, and puts the most plausible finding first.
void CompleteSurvey(Json& survey);

// One row for each fleet.
std::string SurveyTable(const std::vector<Json>& surveys);
std::string SurveySvg(const std::vector<Json>& surveys);

// The findings of one fleet, and the faults of the first few or of all.
std::string FindingsText(const Json& survey, bool verbose);

}  // namespace tenure::report

#endif  // TENURE_TOOLS_REPORT_SURVEY_H_
