// Plays a plan: the simulated world keeps up with the real clock, and real
// programs take the electors' places.

#ifndef TENURE_TOOLS_LIVE_REAL_TIME_H_
#define TENURE_TOOLS_LIVE_REAL_TIME_H_

#include <cstdint>
#include <deque>
#include <memory>
#include <ostream>
#include <string>

#include "absl/status/statusor.h"
#include "tools/live/plan.h"
#include "tools/report/played.h"

namespace tenure::live {

struct LiveRun {
  report::Played played;
  // The longest that the server was late for something due, as when the machine
  // is busy.
  Duration worst_lag{0};
  // What `played` points to.
  model::Play play;
  std::deque<std::string> notes;
};

// Takes the scenario's duration, and leaves no process behind. INT, TERM and
// HUP take effect once it has cleaned up. `echo`, if not null, gets the
// programs' output. Call it only while the process has one thread.
absl::StatusOr<std::unique_ptr<LiveRun>> PlayLive(const Plan& plan,
                                                  uint64_t seed,
                                                  std::ostream* echo);

}  // namespace tenure::live

#endif  // TENURE_TOOLS_LIVE_REAL_TIME_H_
