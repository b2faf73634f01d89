// Sends the same generated requests, over TLS, to `tenure live` and to the real
// API server, and compares the answers and what the watches see.

#include <curl/curl.h>

#include <algorithm>
#include <future>
#include <iostream>
#include <map>
#include <memory>
#include <random>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "gtest/gtest.h"
#include "lib/kube/json.h"
#include "tests/real/cluster.h"
#include "tests/real/fleet.h"
#include "tests/real/seen.h"

namespace tenure::testing {
namespace {

using kube::Json;

constexpr char kJson[] = "application/json";
constexpr char kMerge[] = "application/merge-patch+json";
// The last write of a round carries it, and each watch ends on seeing it.
constexpr char kLastWrite[] = "last-write";

struct Ask {
  std::string method = "GET";
  std::string path;
  std::string body;
  std::string content_type = kJson;
  std::string accept = kJson;
  bool until_last_write = false;
};

struct Server {
  std::string url;
  std::string authority;
  std::string key;

  Answer Call(const Ask& ask) const {
    Answer answer;
    const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl(
        curl_easy_init(), curl_easy_cleanup);
    const std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(
        curl_slist_append(
            curl_slist_append(nullptr, ("Accept: " + ask.accept).c_str()),
            ("Content-Type: " + ask.content_type).c_str()),
        curl_slist_free_all);
    const auto set = [&](CURLoption option, auto value) {
      curl_easy_setopt(curl.get(), option, value);
    };
    const std::string address = url + ask.path;
    set(CURLOPT_URL, address.c_str());
    set(CURLOPT_NOPROXY, "*");
    set(CURLOPT_TIMEOUT, 120L);
    set(CURLOPT_CAINFO, authority.c_str());
    if (!key.empty()) {
      set(CURLOPT_SSLCERT, authority.c_str());
      set(CURLOPT_SSLKEY, key.c_str());
    }
    set(CURLOPT_CUSTOMREQUEST, ask.method.c_str());
    set(CURLOPT_HTTPHEADER, headers.get());
    if (!ask.body.empty()) set(CURLOPT_POSTFIELDS, ask.body.c_str());
    set(CURLOPT_WRITEDATA, &answer.body);
    set(CURLOPT_WRITEFUNCTION,
        ask.until_last_write ? CollectUntilLastWrite : Collect);
    curl_easy_perform(curl.get());
    long status = 0;
    curl_easy_getinfo(curl.get(), CURLINFO_RESPONSE_CODE, &status);
    answer.status = static_cast<int>(status);
    return answer;
  }

  static size_t Collect(char* bytes, size_t /*one*/, size_t size,
                        std::string* body) {
    body->append(bytes, size);
    return size;
  }

  static size_t CollectUntilLastWrite(char* bytes, size_t /*one*/, size_t size,
                                      std::string* body) {
    body->append(bytes, size);
    const bool ended = body->ends_with("}\n") &&

                       absl::StrContains(*body, kLastWrite);
    return ended ? 0 : size;
  }
};

Server RealServer() {
  const Cluster& cluster = Cluster::Shared();
  return {absl::StrCat("https://127.0.0.1:", cluster.port()),
          cluster.certificate_file(), cluster.key_file()};
}

constexpr char kCrd[] = R"({"apiVersion": "apiextensions.k8s.io/v1",
  "kind": "CustomResourceDefinition", "metadata": {"name": "widgets.example.com"},
  "spec": {"group": "example.com", "scope": "Namespaced",
    "names": {"plural": "widgets", "kind": "Widget", "shortNames": ["wd"]},
    "versions": [{"name": "v1", "served": true, "storage": true,
      "subresources": {"status": {}}, "schema": {"openAPIV3Schema":
        {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}}]}})";

// `tenure live`, with a program that only says where its server is.
class FakeServer {
 public:
  explicit FakeServer(const std::string& lock) {
    dir_.Write("crd.json", kCrd);
    const std::string file = dir_.Write(
        "s.txtpb", absl::StrCat(R"-(duration: "10m" network { latency: "0s" }
          cluster { manifests: "crd.json" }
          candidate { program { )-",
                                lock.empty() ? "" : "lock: '" + lock + "'", R"-(
            command: ["sh", "-c", "echo $SERVER $CA_FILE ready >$SCENARIO_DIR/at; sleep 600"] } })-"));
    tenure_ = std::make_unique<Child>(
        std::vector<std::string>{"tools/tenure", "live", file},
        dir_.Path("out"), std::vector<std::string>{"TMPDIR=" + dir_.Path("")});
    EXPECT_TRUE(Eventually([&] {
      return dir_.Read("at").ends_with("ready\n");
    })) << dir_.Read("out");
  }

  Server server() const {
    const std::vector<std::string> words = absl::StrSplit(dir_.Read("at"), ' ');
    return {words.at(0), words.at(1)};
  }

 private:
  TempDir dir_;
  std::unique_ptr<Child> tenure_;
};

struct Kind {
  // It is also the namespace.
  std::string name;
  std::string api_version;
  std::string plural;
  std::string kind;
  // Whether the object "a" is the lock.
  bool is_lock = false;

  std::string Collection() const {
    return absl::StrCat(api_version == "v1" ? "/api/" : "/apis/", api_version,
                        "/namespaces/", name, "/", plural);
  }
};

class Generator {
 public:
  Generator(const Kind& kind, uint64_t seed) : kind_(kind), random_(seed) {}

  // Sets `name` to the object that it is about.
  Ask Next(std::string& name) {
    name = Pick({"a", "a", "b", "c"});
    const std::string all = kind_.Collection();
    std::string one = all + "/" + name;
    const size_t draw = random_() % 100;
    if (draw < 5) return {.path = one};
    if (draw < 20) return List();
    if (draw < 35) return {"POST", all, Object(name, /*creates=*/true).dump()};
    if (draw < 43) {
      return {"DELETE", one, Json{{"preconditions", Preconditions(30)}}.dump()};
    }
    if (kind_.kind == "Widget" && Chance(30)) one += "/status";
    if (Chance(5)) one += "?dryRun=All";
    if (draw < 65) return {"PUT", one, Object(name, /*creates=*/false).dump()};
    if (draw < 75) {
      const Json step = {{"op", Pick({"add", "remove", "test"})},
                         {"path", "/metadata/labels/x"},
                         {"value", Pick({"1", "2"})}};
      return {"PATCH", one, Json::array({step}).dump(),
              "application/json-patch+json"};
    }
    Json patch = Chance(50) ? Content() : Json::object();
    patch["metadata"] = Preconditions(30);
    if (Chance(60))
      patch["metadata"]["labels"][Pick({"x", "y"})] = Pick({"1", "2", nullptr});
    // The lock keeps finalizers too, which a recording checks.
    if (!(kind_.is_lock && name == "a") && Chance(25)) {
      patch["metadata"]["finalizers"] =
          Pick({nullptr, nullptr, Json::array({"example.com/hold"})});
    }
    return {"PATCH", one, patch.dump(),
            Chance(75) ? kMerge : "application/strategic-merge-patch+json"};
  }

  Json Object(const std::string& name, bool creates) {
    Json object = Content();
    object["metadata"].update(Preconditions(creates ? 0 : 85));
    object["metadata"]["name"] = name;
    if (Chance(70))
      object["metadata"]["labels"] = {{Pick({"x", "y"}), Pick({"1", "2"})}};
    object["apiVersion"] = kind_.api_version;
    object["kind"] = kind_.kind;
    return object;
  }

 private:
  bool Chance(size_t percent) { return random_() % 100 < percent; }
  Json Pick(const std::vector<Json>& values) {
    return values[random_() % values.size()];
  }

  Ask List() {
    const std::string query =
        Pick({"", "labelSelector=x", "labelSelector=!x",
              "labelSelector=x%3D1,y!%3D2", "labelSelector=x+in+(1,2)",
              "labelSelector=x+notin+(1),y", "labelSelector=x+in",
              "fieldSelector=metadata.name%3D%3Da",
              "fieldSelector=metadata.name!%3Da&labelSelector=x%3D%3D2",
              "fieldSelector=metadata.namespace%3Dnone,metadata.name%3Da"});
    return {.path = kind_.Collection() + "?" + query,
            .accept = Chance(75)
                          ? kJson
                          : "application/json;as=PartialObjectMetadataList;"
                            "g=meta.k8s.io;v=v1"};
  }

  Json Preconditions(size_t percent) {
    Json fields = Json::object();
    if (Chance(percent)) {
      fields["resourceVersion"] = Chance(80) ? "$VERSION" : "$OLD_VERSION";
    }
    return fields;
  }

  Json Content() {
    const Json value = Pick({"p", "q"});
    Json content = {{"metadata", Json::object()}};
    if (kind_.kind == "Lease") {
      content["spec"] = {{"holderIdentity", value},
                         {"leaseDurationSeconds", Chance(5) ? 0 : 15}};
    } else if (kind_.kind == "Widget") {
      content["spec"] = {{"color", value}};
      content["status"] = {{"seen", Pick({1, 2})}};
    } else if (kind_.kind == "Secret") {
      content["type"] = "Opaque";
      content["stringData"] = {{Pick({"k", "l"}), value}};
    } else {
      content["data"] = {{Pick({"k", "l"}), value}};
    }
    if (kind_.kind == "ConfigMap" && Chance(80)) {
      content["metadata"]["annotations"]
             ["control-plane.alpha.kubernetes.io/leader"] = absl::StrCat(
                 R"({"renewTime": "2026-01-01 00:00:0)", random_() % 3,
                 R"(", "leaseDurationSeconds": "17", "holderIdentity": )",
                 value.dump(), "}");
    }
    return content;
  }

  const Kind& kind_;
  std::mt19937_64 random_;
};

// One server's answers, in a form that can be compared.
class Side {
 public:
  explicit Side(Server server) : server_(std::move(server)) {}

  Json Send(Ask ask, const std::string& name) {
    const Seen& versions = Versions(name);
    absl::StrReplaceAll({{"$VERSION", versions.latest()},
                         {"$OLD_VERSION", versions.previous()}},
                        &ask.body);
    const Answer answer = server_.Call(ask);
    Json body = Json::parse(answer.body);
    Json result = {{"status", answer.status}, {"kind", body["kind"]}};
    if (body["kind"] == "Status") {
      result["reason"] = body["reason"];
    } else if (body.contains("items")) {
      for (const Json& item : body["items"])
        result["items"] += Comparable(item);
    } else {
      result["object"] = Comparable(body, /*may_repeat=*/answer.status == 200);
    }
    return result;
  }

  // The events of each object, in order.
  Json Events(const Answer& watch) {
    Json events = {{"status", watch.status}};
    for (const absl::string_view line :
         absl::StrSplit(watch.body, '\n', absl::SkipEmpty())) {
      Json event = Json::parse(line);
      const std::string name = event["object"]["metadata"].value("name", "");
      if (event["type"] == "MODIFIED" &&
          bookkeeping_.contains(
              event["object"]["metadata"]["resourceVersion"])) {
        continue;
      }
      events[name] += {event["type"], Comparable(event["object"])};
    }
    return events;
  }

  const Server& server() const { return server_; }

 private:
  Seen& Versions(const std::string& name) {
    return versions_.try_emplace(name, "999999998").first->second;
  }

  Json Comparable(Json object, bool may_repeat = false) {
    // The real server leaves these out of the items of some lists.
    object.erase("kind");
    object.erase("apiVersion");
    Json& metadata = object["metadata"];
    const Json managers = metadata["managedFields"];
    const std::string name = metadata.value("name", "");
    const std::string version = metadata.value("resourceVersion", "");
    for (const char* key :
         {"managedFields", "deletionGracePeriodSeconds", "resourceVersion"}) {
      metadata.erase(key);
    }
    for (const char* key : {"uid", "creationTimestamp", "deletionTimestamp"}) {
      metadata[key] = metadata.contains(key);
    }
    Seen& versions = Versions(name);
    if (!versions.Has(version)) {
      // The fake has no managedFields, and so no write that changes them alone.
      const auto before = std::exchange(latest_[name], {object, managers});
      if (before.first == object && before.second != managers && may_repeat) {
        versions.RenameLatest(version);
        bookkeeping_.insert(version);
      }
    }
    metadata["resourceVersion"] = versions.Number(version);
    return object;
  }

  const Server server_;
  std::map<std::string, Seen> versions_;
  // By name: the object, and its managedFields.
  std::map<std::string, std::pair<Json, Json>> latest_;
  std::set<std::string> bookkeeping_;
};

class ClusterDifferentialTest : public ::testing::TestWithParam<Kind> {
 protected:
  static void SetUpTestSuite() {
    const Server real = RealServer();
    real.Call({"POST",
               "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
               kCrd});
    ASSERT_TRUE(Eventually([&] {
      return absl::StrContains(real.Call({.path = "/apis"}).body,
                               "example.com") &&
             real.Call({.path = "/apis/example.com/v1/widgets"}).status == 200;
    }));
  }
};

std::vector<std::future<Answer>> OpenWatches(const Server& server,
                                             const Kind& kind) {
  const std::string version =
      Json::parse(server.Call({.path = kind.Collection()})
                      .body)["metadata"]["resourceVersion"];
  std::vector<std::future<Answer>> watches;
  for (const char* query : {"watch=True", "watch=1&labelSelector=x%3D1",
                            "watch=true&fieldSelector=metadata.name%3Da"}) {
    const Ask ask{.path = absl::StrCat(kind.Collection(), "?resourceVersion=",
                                       version, "&", query),
                  .until_last_write = true};
    watches.push_back(std::async(std::launch::async,
                                 [server, ask] { return server.Call(ask); }));
  }
  return watches;
}

TEST_P(ClusterDifferentialTest, RequestsAndWatchesAgree) {
  const Kind& kind = GetParam();
  const int total = Setting("TENURE_REQUESTS", 5000) / 20;
  const FakeServer tenure(kind.is_lock ? kind.plural + "/" + kind.name + "/a"
                                       : "leases/default/elsewhere");
  Side real(RealServer());
  Side fake(tenure.server());
  real.server().Call({"POST", "/api/v1/namespaces",
                      Json{{"metadata", {{"name", kind.name}}}}.dump()});
  auto real_watches = OpenWatches(real.server(), kind);
  auto fake_watches = OpenWatches(fake.server(), kind);

  Generator generator(kind, Setting("TENURE_SEED", 1));
  std::map<int, int> statuses;
  const auto send = [&](const Ask& ask, const std::string& name) {
    const Json by_real = real.Send(ask, name);
    ++statuses[by_real["status"]];
    EXPECT_EQ(by_real, fake.Send(ask, name))
        << ask.method << " " << ask.path << " " << ask.content_type << "\n"
        << ask.body;
  };
  for (int i = 0; i < total && !HasFailure(); ++i) {
    std::string name;
    const Ask ask = generator.Next(name);
    send(ask, name);
  }

  send({"POST", kind.Collection(), generator.Object("a", true).dump()}, "a");
  const Json last = {
      {"metadata", {{"labels", {{"x", "1"}, {kLastWrite, "1"}}}}}};
  send({"PATCH", kind.Collection() + "/a", last.dump(), kMerge}, "a");
  size_t events = 0;
  for (size_t i = 0; i < real_watches.size(); ++i) {
    const Answer watched = real_watches[i].get();
    events += std::ranges::count(watched.body, '\n');
    const Json by_real = real.Events(watched);
    EXPECT_EQ(Json::diff(by_real, fake.Events(fake_watches[i].get())),
              Json::array())
        << "watch " << i;
  }
  // A watch from the present, which the server ends.
  const Ask brief{.path = kind.Collection() +
                          "?watch=true&resourceVersion=0&timeoutSeconds=1"};
  EXPECT_EQ(real.Events(real.server().Call(brief)),
            fake.Events(fake.server().Call(brief)));
  std::cout << kind.name << ": " << events << " watch events; by status "
            << Json(statuses) << "\n";
  EXPECT_GT(events, static_cast<size_t>(total / 4));
  for (const int status : {200, 201, 404, 409})
    EXPECT_GT(statuses[status], 0) << status;
}

// Each resource that the fake lists is described as the real server describes
// it.
TEST_F(ClusterDifferentialTest, DiscoveryAgrees) {
  const FakeServer tenure("");
  const auto get = [](const Server& server, const std::string& path) {
    return Json::parse(server.Call({.path = path}).body);
  };
  const auto by_name = [](const Json& list) {
    std::map<std::string, Json> entries;
    for (const Json& entry : list) entries[entry["name"]] = entry;
    return entries;
  };
  const Json groups = get(tenure.server(), "/apis")["groups"];
  EXPECT_EQ(by_name(groups), by_name(get(RealServer(), "/apis")["groups"]));
  std::vector<std::string> paths = {"/api/v1"};
  for (const Json& group : groups) {
    const std::string path = "/apis/" + group["name"].get<std::string>();
    EXPECT_EQ(get(tenure.server(), path), get(RealServer(), path));
    for (const Json& version : group["versions"]) {
      paths.push_back(path + "/" + version["version"].get<std::string>());
    }
  }
  int compared = 0;
  for (const std::string& path : paths) {
    auto real = by_name(get(RealServer(), path)["resources"]);
    for (auto [name, fake] : by_name(get(tenure.server(), path)["resources"])) {
      for (const char* key :
           {"kind", "namespaced", "shortNames", "singularName"}) {
        EXPECT_EQ(fake[key], real[name][key]) << path << " " << name;
      }
      ++compared;
    }
  }
  EXPECT_GT(compared, 80);
}

INSTANTIATE_TEST_SUITE_P(
    Kinds, ClusterDifferentialTest,
    ::testing::Values(
        Kind{"configmaps", "v1", "configmaps", "ConfigMap"},
        Kind{"secrets", "v1", "secrets", "Secret"},
        Kind{"widgets", "example.com/v1", "widgets", "Widget"},
        Kind{"leases", "coordination.k8s.io/v1", "leases", "Lease"},
        Kind{"leaselock", "coordination.k8s.io/v1", "leases", "Lease", true},
        Kind{"configmaplock", "v1", "configmaps", "ConfigMap", true}),
    [](const auto& info) { return info.param.name; });

}  // namespace

}  // namespace tenure::testing
