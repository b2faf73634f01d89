#include "model/evidence/folded_lines.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace tenure::evidence {
namespace {

// How many lines of each end of a run are kept.
constexpr size_t kRunEnd = 64;

bool Repeats(const Observation& before, const Observation& next) {
  if (before.is_failed_request()) return next.is_failed_request();
  const bool routine =
      next.kind == Kind::kRenewed || next.kind == Kind::kHeldByOther ||
      next.kind == Kind::kWaitingForLife || next.kind == Kind::kAuditWrite ||
      next.kind == Kind::kAuditFailure || next.kind == Kind::kVersion;
  return routine && before.kind == next.kind && before.value == next.value &&
         before.lease_duration == next.lease_duration;
}

}  // namespace

bool FoldedLines::Add(StampedLine line) {
  const absl::Duration gap =
      lines_.empty()
          ? absl::ZeroDuration()
          : absl::AbsDuration(line.stamp.time - lines_.back().stamp.time);
  // A gap in a steady run is news.
  if (lines_.empty() || !Repeats(lines_.back().seen, line.seen) ||
      (run_length_ >= kRunEnd && gap > 2 * usual_gap_)) {
    run_length_ = 0;
    gaps_.clear();
  }
  lines_.push_back(std::move(line));
  ++run_length_;
  if (run_length_ <= kRunEnd) gaps_.push_back(gap);
  if (run_length_ == kRunEnd) {
    // An attempt may log two lines at once, so the median could be nothing.
    std::ranges::sort(gaps_);
    usual_gap_ = gaps_[kRunEnd * 3 / 4];
  }
  if (run_length_ == kRunEnd + 1) tail_ = std::prev(lines_.end());
  if (run_length_ <= 2 * kRunEnd) return true;
  const int64_t folded = tail_->seen.folded + 1;
  tail_ = lines_.erase(tail_);
  tail_->seen.folded = folded;
  return false;
}

}  // namespace tenure::evidence
