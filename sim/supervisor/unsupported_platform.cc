// Stands in for the supervisor on other processors.

#include "sim/supervisor/supervisor.h"

namespace tenure::sim::supervisor {

absl::StatusOr<std::unique_ptr<Supervisor>> Supervisor::Create(
    Options /*options*/) {  // NOLINT(performance-unnecessary-value-param)
  return absl::UnimplementedError(
      "virtual time for real programs needs Linux on x86-64; use such a "
      "machine");
}

std::string CallName(int number) { return std::to_string(number); }

}  // namespace tenure::sim::supervisor
