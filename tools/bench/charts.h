// Failover distributions as pictures, all electors on one scale.

#ifndef TENURE_TOOLS_BENCH_CHARTS_H_
#define TENURE_TOOLS_BENCH_CHARTS_H_

#include <string>
#include <vector>

#include "model/measure/failover.h"

namespace tenure::cli {

std::string TerminalHistogram(
    const std::vector<model::FailoverReport>& reports);
std::string SvgHistogram(const std::string& title,
                         const std::vector<model::FailoverReport>& reports);

}  // namespace tenure::cli

#endif  // TENURE_TOOLS_BENCH_CHARTS_H_
