#include "model/faults/fault_kind.h"
#include "model/scenario/field.h"

namespace tenure::model {
namespace {

struct FailProbe {
  bool readiness = false;
};

void ReadFields(const Field<schema::Fault>& message, Scenario& /*scenario*/,
                Fault& fault) {
  Read(TENURE_FIELD(TENURE_FIELD(message, fail_probe), readiness),
       fault.Get<FailProbe>().readiness);
}

void WriteFields(const Fault& fault, const Scenario& /*scenario*/,
                 schema::Fault& message) {
  if (fault.Get<FailProbe>().readiness) {
    message.mutable_fail_probe()->set_readiness(true);
  }
}

const char* WhyIgnored(const Fault& fault, const Scenario& scenario) {
  const auto is_probed = [](const Candidate& candidate) {
    return candidate.pod && candidate.pod->liveness;
  };
  return fault.Get<FailProbe>().readiness ||
                 std::ranges::any_of(scenario.candidates, is_probed)
             ? nullptr
             : "has no effect, because no pod has a `liveness {}` probe";
}

// A liveness probe shows that it has failed by an event, once it is made.
bool Inject(const Injection& on) {
  return on.fault.Get<FailProbe>().readiness && on.process.candidate().pod &&
         on.process.up();
}

void Impose(const ActiveFault& active, Conditions& conditions) {
  if (active.fault->Get<FailProbe>().readiness) {
    conditions.fails_readiness = true;
  } else {
    conditions.fails_liveness = true;
  }
}

void Draw(const Drawing& drawing, Fault& fault) {
  fault.Get<FailProbe>().readiness =
      WhyIgnored(fault, drawing.fleet) != nullptr || drawing.draws.OneIn(2);
}

std::vector<Fault> MenuOf(const Menu& menu) {
  return {{.length = menu.past_lease}};
}

}  // namespace

FaultKind FailProbeFault() {
  return {.name = "fail_probe",
          .summary = "fails the pod's liveness probe, or its readiness probe",
          .extent = Extent::kWindow,
          .evidence = EventKind::kProbeFailed,
          .defaults = FailProbe{},
          .read = ReadFields,
          .write = WriteFields,
          .why_ignored = WhyIgnored,
          .inject = Inject,
          .impose = Impose,
          .group = "pods",
          .draw = Draw,
          .menu = MenuOf,
          .needs_pod = true};
}

}  // namespace tenure::model
