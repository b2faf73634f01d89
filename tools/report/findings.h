// What a search reports.

#ifndef TENURE_TOOLS_REPORT_FINDINGS_H_
#define TENURE_TOOLS_REPORT_FINDINGS_H_

#include <string>

#include "model/explore/guided_search.h"
#include "model/format/scenario_file.h"
#include "tools/report/json.h"

namespace tenure::report {

// The finding, shrunk and named, ready to play or to write.
model::TestCase ShrunkTestCase(const model::Runner& runner,
                               const model::Finding& finding, bool endless,
                               const model::KeepGoing& keep_going,
                               const model::ShrinkEffort& effort);

// What came of the models' leads, in a sentence.
std::string GuidanceText(const model::Guidance& guidance);
Json GuidanceJson(const model::Guidance& guidance);

// A sentence, or "" if every violation counted.
std::string PassedOverText(const model::SearchResult& result);

// How often each probe was reached, and which never were. Of the core's, only
// the first `core_probes` count.
std::string CoverageText(const model::Coverage& coverage, size_t core_probes);
void AddCoverage(const model::Coverage& coverage, size_t core_probes,
                 Json& json);

std::string PlacementsText(const model::Scenario& fleet,
                           const model::SearchOptions& options);

}  // namespace tenure::report

#endif  // TENURE_TOOLS_REPORT_FINDINGS_H_
