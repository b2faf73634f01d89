#ifndef TENURE_SIM_SUPERVISOR_FILE_CALLS_H_
#define TENURE_SIM_SUPERVISOR_FILE_CALLS_H_

#include "sim/supervisor/call.h"

namespace tenure::sim::supervisor {

// For a call that would block until its first argument is readable: kPass once
// the kernel can run it, or else what to do instead.
Action AwaitInput(Call& call);

}  // namespace tenure::sim::supervisor

#endif  // TENURE_SIM_SUPERVISOR_FILE_CALLS_H_
