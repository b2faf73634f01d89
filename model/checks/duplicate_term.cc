#include <cstdint>
#include <map>

#include "model/checks/check.h"

namespace tenure::model {
namespace {

class DuplicateTerm final : public Check {
 public:
  using Check::Check;

  void On(const Event& event) override {
    const auto* term = std::get_if<TermNumber>(&event.detail);
    if (term == nullptr) return;
    const int first =
        leaders_.try_emplace(term->number, event.candidate).first->second;
    if (first != event.candidate) Report(first, event.at, event.candidate);
  }

  size_t Footprint() const override {
    return violations.size() + leaders_.size();
  }

 private:
  // The first to lead with each number.
  std::map<uint64_t, int> leaders_;
};

std::string Sentence(const Wording& words) {
  return absl::StrCat(words.rival, " leads in a term that ", words.candidate,
                      " has already led in");
}

const char* WhyImpossible(const Scenario& fleet) {
  return std::ranges::any_of(Contenders(fleet), CapturesTerm)
             ? nullptr
             : "no acts_from captures the term, as in (?P<term>[0-9]+)";
}

}  // namespace

CheckKind DuplicateTermCheck() {
  return {.name = "DUPLICATE_TERM",
          .when = CheckKind::When::kAlways,
          .events = {EventKind::kTermGranted},
          .create = Create<DuplicateTerm>,
          .describe = Sentence,
          .why_impossible = WhyImpossible,
          .for_any_election = true};
}

}  // namespace tenure::model
