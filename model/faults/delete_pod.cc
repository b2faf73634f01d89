#include "model/faults/fault_kind.h"
#include "model/scenario/field.h"

namespace tenure::model {
namespace {

struct DeletePod {
  bool force = false;
};

void ReadFields(const Field<schema::Fault>& message, Scenario& /*scenario*/,
                Fault& fault) {
  Read(TENURE_FIELD(TENURE_FIELD(message, delete_pod), force),
       fault.Get<DeletePod>().force);
}

void WriteFields(const Fault& fault, const Scenario& /*scenario*/,
                 schema::Fault& message) {
  if (fault.Get<DeletePod>().force) {
    message.mutable_delete_pod()->set_force(true);
  }
}

bool Inject(const Injection& on) {
  return on.controllers.pods.Delete(on.target(),
                                    on.fault.Get<DeletePod>().force);
}

}  // namespace

FaultKind DeletePodFault() {
  return {.name = "delete_pod",
          .summary = "deletes the pod, and its Deployment creates another",
          .extent = Extent::kInstant,
          .defaults = DeletePod{},
          .read = ReadFields,
          .write = WriteFields,
          .inject = Inject,
          .searched = WithPods,
          .group = "pods",
          .needs_pod = true};
}

}  // namespace tenure::model
