#ifndef TENURE_SIM_PARALLEL_H_
#define TENURE_SIM_PARALLEL_H_

#include <cstdint>
#include <functional>

namespace tenure::sim {

// Calls `body(index, worker)` for each index below `count`, on `jobs` threads
// numbered from 0. Once a call returns false, higher indices are skipped but
// every lower one still runs, so the lowest such index does not depend on
// `jobs`. Returns that index, or `count` if there is none.
uint64_t ParallelFor(
    uint64_t count, int jobs,
    const std::function<bool(uint64_t index, int worker)>& body);

}  // namespace tenure::sim

#endif  // TENURE_SIM_PARALLEL_H_
