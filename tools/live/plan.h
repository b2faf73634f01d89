// Decides what a scenario file means for real programs, before any starts.

#ifndef TENURE_TOOLS_LIVE_PLAN_H_
#define TENURE_TOOLS_LIVE_PLAN_H_

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "model/format/scenario_file.h"
#include "tools/live/child.h"

namespace re2 {
class RE2;
}  // namespace re2

namespace tenure::live {

inline constexpr size_t kMostPrograms = 32;

// A regular expression that is looked for in a line.
class Pattern {
 public:
  // Empty text matches nothing.
  static absl::StatusOr<Pattern> Compile(const std::string& text);
  bool Matches(const std::string& line) const;

 private:
  std::shared_ptr<const re2::RE2> expression_;
};

// How to run one candidate.
struct Launch {
  // The first word is a path. The others still have their $(VARIABLE)s.
  std::vector<std::string> command;
  // Those that are the same at every start.
  Variables variables;
  Pattern acts_from;
  Pattern acts_until;
};

struct Plan {
  std::string path;
  // As `tenure run` plays it.
  model::Play play;
  // By candidate.
  std::vector<Launch> launches;
  // The file says which model stands for each program.
  bool has_model = true;
};

// One plan for each play whose candidates all have a program. An error if there
// is none, or if one asks for what cannot be done to a real process.
absl::StatusOr<std::vector<Plan>> MakePlans(
    const model::ScenarioFile& file, const std::vector<model::Play>& plays);

// Replaces each $(NAME) that is among `variables`, as Kubernetes does.
std::string Expand(const std::string& word, const Variables& variables);

}  // namespace tenure::live

#endif  // TENURE_TOOLS_LIVE_PLAN_H_
