// The event in a lock's history that is worth replaying, and the measures by
// which a replay is held to the logs.

#ifndef TENURE_MODEL_EVIDENCE_INCIDENT_H_
#define TENURE_MODEL_EVIDENCE_INCIDENT_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/events/event_log.h"
#include "model/evidence/diagnosis.h"
#include "model/runner/runner.h"

namespace tenure::evidence {

struct Incident {
  enum class Shape : uint8_t {
    // A term ended: it was lost, or its leader stopped or vanished.
    kTermEnded,
    // Requests failed, and no term is seen to end.
    kFailures,
    kSlowStart,
  };

  Shape shape = Shape::kTermEnded;
  std::string process;
  // Each may be null.
  const Term* term = nullptr;
  const Term* rival = nullptr;
  const Episode* episode = nullptr;
  const KnownCause* cause = nullptr;
  // The log begins before the first of the episode's failures.
  bool has_all_failures = false;
  // The process goes on logging after its term.
  bool lives_on = false;
  // The line whose time Measures::anchor stands for in a replay.
  const Observation* anchor = nullptr;

  bool gave_up() const {
    return term != nullptr && term->gave_up != nullptr && term->lost == true;
  }
};

// The worst overlap, or else the last loss, change of leader or failure.
std::optional<Incident> ChooseIncident(const Evidence& evidence,
                                       const Diagnosis& diagnosis);

struct Comparison {
  std::string what;
  std::string in_logs;
  std::string in_model;
  bool agrees = false;
  // Of two times.
  Duration difference{0};
  // Another seed may well agree.
  bool by_chance = false;
};

struct Measures {
  std::vector<Comparison> comparisons;
  sim::Time anchor;
};

// In the run, candidate 0 stands for the incident's process.
Measures Compare(const Diagnosis& diagnosis, const Incident& incident,
                 const model::Outcome& outcome, const model::EventLog& log);

}  // namespace tenure::evidence

#endif  // TENURE_MODEL_EVIDENCE_INCIDENT_H_
