// Counts the rare paths that runs reached, in the core and in the world.

#ifndef TENURE_MODEL_WORLD_COVERAGE_H_
#define TENURE_MODEL_WORLD_COVERAGE_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "lib/probe.h"

namespace tenure::model {

enum class WorldProbe : uint8_t {
  kAbandonedWriteApplied,
  kDeadProcessWriteApplied,
  kReplySwallowed,
  kDeliveredAfterPartition,
  kDeliveredAfterThaw,
  kStaleReadServed,
  kBystanderWrote,
  kDeletedUnderLeader,
  kThawedPastTerm,
  kWindDownCutShort,
  kWriteFenced,
  kRestarted,
};

inline constexpr auto kWorldProbeNames = std::to_array<std::string_view>({
    "abandoned_write_applied",
    "dead_process_write_applied",
    "reply_swallowed",
    "delivered_after_partition",
    "delivered_after_thaw",
    "stale_read_served",
    "bystander_wrote",
    "deleted_under_leader",
    "thawed_past_term",
    "wind_down_cut_short",
    "write_fenced",
    "restarted",
});
static_assert(kWorldProbeNames.size() ==
              static_cast<size_t>(WorldProbe::kRestarted) + 1);

struct Coverage {
  std::array<uint64_t, kProbeNames.size()> core{};
  std::array<uint64_t, kWorldProbeNames.size()> world{};

  uint64_t& operator[](Probe probe) { return core[static_cast<size_t>(probe)]; }
  uint64_t& operator[](WorldProbe probe) {
    return world[static_cast<size_t>(probe)];
  }

  Coverage& operator+=(const Coverage& other) {
    for (size_t i = 0; i < core.size(); ++i) core[i] += other.core[i];
    for (size_t i = 0; i < world.size(); ++i) world[i] += other.world[i];
    return *this;
  }
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_WORLD_COVERAGE_H_
