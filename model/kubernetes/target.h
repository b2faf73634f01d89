// What a request is about, and the form in which it wants the answer.

#ifndef TENURE_MODEL_KUBERNETES_TARGET_H_
#define TENURE_MODEL_KUBERNETES_TARGET_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "lib/protocol.h"
#include "model/kubernetes/catalog.h"
#include "model/kubernetes/http_message.h"
#include "model/kubernetes/selector.h"
#include "nlohmann/json_fwd.hpp"

namespace tenure::model {

struct Target {
  enum class Form : uint8_t { kObject, kMetadata, kTable };

  // With no query, and no slash at the end.
  std::string path;
  // Whether the path has the shape of a collection, of whatever resource.
  bool is_collection = false;
  // Its resource is null if the catalog has none at the path. An empty
  // namespace is all of them.
  ObjectId id;
  std::string version;
  std::string subresource;

  Selector selector;
  Form form = Form::kObject;
  bool dry_run = false;
  bool watch = false;
  // The request's resourceVersion, after which a watch resumes.
  Version after = Version::kNone;
  // The watch starts from the present objects, and marks their end.
  bool watch_list = false;
  std::optional<Duration> watch_timeout;

  // For a collection: whether it may hold the object, and whether it does.
  bool MayHold(const ObjectId& other) const;
  bool Holds(const nlohmann::json& object) const;
};

// It sets the path and the id even if it refuses.
Refusal ParseTarget(const Catalog& catalog, const HttpRequest& request,
                    Target& target);

// These give stored objects in the target's version and form.
std::string ShowObject(const Target& target, const nlohmann::json& object);
std::string ShowList(const Target& target, nlohmann::json items,
                     Version version);
// `type` is ADDED, MODIFIED, DELETED or BOOKMARK.
std::string ShowEvent(const Target& target, const char* type,
                      const nlohmann::json& object);

std::string VersionText(Version version);

}  // namespace tenure::model

#endif  // TENURE_MODEL_KUBERNETES_TARGET_H_
