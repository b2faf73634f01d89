// Small programs that each do one thing that could hang a supervisor, or let
// real time or real chance into a run. `hazard NAME [ARGUMENT]` runs one.

#ifndef TENURE_TESTS_PROGRAMS_HAZARDS_H_
#define TENURE_TESTS_PROGRAMS_HAZARDS_H_

#include <map>
#include <string>

namespace tenure::hazards {

using Hazards = std::map<std::string, void (*)(const std::string& argument)>;

Hazards ChanceHazards();
Hazards WaitingHazards();
Hazards ProcessHazards();

// Prints the text, and the whole seconds since the program began.
void Say(const std::string& text);

}  // namespace tenure::hazards

#endif  // TENURE_TESTS_PROGRAMS_HAZARDS_H_
