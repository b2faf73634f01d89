// What loggers and their wrappers put round a message: times and names.

#ifndef TENURE_MODEL_EVIDENCE_LINE_PREFIX_H_
#define TENURE_MODEL_EVIDENCE_LINE_PREFIX_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/time/time.h"

namespace tenure::evidence {

// A date with no year is kept in this one, which has a 29 February.
inline constexpr int kNoYear = 2000;

// Since 1970. It is in the 23rd century.
inline constexpr int64_t kLatestSecond = 8'000'000'000;

struct Stamp {
  // Without a zone, what the clock showed, taken as UTC.
  absl::Time time;
  bool has_year = true;
  bool has_zone = true;
  // It has no fraction of a second.
  bool coarse = false;
  // It is syslog's or the journal's, whose zone need not be the program's.
  bool from_journal = false;
};

struct Stamps {
  // The logger's, or else the wrapper's.
  std::optional<Stamp> own;
  // A wrapper's, if the logger has one too.
  std::optional<Stamp> outer;
  // From klog's header. Zero: not shown.
  int pid = 0;
};

// `offset` is where the message begins. A time after that counts only as a
// field of JSON.
Stamps FindStamps(std::string_view line, size_t offset);

struct Label {
  // Empty if the line names no process.
  std::string name;
  // It means the same process in any file, as a container's name does not.
  bool global = false;
  // If `name` is a pod's.
  std::string container;
};

Label FindLabel(std::string_view line);

// The same day and time of day in another year.
absl::Time InYear(absl::Time time, absl::civil_year_t year);
// The same, in the year that brings it nearest to `reference`.
absl::Time NearestTo(absl::Time time, absl::Time reference);

}  // namespace tenure::evidence

#endif  // TENURE_MODEL_EVIDENCE_LINE_PREFIX_H_
