// Turn the parts of a scenario message into plain values.

#ifndef TENURE_MODEL_FORMAT_READERS_H_
#define TENURE_MODEL_FORMAT_READERS_H_

#include <string>
#include <vector>

#include "model/scenario/field.h"
#include "model/scenario/scenario.h"

namespace tenure::model {

// Applies the fields that `message` has, except the name, on top of
// `candidate`.
void ReadCandidateFields(const Field<schema::Candidate>& message,
                         Scenario& scenario, Candidate& candidate);
void ReadCandidates(const Field<schema::Scenario>& root, Scenario& scenario);
void ReadElector(const Field<std::string>& field, std::string& elector);

// The index of the candidate with this name, or of each of its replicas. None
// after a failure, whose hint also considers the names in `others`.
std::vector<int> FindCandidates(const Scenario& scenario,
                                const Field<std::string>& name,
                                std::vector<std::string> others = {});

void ReadFaults(const Field<schema::Scenario>& root, Scenario& scenario);

}  // namespace tenure::model

#endif  // TENURE_MODEL_FORMAT_READERS_H_
