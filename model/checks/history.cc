#include "model/checks/history.h"

#include <algorithm>

namespace tenure::model {

std::vector<Span> History::Gaps(const std::vector<Span>& spans,
                                sim::Time from) const {
  std::vector<Span> gaps;
  sim::Time covered = from;
  for (const Span& span : spans) {
    if (span.from > covered) gaps.push_back({.from = covered, .to = span.from});
    covered = std::max(covered, span.to);
  }
  if (covered < end) gaps.push_back({.from = covered, .to = end});
  return gaps;
}

// A fast clock shortens the wait, and the elector allows for that elsewhere.
// A clock shows whole nanoseconds, so up to one is lost to rounding.
bool History::ReplacedLiveRecord(const HolderWrite& write) const {
  const Duration too_short =
      std::chrono::seconds(write.before.duration_seconds) - Duration(1);
  const __int128_t waited = (write.at - write.before_since).count();
  return write.before_named_another &&
         waited * fastest_clock_ppm <=
             static_cast<__int128_t>(too_short.count()) * kTrueRatePpm;
}

size_t History::Footprint() const {
  return terms.size() + acting.size() + serving.size() + eligible.size() +
         losses.size() + pauses.size() + holder_writes.size() +
         misled_newcomers.size() + forced_retries.size();
}

}  // namespace tenure::model
