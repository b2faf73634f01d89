#include "model/faults/fault_kind.h"
#include "model/scenario/field.h"

namespace tenure::model {
namespace {

void ReadFields(const Field<schema::Fault>& message, Scenario& /*scenario*/,
                Fault& fault) {
  const auto update = TENURE_FIELD(message, rolling_update);
  auto& [max_surge, max_unavailable, recreate] = fault.Get<RolloutStrategy>();
  Read(TENURE_FIELD(update, max_surge), max_surge, 0, kMaxCandidates);
  Read(TENURE_FIELD(update, max_unavailable), max_unavailable, 0,
       kMaxCandidates);
  Read(TENURE_FIELD(update, recreate), recreate);
  if (recreate && (max_surge || max_unavailable)) {
    TENURE_FIELD(update, recreate)
        .Fail("takes neither max_surge nor max_unavailable");
  }
}

void WriteFields(const Fault& fault, const Scenario& /*scenario*/,
                 schema::Fault& message) {
  const auto& [max_surge, max_unavailable, recreate] =
      fault.Get<RolloutStrategy>();
  schema::RollingUpdate& update = *message.mutable_rolling_update();
  if (max_surge) update.set_max_surge(*max_surge);
  if (max_unavailable) update.set_max_unavailable(*max_unavailable);
  if (recreate) update.set_recreate(true);
}

const char* WhyNoEffect(const Fault& fault) {
  const auto& strategy = fault.Get<RolloutStrategy>();
  return strategy.max_surge == 0 && strategy.max_unavailable == 0
             ? "Kubernetes refuses a max_surge and a max_unavailable that are "
               "both 0"
             : nullptr;
}

bool Inject(const Injection& on) {
  return on.controllers.deployments.StartRollout(
      on.target(), on.fault.Get<RolloutStrategy>());
}

}  // namespace

FaultKind RollingUpdateFault() {
  return {.name = "rolling_update",
          .summary = "replaces every pod of the Deployment",
          .extent = Extent::kInstant,
          .scope = Scope::kDeployment,
          .defaults = RolloutStrategy{},
          .read = ReadFields,
          .write = WriteFields,
          .why_no_effect = WhyNoEffect,
          .inject = Inject,
          .searched = WithPods,
          .group = "pods",
          .needs_pod = true};
}

}  // namespace tenure::model
