// What an elector is doing. docs/architecture.md draws the transitions.

#ifndef TENURE_LIB_CORE_ROLE_H_
#define TENURE_LIB_CORE_ROLE_H_

#include <cstdint>

namespace tenure::core {

enum class Role : uint8_t {
  // No term and no work. It watches the Lease, and takes it once it is free.
  kFollower,
  // It renews the Lease, and its work runs.
  kLeader,
  // It has told its work to stop, and renews until the work has.
  kSteppingDown,
  // The deadline has passed, and its work waits. It tries to renew the same
  // record, but never takes or creates one.
  kPaused,
  // The term is over, but the work is not. It neither releases nor competes.
  kDraining,
  // Its work is gone. It gives back the Lease, if it has it, before it
  // finishes.
  kShuttingDown,
  kFinished,
};

constexpr bool HasTerm(Role role) {
  return role == Role::kLeader || role == Role::kSteppingDown;
}

constexpr bool IsTransition(Role from, Role to) {
  switch (from) {
    case Role::kFollower:
      return to == Role::kLeader || to == Role::kShuttingDown;
    case Role::kLeader:
      return to == Role::kSteppingDown || to == Role::kPaused ||
             to == Role::kDraining;
    case Role::kPaused:
      return to == Role::kLeader || to == Role::kDraining;
    case Role::kSteppingDown:
      return to == Role::kDraining;
    case Role::kDraining:
      return to == Role::kFollower;
    case Role::kShuttingDown:
      return to == Role::kFinished;
    case Role::kFinished:
      return false;
  }
  return false;
}

}  // namespace tenure::core

#endif  // TENURE_LIB_CORE_ROLE_H_
