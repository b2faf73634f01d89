// The mark on a verdict that comes from a model which nothing holds to its
// library.

#ifndef TENURE_TOOLS_REPORT_UNCHECKED_H_
#define TENURE_TOOLS_REPORT_UNCHECKED_H_

#include <string>
#include <vector>

#include "model/scenario/scenario.h"

namespace tenure::report {

// Where there is no room for a sentence.
inline constexpr char kUncheckedMark[] = "unchecked model";

// Each once. With `programs`, no model runs, so there are none.
std::vector<std::string> UncheckedModels(
    const std::vector<model::Candidate>& candidates, bool programs = false);

// A sentence, or "" if there are none.
std::string UncheckedText(const std::vector<model::Candidate>& candidates,
                          bool programs = false);

// The same, to head a scenario file that states a verdict. Such a file is
// passed on without its report.
std::string UncheckedComment(const std::vector<model::Candidate>& candidates,
                             bool programs = false);

}  // namespace tenure::report

#endif  // TENURE_TOOLS_REPORT_UNCHECKED_H_
