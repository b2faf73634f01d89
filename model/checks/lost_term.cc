#include "model/checks/check.h"

namespace tenure::model {
namespace {

class LostTerm final : public Check {
 public:
  using Check::Check;

  void Finish() override {
    for (const Span& loss : history.losses) Report(loss.candidate, loss.from);
  }
};

std::string Sentence(const Wording& words) {
  return words.candidate + " loses leadership without choosing to give it up";
}

}  // namespace

CheckKind LostTermCheck() {
  return {.name = "LOST_TERM",
          .when = CheckKind::When::kEnabled,
          .create = Create<LostTerm>,
          .describe = Sentence,
          .for_any_election = true};
}

}  // namespace tenure::model
