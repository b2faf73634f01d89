// Any text is refused with the file's name, or gives settings that can be used.

#include <cstddef>
#include <cstdint>
#include <string>

#include "lib/os/check.h"
#include "model/evidence/component.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace evidence = tenure::evidence;
  const auto names_file = [](const absl::Status& status) {
    return status.ok() || std::string(status.message()).starts_with("yaml:");
  };
  evidence::Inventory inventory;
  TENURE_CHECK(names_file(inventory.Add(
      "yaml", std::string(reinterpret_cast<const char*>(data), size))));
  for (const auto& [workload, pods] : inventory.Workloads()) {
    for (const auto& spec :
         tenure::kube::Member(PodSpecOf(*workload), "containers")) {
      const auto component =
          Recognise(inventory, *workload,
                    evidence::Container(inventory, *workload, spec));
      TENURE_CHECK(names_file(component.status()));
      if (!component.ok() || !*component) continue;
      TENURE_CHECK(
          evidence::SettingsOf(*(*component)->version, (*component)->found)
              .retry_period > tenure::Duration(0));
    }
  }
  return 0;
}
