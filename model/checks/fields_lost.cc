#include "model/checks/check.h"

namespace tenure::model {
namespace {

class FieldsLost final : public Check {
 public:
  using Check::Check;

  void On(const Event& event) override {
    const LeaseWrite& write = event.write();
    if (event.candidate != kNobody && !write.created &&
        write.before.foreign != event.lease.foreign) {
      Report(event.candidate, event.at);
    }
  }
};

std::string Sentence(const Wording& words) {
  return words.candidate +
         " overwrites fields of the Lease that it does not own";
}

}  // namespace

CheckKind FieldsLostCheck() {
  return {.name = "FIELDS_LOST",
          .when = CheckKind::When::kPromised,
          .events = {EventKind::kLeaseChanged},
          .create = Create<FieldsLost>,
          .describe = Sentence};
}

}  // namespace tenure::model
