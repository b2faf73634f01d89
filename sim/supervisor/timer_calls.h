// Timerfds and alarms.

#ifndef TENURE_SIM_SUPERVISOR_TIMER_CALLS_H_
#define TENURE_SIM_SUPERVISOR_TIMER_CALLS_H_

#include "sim/supervisor/machine.h"
#include "sim/supervisor/waiter.h"
#include "sim/supervisor/watchdog.h"

namespace tenure::sim::supervisor {

// Fires the machine's timers that are due. Returns when the next one is.
Time FireTimers(Waiter& waiter, Watchdog& watchdog, Machine& machine, Time now);

}  // namespace tenure::sim::supervisor

#endif  // TENURE_SIM_SUPERVISOR_TIMER_CALLS_H_
