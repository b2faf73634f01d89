// Runs the subcommand of `tenure` that the arguments name.

#ifndef TENURE_TOOLS_CLI_DISPATCH_H_
#define TENURE_TOOLS_CLI_DISPATCH_H_

#include <string>
#include <vector>

#include "lib/cli/command.h"

namespace tenure::cli {

int Dispatch(const std::vector<Command>& commands, int argc, char** argv);

// The program as the user can call it again, for commands that we print.
const std::string& ProgramName();

}  // namespace tenure::cli

#endif  // TENURE_TOOLS_CLI_DISPATCH_H_
