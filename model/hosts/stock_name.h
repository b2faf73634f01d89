#ifndef TENURE_MODEL_HOSTS_STOCK_NAME_H_
#define TENURE_MODEL_HOSTS_STOCK_NAME_H_

#include <string>

#include "absl/strings/str_replace.h"
#include "model/scenario/scenario.h"

namespace tenure::model {

// The program of tests/libraries that stands for its elector, such as
// "client-go-0.28". Empty if the elector is not one of those libraries.
inline std::string StockProgramName(const Candidate& candidate) {
  const std::string& elector = candidate.elector;
  if (elector == "python") return "python-35";
  for (const char* library :
       {"client-go@", "controller-runtime@", "fabric8@", "python@"}) {
    if (elector.starts_with(library)) {
      return absl::StrReplaceAll(elector, {{"@v", "-"}, {"@", "-"}});
    }
  }
  return "";
}

}  // namespace tenure::model

#endif  // TENURE_MODEL_HOSTS_STOCK_NAME_H_
