#include "model/evidence/log_clock.h"

#include <cmath>

namespace tenure::evidence {
namespace {

constexpr absl::Duration kZoneStep = absl::Minutes(15);
constexpr absl::Duration kFarthestZone = absl::Hours(14);
// Lines further apart than this may be a zone apart by chance.
constexpr absl::Duration kNeighbours = absl::Minutes(2);

absl::Duration Difference(const Stamp& local, const Stamp& other) {
  return other.time -
         (local.has_year ? local.time : NearestTo(local.time, other.time));
}

absl::Duration WholeZones(absl::Duration difference) {
  return kZoneStep * std::round(absl::FDivDuration(difference, kZoneStep));
}

}  // namespace

void LogClock::Learn(const Stamps& stamps) {
  if (!stamps.own) return;
  const Stamp& own = *stamps.own;
  if (!dated_ && own.has_year) dated_ = own.time;
  if (stamps.outer) {
    if (!dated_ && stamps.outer->has_year) dated_ = stamps.outer->time;
    if (stamps.outer->from_journal) {
      from_journal_ = WholeZones(Difference(*stamps.outer, own));
    } else if (stamps.outer->has_zone && !own.has_zone) {
      Compare(own, *stamps.outer, /*same_line=*/true);
    }
  }
  if (own.from_journal) return;
  if (previous_ && previous_->has_zone != own.has_zone) {
    Compare(own.has_zone ? *previous_ : own, own.has_zone ? own : *previous_,
            /*same_line=*/false);
  }
  previous_ = own;
}

void LogClock::Compare(const Stamp& local, const Stamp& zoned, bool same_line) {
  const absl::Duration difference = Difference(local, zoned);
  const absl::Duration zones = WholeZones(difference);
  absl::Duration misfit = absl::AbsDuration(difference - zones);
  if (same_line) {
    misfit = -absl::InfiniteDuration();
  } else if (zones == absl::ZeroDuration()) {
    // Most containers run in UTC, so any sign of that beats a coincidence.
    misfit = absl::ZeroDuration();
  }
  if (absl::AbsDuration(zones) > kFarthestZone || misfit > kNeighbours ||
      misfit >= misfit_) {
    return;
  }
  misfit_ = misfit;
  to_utc_ = zones;
}

Stamp Completed(const Stamps& stamps) {
  Stamp own = *stamps.own;
  if (own.has_zone || !stamps.outer || !stamps.outer->has_zone) return own;
  const absl::Duration difference = Difference(own, *stamps.outer);
  if (absl::AbsDuration(WholeZones(difference)) > kFarthestZone) return own;
  own.time = stamps.outer->time - difference + WholeZones(difference);
  own.has_year = own.has_zone = true;
  return own;
}

}  // namespace tenure::evidence
