#include "model/kubernetes/watch.h"

#include <memory>

#include "lib/kube/json.h"

namespace tenure::model {
namespace {

using kube::Json;

// An object that leaves or enters the selection is deleted from it, or added.
// Null if there is nothing to tell.
const char* EventType(bool matched, bool matches) {
  if (matches) return matched ? "MODIFIED" : "ADDED";
  return matched ? "DELETED" : nullptr;
}

}  // namespace

std::string Watch::Begin() {
  if (target_.after != Version::kNone) {
    next_change_ = store_.FirstChangeAfter(target_.after);
    return "";
  }
  next_change_ = store_.changes();
  std::string lines;
  for (const Json& object : store_.List(target_)) {
    lines += ShowEvent(target_, "ADDED", object);
  }
  return lines;
}

std::string Watch::TakeEvents() {
  std::string lines = std::exchange(begun_, true) ? "" : Begin();
  failed_ = !next_change_ || (*next_change_ < store_.changes() &&
                              store_.change(*next_change_) == nullptr);
  if (failed_) return ErrorEvent(http::kGone);
  for (; *next_change_ < store_.changes(); ++*next_change_) {
    lines += Show(*store_.change(*next_change_));
  }
  if (!awaits_lock_ && std::exchange(owes_bookmark_, false)) {
    const Json metadata = {
        {"resourceVersion", VersionText(store_.Checkpoint())},
        {"annotations", {{"k8s.io/initial-events-end", "true"}}}};
    lines += ShowEvent(target_, "BOOKMARK", {{"metadata", metadata}});
  }
  return lines;
}

std::string Watch::Show(const ObjectStore::Change& change) const {
  if (change.resource != target_.id.resource) return "";
  const bool matches = change.after && target_.Holds(*change.after);
  const char* type =
      EventType(change.before && target_.Holds(*change.before), matches);
  if (type == nullptr) return "";
  Json object = matches ? *change.after : *change.before;
  object["metadata"]["resourceVersion"] = VersionText(change.version);
  return ShowEvent(target_, type, object);
}

std::string Watch::OnLock(Delivery delivery, Version version,
                          const Json& lock) {
  awaits_lock_ = false;
  const Object before =
      std::exchange(lock_, std::make_shared<const Json>(lock));
  // A watch that resumes has not seen the lock's earlier state.
  return Show({.resource = target_.id.resource,
               .version = version,
               .before = delivery == Delivery::kAdded
                             ? nullptr
                             : (before ? before : lock_),
               .after = delivery == Delivery::kDeleted ? nullptr : lock_});
}

}  // namespace tenure::model
