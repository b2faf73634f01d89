#ifndef TENURE_MODEL_EVENTS_HOLDER_CHANGES_H_
#define TENURE_MODEL_EVENTS_HOLDER_CHANGES_H_

#include <utility>
#include <vector>

#include "model/events/event.h"

namespace tenure::model {

// Finds the writes that pass a Lease from one name to another, directly or by
// way of a release.
class HolderChanges {
 public:
  // Takes every kLeaseChanged and kLeaseDeleted, in order.
  bool IsChange(const Event& event) {
    const Holder holder = event.new_holder();
    if (holder.empty()) return false;
    if (static_cast<size_t>(event.value) >= last_.size()) {
      last_.resize(event.value + 1);
    }
    const Holder last = std::exchange(last_[event.value], holder);
    const bool is_first = last.empty() && event.old_holder().empty();
    return !is_first && holder != last && holder != event.old_holder();
  }

 private:
  // By Lease.
  std::vector<Holder> last_;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_EVENTS_HOLDER_CHANGES_H_
