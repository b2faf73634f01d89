#ifndef TENURE_MODEL_ELECTORS_MULTI_LOCK_H_
#define TENURE_MODEL_ELECTORS_MULTI_LOCK_H_

#include "model/scenario/elector_settings.h"

namespace tenure::model {

// Puts client-go's MultiLock under an elector, as in the "configmapsleases"
// lock: it reads and writes the candidate's two Leases in turn, as if they were
// one.
ElectorFactory WithMultiLock(ElectorFactory elector);

}  // namespace tenure::model

#endif  // TENURE_MODEL_ELECTORS_MULTI_LOCK_H_
