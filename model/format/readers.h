// Turn the parts of a scenario file into plain values.

#ifndef TENURE_MODEL_FORMAT_READERS_H_
#define TENURE_MODEL_FORMAT_READERS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "model/format/text_parser.h"
#include "model/scenario/scenario.h"

namespace tenure::model {

// Applies the fields that `node` has, except the name, on top of `candidate`.
void ReadCandidateFields(const Node& node, Scenario& scenario,
                         Candidate& candidate);
void ReadCandidates(const Node& root, Scenario& scenario);
// The index of the candidate with this name, or of each of its replicas. None
// after a failure.
std::vector<int> FindCandidates(const Scenario& scenario,
                                const std::string& name, const Node& node,
                                const char* field, int index = 0);

void ReadFaults(const Node& root, Scenario& scenario);

// A Lease's duration, which may run to 68 years.
void ReadLeaseSeconds(const Node& node, int32_t& seconds);

}  // namespace tenure::model

#endif  // TENURE_MODEL_FORMAT_READERS_H_
