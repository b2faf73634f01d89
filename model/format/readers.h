// Turn the parts of a scenario message into plain values.

#ifndef TENURE_MODEL_FORMAT_READERS_H_
#define TENURE_MODEL_FORMAT_READERS_H_

#include <optional>
#include <string>
#include <vector>

#include "model/checks/expectation.h"
#include "model/scenario/field.h"
#include "model/scenario/scenario.h"

namespace tenure::model {

// Applies the fields that `message` has, except the name, on top of
// `candidate`.
void ReadCandidateFields(const Field<schema::Candidate>& message,
                         Scenario& scenario, Candidate& candidate);
void ReadCandidates(const Field<schema::Scenario>& root, Scenario& scenario);
// The first field of an override that would change which candidates there are,
// or how they hang together.
std::optional<Location> FindFixedField(const Field<schema::Candidate>& message,
                                       const Scenario& scenario);
void ReadElector(const Field<std::string>& field, std::string& elector);

// The index of the candidate with this name, or of each that is in the group,
// process, Deployment or node of that name. None after a failure, whose hint
// also considers the names in `others`.
std::vector<int> FindCandidates(const Scenario& scenario,
                                const Field<std::string>& name,
                                std::vector<std::string> others = {});

void ReadName(const Field<std::string>& field, std::string& name);
// At least 1 ms.
void ReadPeriod(const Field<std::string>& field, Duration& period);
// The index of a Lease's or a resource's name, which is added if it is new.
int InternName(const Location& field, const std::string& name,
               const char* plural, std::vector<std::string>& names);

void ReadRestart(const Field<schema::Restart>& message, Restart& restart);
void ReadProgram(const Field<schema::Program>& message, Program& program);

// Also able_to_lead, and what follows from both. Call it after ReadCandidates.
void ReadServices(const Field<schema::Scenario>& root, Scenario& scenario);

// For a `with` that names a service.
void CheckFieldsOfService(const Field<schema::Candidate>& message);

void ReadPod(const Field<schema::Pod>& message, PodSpec& pod);
// Checks the Deployments, and adds their spare candidates.
void CompleteDeployments(const Field<schema::Scenario>& root,
                         Scenario& scenario);

ViolationKind ViolationOf(int number);
Expectation ReadExpectation(const Field<schema::Expect>& message);

void ReadFaults(const Field<schema::Scenario>& root, Scenario& scenario);

}  // namespace tenure::model

#endif  // TENURE_MODEL_FORMAT_READERS_H_
