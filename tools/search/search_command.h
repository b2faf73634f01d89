#ifndef TENURE_TOOLS_SEARCH_SEARCH_COMMAND_H_
#define TENURE_TOOLS_SEARCH_SEARCH_COMMAND_H_

#include "tools/cli/command.h"

namespace tenure::cli {

const Command& SearchCommand();

}  // namespace tenure::cli

#endif  // TENURE_TOOLS_SEARCH_SEARCH_COMMAND_H_
