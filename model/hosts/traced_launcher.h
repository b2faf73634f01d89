#ifndef TENURE_MODEL_HOSTS_TRACED_LAUNCHER_H_
#define TENURE_MODEL_HOSTS_TRACED_LAUNCHER_H_

#include <memory>
#include <string>

#include "model/hosts/child.h"
#include "sim/supervisor/supervisor.h"

namespace tenure::model {

// Runs programs in virtual time, on a new machine of the supervisor's. `home`
// is an empty folder.
std::unique_ptr<Launcher> NewTracedLauncher(
    sim::supervisor::Supervisor& supervisor, const std::string& name,
    std::string home);

}  // namespace tenure::model

#endif  // TENURE_MODEL_HOSTS_TRACED_LAUNCHER_H_
