#include "model/checks/check.h"

namespace tenure::model {
namespace {

class TwoLeaders final : public Check {
 public:
  using Check::Check;

  void Finish() override {
    Span furthest;
    for (const Span& span : history.acting) {
      if (span.from < furthest.to) {
        violations.push_back({.from = span.from,
                              .to = std::min(span.to, furthest.to),
                              .candidate = furthest.candidate,
                              .rival = span.candidate});
      }
      if (span.to > furthest.to) furthest = span;
    }
    MergeViolations(/*touching=*/true);
  }
};

std::string Sentence(const Wording& words) {
  if (words.violation.candidate == words.violation.rival) {
    return absl::StrCat("two terms of ", words.candidate, " both act for ",
                        words.length);
  }
  return absl::StrCat(words.candidate, " and ", words.rival, " both act for ",
                      words.length);
}

const char* WhyImpossible(const Scenario& fleet) {
  const Work& work = fleet.candidates.front().work;
  const bool outlasts_term = work.stop_time.high + work.step_time > Duration(0);
  return Contenders(fleet).size() > 1 || outlasts_term
             ? nullptr
             : "there is one candidate";
}

}  // namespace

CheckKind TwoLeadersCheck() {
  return {.name = "TWO_LEADERS",
          .when = CheckKind::When::kAlways,
          .create = Create<TwoLeaders>,
          .describe = Sentence,
          .why_impossible = WhyImpossible,
          .for_any_election = true};
}

}  // namespace tenure::model
