// How a candidate is run as a real program.

#ifndef TENURE_MODEL_HOSTS_LAUNCH_H_
#define TENURE_MODEL_HOSTS_LAUNCH_H_

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "model/hosts/child.h"
#include "model/scenario/scenario.h"

namespace re2 {
class RE2;
}  // namespace re2

namespace tenure::model {

// A regular expression that is looked for in a line.
class Pattern {
 public:
  // Empty text matches nothing.
  static absl::StatusOr<Pattern> Compile(const std::string& text);
  bool empty() const { return expression_ == nullptr; }
  bool Matches(const std::string& line) const;
  // What the named group captures. Nothing if there is no such group.
  std::optional<std::string> Group(const std::string& name,
                                   const std::string& line) const;

 private:
  std::shared_ptr<const re2::RE2> expression_;
};

// How to run one candidate or service.
struct Launch {
  // The first word is a path. The others still have their $(VARIABLE)s.
  std::vector<std::string> command;
  // Those that are the same at every start.
  Variables variables;
  // Empty: it is judged by the lock and its writes alone.
  Pattern acts_from;
  Pattern acts_until;
  Pattern acts_again_from;
  Pattern pauses_from;
  Pattern ready_from;
  // Empty: it is learnt from the program's requests.
  std::string lock;
};

// For each candidate its own `program`, or else `tenure exec`. `path` is the
// scenario's file.
absl::StatusOr<std::vector<Launch>> MakeLaunches(const std::string& path,
                                                 const Scenario& scenario);

// An error at the candidate's line.
absl::Status AboutCandidate(const std::string& path, const Candidate& candidate,
                            absl::string_view cause);

// Replaces each $(NAME) that is among `variables`, as Kubernetes does.
std::string Expand(const std::string& word, const Variables& variables);

}  // namespace tenure::model

#endif  // TENURE_MODEL_HOSTS_LAUNCH_H_
