// Each command is defined in the file of its name.

#ifndef TENURE_TOOLS_COMMANDS_COMMANDS_H_
#define TENURE_TOOLS_COMMANDS_COMMANDS_H_

#include "tools/cli/dispatch.h"

namespace tenure::cli {

Command BenchCommand();
Command ExplainCommand();
Command InspectCommand();
Command ListCommand();
Command LiveCommand();
Command NewCommand();
Command RunCommand();
Command SearchCommand();
Command TestCommand();
Command TuneCommand();

}  // namespace tenure::cli

#endif  // TENURE_TOOLS_COMMANDS_COMMANDS_H_
