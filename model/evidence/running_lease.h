// Finds a workload's Lease, which shows what the running leader really uses.

#ifndef TENURE_MODEL_EVIDENCE_RUNNING_LEASE_H_
#define TENURE_MODEL_EVIDENCE_RUNNING_LEASE_H_

#include "model/evidence/component.h"
#include "model/evidence/inventory.h"

namespace tenure::evidence {

// A Lease that one of the workload's pods holds, or null.
const Object* LeaseHeldBy(const Inventory& inventory, const Object& workload);

// Takes the lease duration from its Lease, if the manifests give none.
// `in_rollout`: its pods are not all set up alike.
void ReadRunningLease(const Inventory& inventory, const Object& workload,
                      bool in_rollout, Component& component);

}  // namespace tenure::evidence

#endif  // TENURE_MODEL_EVIDENCE_RUNNING_LEASE_H_
