// The API server's rules for every object but the lock. It has no schemas, so
// it neither validates nor fills in defaults. docs/programs.md lists what is
// left out.

#ifndef TENURE_MODEL_KUBERNETES_OBJECT_API_H_
#define TENURE_MODEL_KUBERNETES_OBJECT_API_H_

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "model/kubernetes/catalog.h"
#include "model/kubernetes/http_message.h"
#include "model/kubernetes/object_store.h"
#include "model/kubernetes/target.h"
#include "nlohmann/json_fwd.hpp"

namespace tenure::model {

class ObjectApi {
 public:
  ObjectApi(Catalog& catalog, ObjectStore& store)
      : catalog_(catalog), store_(store) {}

  // Adds an object that exists before the run, status and all.
  absl::Status Seed(nlohmann::json object, WallTime now);

  // Any request but a watch. The target has a resource.
  HttpResponse Serve(const Target& target, const HttpRequest& request,
                     WallTime now);

 private:
  using Json = nlohmann::json;

  HttpResponse Dispatch(const Target& target, const HttpRequest& request,
                        bool& lost_fields);
  HttpResponse Create(const Target& target, Json object);
  HttpResponse Update(const Target& target, Json object);
  HttpResponse Patch(const Target& target, const HttpRequest& request);
  HttpResponse Delete(const Target& target, const Json& options);
  HttpResponse DeleteCollection(const Target& target);
  HttpResponse Commit(const Target& target, int status, Json object);
  void Initialise(const ObjectId& id, Json& object);

  Catalog& catalog_;
  ObjectStore& store_;
  // Of the request that is being served.
  WallTime now_;
  uint32_t created_ = 0;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_KUBERNETES_OBJECT_API_H_
