// Turns changes into the lines of one watch.

#ifndef TENURE_MODEL_KUBERNETES_WATCH_H_
#define TENURE_MODEL_KUBERNETES_WATCH_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "model/kubernetes/object_store.h"
#include "model/kubernetes/target.h"
#include "model/world/network.h"
#include "nlohmann/json_fwd.hpp"

namespace tenure::model {

class Watch {
 public:
  Watch(ObjectStore& store, Target target)
      : store_(store), target_(std::move(target)) {}

  // The lock's present state is on its way, and is one of the first events.
  void AwaitLock() { awaits_lock_ = true; }
  // The first events, and from then on what has changed in the store.
  std::string TakeEvents();
  std::string OnLock(Delivery delivery, Version version,
                     const nlohmann::json& lock);

  // Its last line was an error.
  bool failed() const { return failed_; }
  const Target& target() const { return target_; }

 private:
  std::string Begin();
  std::string Show(const ObjectStore::Change& change) const;

  ObjectStore& store_;
  const Target target_;
  bool begun_ = false;
  // Nothing if that change is forgotten.
  std::optional<uint64_t> next_change_;
  bool awaits_lock_ = false;
  bool owes_bookmark_ = target_.watch_list;
  // As of its last event.
  Object lock_;
  bool failed_ = false;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_KUBERNETES_WATCH_H_
