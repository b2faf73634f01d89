#include "model/faults/fault_kind.h"
#include "model/scenario/field.h"

namespace tenure::model {
namespace {

struct StaleReads {
  Duration lag{0};
};

void ReadFields(const Field<schema::Fault>& message, Scenario& /*scenario*/,
                Fault& fault) {
  Read(TENURE_FIELD(TENURE_FIELD(message, stale_reads), lag),
       fault.Get<StaleReads>().lag);
}

void WriteFields(const Fault& fault, const Scenario& /*scenario*/,
                 schema::Fault& message) {
  message.mutable_stale_reads()->set_lag(
      sim::FormatDuration(fault.Get<StaleReads>().lag));
}

const char* WhyNoEffect(const Fault& fault) {
  if (fault.only == Only::kWrite) return "stale_reads hits only reads";
  return fault.Get<StaleReads>().lag == Duration(0)
             ? "it needs a `lag`, as in stale_reads { lag: \"5s\" }"
             : nullptr;
}

void Impose(const ActiveFault& /*active*/, Conditions& conditions) {
  conditions.link.faulty = true;
}

Effect Intercept(const Interception& request) {
  Duration& lag = request.treatment.lag;
  lag = std::max(lag, request.active.fault->Get<StaleReads>().lag);
  return Effect::kAffected;
}

void Draw(const Drawing& drawing, Fault& fault) {
  fault.Get<StaleReads>().lag = drawing.duration();
}

std::vector<Fault> MenuOf(const Menu& menu) {
  return {{.parameters = StaleReads{menu.past_deadline.low},
           .only = Only::kRead,
           .count = 1}};
}

std::vector<FaultTime> Times(Fault& fault) {
  Duration* lag = &fault.Get<StaleReads>().lag;
  return {{lag, lag}};
}

}  // namespace

FaultKind StaleReadsFault() {
  return {.name = "stale_reads",
          .summary = "serves reads and watches from the past",
          .extent = Extent::kRequests,
          .selects = Only::kRead,
          .looks_back = true,
          .defaults = StaleReads{},
          .read = ReadFields,
          .write = WriteFields,
          .why_no_effect = WhyNoEffect,
          .impose = Impose,
          .intercept = Intercept,
          .searched = Always,
          .group = "server",
          .draw = Draw,
          .menu = MenuOf,
          .times = Times,
          .rarity = Rarity::kRare};
}

}  // namespace tenure::model
