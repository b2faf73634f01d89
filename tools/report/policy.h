// How a fleet uses its elector: what must be equal for a comparison of two
// electors to be like for like.

#ifndef TENURE_TOOLS_REPORT_POLICY_H_
#define TENURE_TOOLS_REPORT_POLICY_H_

#include <string>

#include "model/format/scenario_file.h"
#include "tools/report/json.h"

namespace tenure::report {

// With each elector's defaults filled in. A value is "mixed" if the candidates
// differ, and "its own" if a registered elector does not say.
struct Policy {
  std::string release;
  std::string on_loss;
  std::string request_timeout;
  std::string timings;
};

// With `programs`, nothing is known of one that names no elector.
Policy PolicyOf(const model::Scenario& scenario, bool programs = false);

// Such as "lease 15s, renew deadline 10s, ..., release off, on loss EXIT".
std::string PolicyText(const model::Scenario& scenario);

// A sentence, or "" if replacing the elector changed nothing.
std::string ChangedText(const model::TestCase& test_case);

// Sets `changed`, `policy` and `unchecked_models`.
void AddPolicy(const model::TestCase& test_case, Json& json,
               bool programs = false);

}  // namespace tenure::report

#endif  // TENURE_TOOLS_REPORT_POLICY_H_
