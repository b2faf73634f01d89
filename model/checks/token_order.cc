#include "model/checks/check.h"

namespace tenure::model {
namespace {

class TokenOrder final : public Check {
 public:
  using Check::Check;

  void On(const Event& event) override {
    const Version token = event.lease.version;
    if (token != Version::kNone && token <= highest_) {
      Report(event.candidate, event.at);
    }
    highest_ = std::max(highest_, token);
  }

 private:
  Version highest_ = Version::kNone;
};

std::string Sentence(const Wording& words) {
  return words.candidate +
         " gets a fencing token no higher than an earlier term's";
}

const char* WhyImpossible(const Scenario& fleet) {
  return std::ranges::any_of(fleet.candidates, &Candidate::may_have_token)
             ? nullptr
             : "no candidate's elector has fencing tokens";
}

}  // namespace

CheckKind TokenOrderCheck() {
  return {.name = "TOKEN_ORDER",
          .when = CheckKind::When::kPromised,
          .events = {EventKind::kTermGranted},
          .create = Create<TokenOrder>,
          .describe = Sentence,
          .why_impossible = WhyImpossible,
          .needs_model = true};
}

}  // namespace tenure::model
