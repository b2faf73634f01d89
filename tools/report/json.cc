#include "tools/report/json.h"

#include "absl/strings/escaping.h"
#include "lib/os/printable.h"
#include "nlohmann/json.hpp"

namespace tenure::report {

std::string Dump(const Json& json) {
  // The library leaves U+007F to U+009F as they are, for a terminal to obey.
  return os::ReplaceControls(
      json.dump(-1, ' ', false, Json::error_handler_t::replace),
      [](const std::string& control) {
        return "\\u00" +
               absl::BytesToHexString(control.substr(control.size() - 1));
      });
}

}  // namespace tenure::report
