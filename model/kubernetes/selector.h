// Label selectors and field selectors.

#ifndef TENURE_MODEL_KUBERNETES_SELECTOR_H_
#define TENURE_MODEL_KUBERNETES_SELECTOR_H_

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "nlohmann/json_fwd.hpp"

namespace tenure::model {

class Selector {
 public:
  // A field may be any path in the object.
  static absl::StatusOr<Selector> Parse(const std::string& labels,
                                        const std::string& fields);

  bool Matches(const nlohmann::json& object) const;
  // The one name that it allows, or "".
  std::string Name() const;

 private:
  struct Requirement {
    // Keys, from the top of the object.
    std::vector<std::string> path;
    // Empty: any value will do.
    std::set<std::string> values;
    bool negated = false;
    // An absent field equals "", but an absent label does not.
    bool is_field = false;
  };

  absl::Status AddLabels(const std::string& text);
  absl::Status AddFields(const std::string& text);

  std::vector<Requirement> requirements_;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_KUBERNETES_SELECTOR_H_
