#ifndef TENURE_SIM_SUPERVISOR_CLOCK_PAGE_H_
#define TENURE_SIM_SUPERVISOR_CLOCK_PAGE_H_

#include <cstddef>
#include <ctime>

#include "lib/os/posix.h"
#include "sim/supervisor/clock.h"
#include "sim/supervisor/tracee.h"

namespace tenure::sim::supervisor {

// Programs read the clock through the vDSO, with no system call. At each exec
// the vDSO is patched to read memory that the supervisor shares with every
// program instead, which works for static binaries too.
class ClockPage {
 public:
  // Below where any executable is loaded.
  static constexpr Address kCode = 0x100000;
  static constexpr size_t kPageSize = 4096;
  // A timespec of zero, which every program can read.
  static constexpr Address kZeroTimeout = kCode + kPageSize - sizeof(timespec);
  // Room for a result that the program did not ask for.
  static constexpr Address kScratch = kCode + kPageSize + kPageSize / 2;

  explicit ClockPage(Waiter& waiter);
  ClockPage(const ClockPage&) = delete;
  ClockPage& operator=(const ClockPage&) = delete;
  ~ClockPage();

  // For a thread at its program's first instruction. `vdso` may be null.
  void Install(Tracee& tracee, Address vdso) const;

  // Call it before a thread is resumed.
  void Set(const Clock& clock, Time now);
  // Each reading moves the clock on, so that a program never sees it stand.
  Deadline LatestReading() const;
  // It read the clock so often in a row that the last reading was trapped.
  bool ReadsAreUsedUp() const;

 private:
  struct Data;

  Waiter& waiter_;
  // Its shmid.
  const int memory_;
  char* mapping_ = nullptr;
  Data* data_ = nullptr;
};

}  // namespace tenure::sim::supervisor

#endif  // TENURE_SIM_SUPERVISOR_CLOCK_PAGE_H_
