#ifndef TENURE_LIB_EXEC_COMMAND_LINE_H_
#define TENURE_LIB_EXEC_COMMAND_LINE_H_

#include "lib/cli/command.h"

namespace tenure::exec {

// `tenure exec`, which is all of `tenure-exec`.
cli::Command ExecCommand();

}  // namespace tenure::exec

#endif  // TENURE_LIB_EXEC_COMMAND_LINE_H_
