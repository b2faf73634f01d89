#ifndef TENURE_TOOLS_EXEC_EXEC_COMMAND_H_
#define TENURE_TOOLS_EXEC_EXEC_COMMAND_H_

#include "tools/cli/command.h"

namespace tenure::cli {

// `tenure exec`: runs a command only while this process leads.
const Command& ExecCommand();

}  // namespace tenure::cli

#endif  // TENURE_TOOLS_EXEC_EXEC_COMMAND_H_
