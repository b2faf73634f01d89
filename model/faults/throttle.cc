#include "model/faults/fault_kind.h"
#include "model/scenario/field.h"

namespace tenure::model {
namespace {

// A container with a tenth of the CPU that it wants, under the kernel's usual
// period of 100 ms.
constexpr Throttling kUsual = {
    sim::Range::Exactly(std::chrono::milliseconds(90)),
    std::chrono::milliseconds(10)};

void ReadFields(const Field<schema::Fault>& message, Scenario& /*scenario*/,
                Fault& fault) {
  const auto throttle = TENURE_FIELD(message, throttle);
  auto& [stall, run] = fault.Get<Throttling>();
  Read(TENURE_FIELD(throttle, stall), stall);
  Read(TENURE_FIELD(throttle, run), run);
  if (run < std::chrono::milliseconds(1)) {
    TENURE_FIELD(throttle, run).Fail("must be at least 1ms");
  }
}

void WriteFields(const Fault& fault, const Scenario& /*scenario*/,
                 schema::Fault& message) {
  const auto& [stall, run] = fault.Get<Throttling>();
  message.mutable_throttle()->set_stall(sim::FormatRange(stall));
  message.mutable_throttle()->set_run(sim::FormatDuration(run));
}

const char* WhyNoEffect(const Fault& fault) {
  return fault.Get<Throttling>().stall.high == Duration(0)
             ? "its `stall` is zero"
             : nullptr;
}

void Impose(const ActiveFault& active, Conditions& conditions) {
  conditions.throttling = active.fault->Get<Throttling>();
}

void Draw(const Drawing& drawing, Fault& fault) {
  fault.Get<Throttling>().stall = sim::Range::Exactly(drawing.duration());
}

std::vector<Fault> MenuOf(const Menu& menu) {
  return {{.parameters = Throttling{menu.brief, kUsual.run},
           .length = menu.past_lease}};
}

std::vector<FaultTime> Times(Fault& fault) {
  sim::Range& stall = fault.Get<Throttling>().stall;
  return {{&stall.low, &stall.high}};
}

}  // namespace

FaultKind ThrottleFault() {
  return {.name = "throttle",
          .summary = "starves the process of CPU: it stalls and runs by turns",
          .extent = Extent::kWindow,
          .evidence = EventKind::kFrozen,
          .defaults = kUsual,
          .read = ReadFields,
          .write = WriteFields,
          .why_no_effect = WhyNoEffect,
          .impose = Impose,
          .draw = Draw,
          .menu = MenuOf,
          .times = Times,
          .on_process_alone = true};
}

}  // namespace tenure::model
