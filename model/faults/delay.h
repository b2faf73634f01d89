#ifndef TENURE_MODEL_FAULTS_DELAY_H_
#define TENURE_MODEL_FAULTS_DELAY_H_

#include "sim/time.h"

namespace tenure::model {

// The parameters of a `delay` fault.
struct Delay {
  sim::Range request;
  sim::Range reply;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_FAULTS_DELAY_H_
