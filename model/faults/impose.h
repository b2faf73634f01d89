#ifndef TENURE_MODEL_FAULTS_IMPOSE_H_
#define TENURE_MODEL_FAULTS_IMPOSE_H_

#include <span>

#include "model/faults/fault_kind.h"

namespace tenure::model {

// What holds for one process, given the faults that are active on it.
Conditions ConditionsUnder(std::span<const ActiveFault> faults,
                           const Scenario& scenario);

}  // namespace tenure::model

#endif  // TENURE_MODEL_FAULTS_IMPOSE_H_
