// What the status server answers. docs/exec.md describes the pages.

#ifndef TENURE_LIB_EXEC_STATUS_PAGES_H_
#define TENURE_LIB_EXEC_STATUS_PAGES_H_

#include <string>

#include "lib/elector/leader_elector.h"
#include "lib/exec/leadership.h"
#include "lib/exec/status_server.h"

namespace tenure::exec {

Page StatusPage(const LeaderElector& elector, Leadership& leadership,
                const PageRequest& request);

}  // namespace tenure::exec

#endif  // TENURE_LIB_EXEC_STATUS_PAGES_H_
