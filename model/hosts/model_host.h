#ifndef TENURE_MODEL_HOSTS_MODEL_HOST_H_
#define TENURE_MODEL_HOSTS_MODEL_HOST_H_

#include <memory>

#include "lib/protocol.h"
#include "model/scenario/process_sink.h"
#include "model/world/guarded_work.h"
#include "model/world/host.h"
#include "model/world/process.h"

namespace tenure::model {

// Runs the candidate's `elector`, with simulated work, in virtual time.
std::unique_ptr<Host> NewModelHost(Process& process, GuardedResource& resource,
                                   PodApi& pods);

}  // namespace tenure::model

#endif  // TENURE_MODEL_HOSTS_MODEL_HOST_H_
