// The API server's audit log, which has one JSON event a line.

#ifndef TENURE_MODEL_EVIDENCE_AUDIT_LOG_H_
#define TENURE_MODEL_EVIDENCE_AUDIT_LOG_H_

#include <optional>
#include <string_view>

#include "absl/status/statusor.h"
#include "model/evidence/observation.h"

namespace tenure::evidence {

bool IsAuditEvent(std::string_view line);

// Nothing unless it is a finished write to an election's Lease, or a failed
// read of one. An error if it may be that, but is not whole.
absl::StatusOr<std::optional<Observation>> ReadAuditEvent(
    std::string_view line);

}  // namespace tenure::evidence

#endif  // TENURE_MODEL_EVIDENCE_AUDIT_LOG_H_
