#ifndef TENURE_TOOLS_LIST_LIST_COMMAND_H_
#define TENURE_TOOLS_LIST_LIST_COMMAND_H_

#include "tools/cli/command.h"

namespace tenure::cli {

const Command& ListCommand();
const Command& NewCommand();

}  // namespace tenure::cli

#endif  // TENURE_TOOLS_LIST_LIST_COMMAND_H_
