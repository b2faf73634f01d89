#include "model/checks/check.h"

namespace tenure::model {
namespace {

class UnforcedLoss final : public Check {
 public:
  using Check::Check;

  void Finish() override {
    for (const std::vector<Span>* spans : {&history.losses, &history.pauses}) {
      for (const Span& loss : *spans) {
        if (loss.from < history.first_fault.value_or(sim::kEndOfTime)) {
          Report(loss.candidate, loss.from);
        }
      }
    }
  }
};

std::string Sentence(const Wording& words) {
  return words.candidate + " loses its term before any fault has begun";
}

}  // namespace

CheckKind UnforcedLossCheck() {
  return {.name = "UNFORCED_LOSS",
          .when = CheckKind::When::kEnabled,
          .create = Create<UnforcedLoss>,
          .describe = Sentence,
          .for_any_election = true};
}

}  // namespace tenure::model
