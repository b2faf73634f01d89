// A run told in timed lines.

#ifndef TENURE_TOOLS_REPORT_STORY_H_
#define TENURE_TOOLS_REPORT_STORY_H_

#include <optional>
#include <string>
#include <vector>

#include "tools/report/run_result.h"

namespace tenure::report {

struct StoryLine {
  sim::Time at;
  // A candidate's name, "fault", "Lease" or "!!".
  std::string who;
  std::string text;
  // A paragraph to go under it.
  std::string detail;
  // Of the event that it tells, if it tells one.
  std::optional<model::EventKind> kind;
};

// Later violations get no explanation, because each reads the whole log.
inline constexpr size_t kViolationsExplained = 20;

// Needs the log. With `verbose` it has every request; without, only the
// failures, and whatever keeps repeating is summed up.
std::vector<StoryLine> StoryLines(const RunResult& run, bool verbose);

// The lines of the events alone, with none of a long run's cycles left out.
std::vector<StoryLine> UnfoldedLines(const RunResult& run);

// The scenario's name, source and description.
std::string Introduction(const model::Scenario& scenario);

// The lines, then the verdict.
std::string Story(const RunResult& run, bool verbose);

}  // namespace tenure::report

#endif  // TENURE_TOOLS_REPORT_STORY_H_
