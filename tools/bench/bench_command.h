#ifndef TENURE_TOOLS_BENCH_BENCH_COMMAND_H_
#define TENURE_TOOLS_BENCH_BENCH_COMMAND_H_

#include "tools/cli/command.h"

namespace tenure::cli {

const Command& BenchCommand();

}  // namespace tenure::cli

#endif  // TENURE_TOOLS_BENCH_BENCH_COMMAND_H_
