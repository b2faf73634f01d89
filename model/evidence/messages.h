// The messages about elections that libraries and programs log.

#ifndef TENURE_MODEL_EVIDENCE_MESSAGES_H_
#define TENURE_MODEL_EVIDENCE_MESSAGES_H_

#include <cstddef>
#include <optional>
#include <string_view>

#include "model/evidence/observation.h"

namespace tenure::evidence {

// Quick, so that it can be asked of every line.
bool MayHaveMessage(std::string_view line);

struct Message {
  // All but its time, its process and its place in the file.
  Observation observation;
  // Where in the line it begins.
  size_t offset = 0;
};

// It is sought anywhere in the line, with its quotes escaped or not. So one
// reader serves every logger and wrapper, and a line that is cut short.
std::optional<Message> FindMessage(std::string_view line);

// The `timeout` parameter of a request's URL. Zero if it has none.
std::optional<Duration> TimeoutInQuery(std::string_view query);

}  // namespace tenure::evidence

#endif  // TENURE_MODEL_EVIDENCE_MESSAGES_H_
