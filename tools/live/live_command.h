#ifndef TENURE_TOOLS_LIVE_LIVE_COMMAND_H_
#define TENURE_TOOLS_LIVE_LIVE_COMMAND_H_

#include "tools/cli/command.h"

namespace tenure::cli {

const Command& LiveCommand();

}  // namespace tenure::cli

#endif  // TENURE_TOOLS_LIVE_LIVE_COMMAND_H_
