#ifndef TENURE_MODEL_HOSTS_LIVE_LAUNCHER_H_
#define TENURE_MODEL_HOSTS_LIVE_LAUNCHER_H_

#include <memory>

#include "model/hosts/child.h"

namespace tenure::model {

// Runs programs in real time, each with a loopback port of its own.
//
// A keeper process stands between `tenure` and the command. It adopts the
// command's orphans, and kills them all when the command ends or when `tenure`
// does, even by KILL.
std::unique_ptr<Launcher> NewLiveLauncher();

}  // namespace tenure::model

#endif  // TENURE_MODEL_HOSTS_LIVE_LAUNCHER_H_
