// The settings of an election that its logs show, or let one measure.

#ifndef TENURE_MODEL_EVIDENCE_SETTINGS_H_
#define TENURE_MODEL_EVIDENCE_SETTINGS_H_

#include <optional>
#include <string>

#include "model/evidence/election.h"
#include "model/evidence/identification.h"

namespace tenure::evidence {

template <typename Value>
struct Reading {
  // Absent: not shown.
  std::optional<Value> value;
  // The lines show only that it lies between these.
  std::optional<Value> at_least;
  std::optional<Value> at_most;
  const Observation* line = nullptr;
  // How it follows from the lines. Empty if a line states it.
  std::string reasoning;
  // A line that gives another value. Then none is stated.
  const Observation* conflict = nullptr;
};

struct Settings {
  Reading<Duration> lease_duration;
  Reading<Duration> renew_deadline;
  Reading<Duration> retry_period;
  // Zero: none.
  Reading<Duration> request_timeout;
  Reading<bool> release;
};

Settings ReadSettings(const Evidence& evidence, const Election& election,
                      const Identification& library);

}  // namespace tenure::evidence

#endif  // TENURE_MODEL_EVIDENCE_SETTINGS_H_
