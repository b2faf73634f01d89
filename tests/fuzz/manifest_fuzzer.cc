// Any text is refused with the file's name, or gives settings that can be used.

#include <cstddef>
#include <cstdint>
#include <string>

#include "lib/os/check.h"
#include "model/evidence/survey.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace evidence = tenure::evidence;
  const auto names_file = [](const absl::Status& status) {
    return status.ok() || std::string(status.message()).starts_with("yaml:");
  };
  evidence::Inventory inventory;
  TENURE_CHECK(names_file(inventory.Add(
      "yaml", std::string(reinterpret_cast<const char*>(data), size))));
  const evidence::Inspection survey = Survey(inventory);
  for (const absl::Status& error : survey.errors)
    TENURE_CHECK(names_file(error));
  for (const evidence::Finding& finding : survey.findings) {
    if (!finding.component) continue;
    TENURE_CHECK(evidence::SettingsOf(*finding.component->version,
                                      finding.component->found)
                     .retry_period > tenure::Duration(0));
  }
  return 0;
}
