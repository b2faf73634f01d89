#include <set>

#include "model/checks/check.h"

namespace tenure::model {
namespace {

class StaleWrite final : public Check {
 public:
  using Check::Check;

  void On(const Event& event) override {
    const auto term_start = std::get<sim::Time>(event.detail);
    if (term_start > newest_term_) {
      newest_term_ = term_start;
      newest_writer_ = event.candidate;
      reported_terms_.clear();
    } else if (term_start < newest_term_ &&
               reported_terms_.insert(term_start).second) {
      Report(event.candidate, event.at, newest_writer_);
    }
  }

 private:
  sim::Time newest_term_;
  int newest_writer_ = 0;
  std::set<sim::Time> reported_terms_;
};

std::string Sentence(const Wording& words) {
  return absl::StrCat("the resource accepts a write from an old term of ",
                      words.candidate, " after one from a newer term of ",
                      words.rival);
}

const char* WhyImpossible(const Scenario& fleet) {
  const auto writes = [](const Candidate& candidate) {
    return candidate.work.write_every > Duration(0);
  };
  return std::ranges::any_of(fleet.candidates, writes)
             ? nullptr
             : "no work has write_every";
}

}  // namespace

CheckKind StaleWriteCheck() {
  return {.name = "STALE_WRITE",
          .when = CheckKind::When::kAlways,
          .events = {EventKind::kWriteAccepted},
          .create = Create<StaleWrite>,
          .describe = Sentence,
          .why_impossible = WhyImpossible,
          .needs_model = true};
}

}  // namespace tenure::model
