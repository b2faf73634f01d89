// How the reports put times, holders, requests and verdicts into words.

#ifndef TENURE_TOOLS_REPORT_WORDS_H_
#define TENURE_TOOLS_REPORT_WORDS_H_

#include <string>
#include <vector>

#include "lib/os/printable.h"
#include "tools/report/run_result.h"

namespace tenure::report {

using os::Printable;

// What a margin rests on, as the end of a sentence.
inline constexpr char kMarginAssumptions[] =
    "no process is frozen, no reply is slow or lost, and the clocks agree";

std::string HolderName(const model::Scenario& scenario, Holder holder);
const char* VerbName(Verb verb);
// Such as "409 Conflict".
std::string StatusName(int status);
// Such as `hold (writes, first 1)`.
std::string FaultName(const model::Scenario& scenario,
                      const model::Fault& fault);
// Such as " (links with b)", for a fault that has `to`. The event is one of its
// kFaultTargeted in the run's log.
std::string FarEndsText(const RunResult& run, const model::Event& targeted);
// An answer that a healthy election gets too: there is no Lease yet, or another
// has just created it.
bool IsRoutineRefusal(const model::Event& answer);
// A scenario's initial Lease is also created under names that nobody uses.
bool IsOfUnusedLease(const model::Scenario& scenario,
                     const model::Event& write);
// Such as "connects to b, port 2380", for a kDialled.
std::string DialText(const model::Scenario& scenario,
                     const model::Event& event);
// Such as ", release=true". Empty if nothing was set.
std::string SetSuffix(const model::TestCase& test_case);
// The elector, with the expectation's name if it has one.
std::string CaseName(const RunResult& run);

// Lines the cells up in columns.
std::string Table(const std::vector<std::vector<std::string>>& rows);
// Breaks lines at spaces, and starts each with `indent`.
std::string Wrap(const std::string& text, const std::string& indent);

}  // namespace tenure::report

#endif  // TENURE_TOOLS_REPORT_WORDS_H_
