// All chance comes from the seed.

#ifndef TENURE_SIM_SUPERVISOR_RANDOM_BYTES_H_
#define TENURE_SIM_SUPERVISOR_RANDOM_BYTES_H_

#include <cstddef>

#include "sim/supervisor/call.h"

namespace tenure::sim::supervisor {

// From the stream of the thread's process. Returns false if the address is bad.
bool WriteRandomBytes(Thread& thread, Address address, size_t size);

// As getrandom does.
Action AnswerWithRandomBytes(Call& call, Address address, size_t size);

}  // namespace tenure::sim::supervisor

#endif  // TENURE_SIM_SUPERVISOR_RANDOM_BYTES_H_
