// Sends the same generated requests to the simulator's API server and to the
// real one. TENURE_SEED and TENURE_REQUESTS choose which, and how many.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iostream>
#include <map>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "gtest/gtest.h"
#include "lib/kube/json.h"
#include "tests/real/cluster.h"
#include "tests/real/fleet.h"
#include "tests/real/seen.h"
#include "tests/support/http_client.h"

namespace tenure::testing {
namespace {

using kube::HttpRequest;
using kube::Json;

// Each server numbers versions and uids in its own way, so a request says
// $VERSION, $OLD_VERSION, $UID or $OLD_UID and each side fills in its own.
class Generator {
 public:
  explicit Generator(uint64_t seed) : random_(seed) {}

  HttpRequest Next(const std::string& name) {
    const std::string path = absl::StrCat(kLeases, "/", name);
    const std::string dry_run = Chance(3) ? "?dryRun=All" : "";
    const size_t draw = random_() % 100;
    if (draw < 5) return {"GET", path};
    if (draw < 8) {
      return {"GET",
              absl::StrCat(kLeases, "?fieldSelector=metadata.name%3D", name)};
    }
    if (draw < 22) return {"POST", kLeases + dry_run, Body(Object(name, true))};
    if (draw < 62) return {"PUT", path + dry_run, Body(Object(name, false))};
    if (draw < 82) {
      return {"PATCH", path + dry_run, Body(MergePatch()),
              Chance(70) ? "application/merge-patch+json"
                         : "application/strategic-merge-patch+json"};
    }
    if (draw < 90) {
      return {"PATCH", path, Body(JsonPatch()), "application/json-patch+json"};
    }
    Json preconditions = Json::object();
    AddPreconditions(preconditions, 30);
    return {"DELETE", path, Json({{"preconditions", preconditions}}).dump()};
  }

 private:
  bool Chance(size_t percent) { return random_() % 100 < percent; }
  Json Pick(const std::vector<Json>& values) {
    return values[random_() % values.size()];
  }

  // Few enough good values that some writes change nothing.
  Json Value(const std::string& field) {
    const bool odd = Chance(6);
    if (field == "holderIdentity") {
      return odd ? Pick({nullptr, 7, "é \"ü\""}) : Pick({"a", "b", ""});
    }
    if (field == "leaseDurationSeconds") {
      return odd ? Pick({nullptr, 0, -1, 1.5, "15", 2147483647, 2147483648})
                 : Pick({15, 1});
    }
    if (field == "leaseTransitions") {
      return odd ? Pick({nullptr, -1, true}) : Pick({0, 1});
    }
    return odd ? Pick({nullptr, "", "2025-01-01T00:00:00Z",
                       "2025-01-01T00:00:00.123Z",
                       "0001-01-01T00:00:00.000000Z",
                       "2025-01-01T02:00:00.000000+02:00",
                       "9999-12-31T23:59:59.999999Z"})
               : Pick({"2025-01-01T00:00:00.000000Z",
                       "2025-01-01T00:00:02.000001Z"});
  }

  Json Spec(size_t percent) {
    Json spec = Json::object();
    for (const char* field : kFields) {
      if (Chance(percent)) spec[field] = Value(field);
    }
    if (Chance(3)) spec["unknown"] = 1;
    return spec;
  }

  void AddPreconditions(Json& object, size_t percent) {
    if (Chance(percent)) {
      object["resourceVersion"] =
          Chance(75) ? "$VERSION"
                     : Pick({"$OLD_VERSION", "$OLD_VERSION", "999999999"});
    }
    if (Chance(percent / 2)) object["uid"] = Chance(80) ? "$UID" : "$OLD_UID";
  }

  void AddForeignFields(Json& metadata) {
    for (const char* key : {"labels", "annotations"}) {
      if (Chance(15)) metadata[key] = {{Pick({"x", "y"}), Pick({"1", "2"})}};
    }
  }

  Json Object(const std::string& name, bool creates) {
    Json metadata = {{"name", Chance(2) ? "Other_Name" : name}};
    if (Chance(50)) metadata["namespace"] = Chance(3) ? "other" : "default";
    AddPreconditions(metadata, creates ? 8 : 90);
    if (!creates && Chance(4)) {
      metadata["resourceVersion"] = Pick({"", "0", "abc"});
    }
    AddForeignFields(metadata);
    Json object = {{"metadata", metadata}};
    if (Chance(97)) object["spec"] = Spec(90);
    if (Chance(90)) {
      object["apiVersion"] = "coordination.k8s.io/v1";
      object["kind"] = Chance(2) ? "Foo" : "Lease";
    }
    return object;
  }

  Json MergePatch() {
    Json metadata = Json::object();
    AddPreconditions(metadata, 50);
    AddForeignFields(metadata);
    if (Chance(5)) metadata["labels"] = nullptr;
    return {{"metadata", metadata}, {"spec", Spec(30)}};
  }

  Json JsonPatch() {
    Json steps = Json::array();
    if (Chance(60)) {
      steps.push_back({{"op", Pick({"test", "replace"})},
                       {"path", "/metadata/resourceVersion"},
                       {"value", Chance(70) ? "$VERSION" : "$OLD_VERSION"}});
    }
    const std::string field = kFields[random_() % std::size(kFields)];
    steps.push_back({{"op", Pick({"add", "replace", "remove"})},
                     {"path", "/spec/" + field},
                     {"value", Value(field)}});
    return steps;
  }

  // Now and then cut short.
  std::string Body(const Json& json) {
    const std::string text = json.dump();
    return Chance(1) ? text.substr(0, text.size() - 1) : text;
  }

  static constexpr const char* kFields[] = {
      "holderIdentity", "leaseDurationSeconds", "acquireTime", "renewTime",
      "leaseTransitions"};
  std::mt19937_64 random_;
};

// One server's dealings with one Lease.
class Side {
 public:
  explicit Side(std::function<Answer(const HttpRequest&)> serve)
      : serve_(std::move(serve)) {}

  // The status, the reason and the object, in a form that can be compared.
  Json Send(HttpRequest request) {
    absl::StrReplaceAll({{"$VERSION", versions_.latest()},
                         {"$OLD_VERSION", versions_.previous()},
                         {"$UID", uids_.latest()},
                         {"$OLD_UID", uids_.previous()}},
                        &request.body);
    const Answer answer = serve_(request);
    const bool dry_run = request.path.find("dryRun") != std::string::npos;
    Json body = Json::parse(answer.body);
    Json result = {{"status", answer.status}, {"kind", body["kind"]}};
    if (body["kind"] == "Status") {
      result["reason"] = body["reason"];
    } else if (body["kind"] == "Lease") {
      result["object"] = Comparable(body, dry_run);
    } else {
      for (Json& item : body["items"]) {
        result["items"] += Comparable(item, false);
      }
    }
    return result;
  }

 private:
  Json Comparable(Json& lease, bool dry_run) {
    Json& metadata = lease["metadata"];
    // The fake keeps no such bookkeeping, and no elector reads it.
    metadata.erase("managedFields");
    metadata.erase("creationTimestamp");
    if (dry_run) {
      // It may show a uid that will never exist.
      metadata.erase("uid");
    } else {
      metadata["uid"] = uids_.Number(metadata["uid"]);
    }
    if (metadata.contains("resourceVersion")) {
      metadata["resourceVersion"] =
          versions_.Number(metadata["resourceVersion"]);
    }
    return {{"metadata", metadata}, {"spec", lease["spec"]}};
  }

  std::function<Answer(const HttpRequest&)> serve_;
  Seen versions_{"999999998"};
  Seen uids_{"00000000-0000-0000-0000-000000000000"};
};

TEST(DifferentialTest, TheFakeServerAnswersAsTheRealOneDoes) {
  constexpr int kRequestsPerLease = 50;
  constexpr int kMaxDisagreements = 20;
  const int seed = Setting("TENURE_SEED", 1);
  const int total = Setting("TENURE_REQUESTS", 5000);
  Generator generator(seed);
  model::HttpClient client;
  std::map<int, int> statuses;
  int sent = 0;
  int disagreements = 0;
  while (sent < total && disagreements < kMaxDisagreements) {
    const std::string name = absl::StrCat("differential-", seed, "-", sent);
    Side real([](const HttpRequest& request) {
      return Cluster::Shared().Call(request);
    });
    Side fake([&](const HttpRequest& request) {
      const model::HttpResponse response =
          client.Call(name, {.method = request.method,
                             .target = request.path,
                             .content_type = request.content_type,
                             .body = request.body});
      return Answer{response.status, response.body};
    });
    const HttpRequest read{.path = absl::StrCat(kLeases, "/", name)};
    Json stored;
    for (int i = 0; i < kRequestsPerLease && sent < total; ++i) {
      const HttpRequest request = generator.Next(name);
      ++sent;
      const Json by_real = {real.Send(request), real.Send(read)};
      const Json by_fake = {fake.Send(request), fake.Send(read)};
      ++statuses[by_real[0]["status"]];
      if (by_real != by_fake) {
        ++disagreements;
        ADD_FAILURE() << request.method << " " << request.path << " "
                      << request.content_type << "\n"
                      << request.body << "\nbefore: " << stored
                      << "\nreal: " << by_real << "\nfake: " << by_fake;
        break;  // The two Leases may differ now, so start on another.
      }
      stored = by_real[1];
    }
  }
  std::cout << "seed " << seed << ": " << sent << " requests, " << disagreements
            << " disagreements; by status " << Json(statuses) << "\n";
  for (const int status : {200, 201, 400, 404, 409, 422}) {
    EXPECT_GT(statuses[status], total / 100)
        << "too few requests got " << status;
  }
}

}  // namespace
}  // namespace tenure::testing
