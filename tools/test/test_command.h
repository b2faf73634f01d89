#ifndef TENURE_TOOLS_TEST_TEST_COMMAND_H_
#define TENURE_TOOLS_TEST_TEST_COMMAND_H_

#include "tools/cli/command.h"

namespace tenure::cli {

const Command& TestCommand();

}  // namespace tenure::cli

#endif  // TENURE_TOOLS_TEST_TEST_COMMAND_H_
