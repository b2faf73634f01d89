#ifndef TENURE_TOOLS_TUNE_TUNE_COMMAND_H_
#define TENURE_TOOLS_TUNE_TUNE_COMMAND_H_

#include "tools/cli/command.h"

namespace tenure::cli {

const Command& TuneCommand();

}  // namespace tenure::cli

#endif  // TENURE_TOOLS_TUNE_TUNE_COMMAND_H_
