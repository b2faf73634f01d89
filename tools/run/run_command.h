#ifndef TENURE_TOOLS_RUN_RUN_COMMAND_H_
#define TENURE_TOOLS_RUN_RUN_COMMAND_H_

#include "tools/cli/command.h"

namespace tenure::cli {

const Command& RunCommand();

}  // namespace tenure::cli

#endif  // TENURE_TOOLS_RUN_RUN_COMMAND_H_
