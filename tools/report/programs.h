// What reports say of real programs.

#ifndef TENURE_TOOLS_REPORT_PROGRAMS_H_
#define TENURE_TOOLS_REPORT_PROGRAMS_H_

#include <optional>
#include <string>

#include "tools/report/run_result.h"

namespace tenure::report {

// Such as "kube-scheduler", or "tenure exec+manager" for a mixed fleet.
std::string ProgramNames(const model::Scenario& scenario);

// What ran: "real kube-scheduler", or else the names of the models.
std::string FleetTitle(const model::Scenario& scenario, bool programs);

// In which time they ran, and whether the run can be had again.
std::string DeterminismText(const RunResult& run);

// Where the verdict may come from how the file describes the programs: a
// paragraph that says what to change, or "". The run must have its log.
std::string DescriptionHints(const RunResult& run);
inline constexpr char kIfNoLineMatches[] =
    "--show_output shows the lines, or judge_by_writes: true does without them";

// The requests that the fake server could not serve. Empty if there were none.
std::string NotServedText(const RunResult& run);

// What to do about two runs of one seed that differ.
inline constexpr char kCausesOfDivergence[] =
    "The usual causes are a program that uses its pid, files that an earlier "
    "run left, the times of files, /proc, or the processor's rdrand (as "
    "std::random_device does).";

// How long nobody has led at the end of a run with able_to_lead that passes.
std::optional<Duration> TimeNotJudged(const RunResult& run);
// "" if there is no such time.
std::string NotJudgedText(const RunResult& run);

}  // namespace tenure::report

#endif  // TENURE_TOOLS_REPORT_PROGRAMS_H_
