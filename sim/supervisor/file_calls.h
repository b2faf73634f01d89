#ifndef TENURE_SIM_SUPERVISOR_FILE_CALLS_H_
#define TENURE_SIM_SUPERVISOR_FILE_CALLS_H_

#include <sys/stat.h>

#include "sim/supervisor/call.h"

namespace tenure::sim::supervisor {

// Looks at the call's file. If the call could block on it, it is added to those
// that the call waits for.
struct stat WatchIfBlocking(Call& call, short event);

// For a call that would block until its first argument is readable: kPass once
// the kernel can run it, or else what to do instead.
Action AwaitInput(Call& call);

}  // namespace tenure::sim::supervisor

#endif  // TENURE_SIM_SUPERVISOR_FILE_CALLS_H_
