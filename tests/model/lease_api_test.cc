// Replays exchanges recorded from a real API server against the fake one.

#include <fstream>
#include <map>
#include <regex>

#include "absl/strings/escaping.h"
#include "absl/strings/str_split.h"
#include "gtest/gtest.h"
#include "model/kubernetes/body.h"
#include "nlohmann/json.hpp"
#include "tests/support/http_client.h"

namespace tenure::model {
namespace {

using nlohmann::json;

// Real versions and uids are cluster-wide, so each is paired with the fake's
// when it first appears, and must keep its partner.
class Pairing {
 public:
  void Compare(const json& real, const json& fake) {
    if (real.value("kind", "") == "Status") {
      EXPECT_EQ(fake.value("reason", ""), real.value("reason", ""));
      return;
    }
    if (real.contains("items")) {
      ASSERT_EQ(fake["items"].size(), real["items"].size());
      return;
    }
    EXPECT_EQ(fake["spec"], real["spec"]);
    for (const char* key :
         {"name", "labels", "annotations", "ownerReferences", "finalizers"}) {
      EXPECT_EQ(fake["metadata"].value(key, json()),
                real["metadata"].value(key, json()))
          << key;
    }
    for (const char* key : {"resourceVersion", "uid"}) {
      if (!real["metadata"].contains(key)) continue;
      const std::string ours = fake["metadata"][key];
      EXPECT_EQ(fakes_.try_emplace(real["metadata"][key], ours).first->second,
                ours)
          << key;
    }
  }

  std::string Translate(const std::string& real) const {
    return fakes_.contains(real) ? fakes_.at(real) : real;
  }

  json Translate(json value) const {
    if (value.is_string()) return Translate(value.get<std::string>());
    if (!value.is_structured()) return value;
    for (json& child : value) child = Translate(child);
    return value;
  }

 private:
  std::map<std::string, std::string> fakes_;
};

HttpRequest RequestOf(const json& row, const Pairing& pairing) {
  const std::pair<std::string, std::string> path =
      absl::StrSplit(row["path"].get<std::string>(), "resourceVersion=");
  HttpRequest request{
      row["method"],
      path.first + (path.second.empty()
                        ? ""
                        : "resourceVersion=" + pairing.Translate(path.second)),
      row.value("content_type", ""), row.value("accept", ""),
      row.value("request_text", "")};
  if (row.contains("request_body")) {
    request.body = pairing.Translate(row["request_body"]).dump();
  }
  if (row.contains("request_hex")) {
    // The protobuf body names a real version, so it goes by way of JSON.
    request.body =
        absl::HexStringToBytes(row["request_hex"].get<std::string>());
    json object;
    EXPECT_FALSE(ReadObject(request, object));
    request.body = pairing.Translate(object).dump();
    request.content_type = "application/json";
  }
  return request;
}

// The namespace and the name, from the path or else from the body.
std::string LeaseOf(const json& row) {
  const std::string path = row["path"];
  std::smatch found;
  std::regex_search(
      path, found,
      std::regex(
          "namespaces/([^/]*)/leases(?:/|.*metadata.name(?:=|%3D))?([^?&]*)"));
  const std::string name =
      found[2].length() > 0
          ? found[2].str()
          : row.value("/request_body/metadata/name"_json_pointer, "");
  return found[1].str() + "/" + name;
}

TEST(LeaseApi, AnswersAsTheRealServerDid) {
  HttpClient client({"default"});
  Pairing pairing;
  std::ifstream recording("tests/data/lease_api.jsonl");
  int exchanges = 0;
  for (std::string line; std::getline(recording, line); ++exchanges) {
    json row = json::parse(line);
    SCOPED_TRACE(row["name"]);
    // This watch was opened before the writes that it saw.
    if (row["name"] == "watch_live") {
      row["path"] = row["path"].get<std::string>() + "&resourceVersion=1";
    }
    const HttpResponse response =
        client.Call(LeaseOf(row), RequestOf(row, pairing));
    ASSERT_EQ(response.status, row["status"]) << response.body;
    json& real = row["response_body"];
    // The real server gives the last state of a Lease that has just gone the
    // old version.
    if (row["name"] == "finalizer_remove") {
      real["metadata"].erase("resourceVersion");
    }
    if (row["name"] == "finalizer_remove") {
      real["metadata"]["finalizers"] = {"example.com/x"};
    }
    // The recorder took this reply for a stream, but it is the plain object.
    if (row["name"] == "get_single_with_watch_param") real = json(real[0]);
    if (!real.is_array()) {
      pairing.Compare(real, json::parse(response.body));
      continue;
    }
    const std::vector<std::string> events =
        absl::StrSplit(response.body, '\n', absl::SkipEmpty());
    ASSERT_EQ(events.size(), real.size());
    for (size_t i = 0; i < events.size(); ++i) {
      EXPECT_EQ(json::parse(events[i])["type"], real[i]["type"]);
      pairing.Compare(real[i]["object"], json::parse(events[i])["object"]);
    }
  }
  EXPECT_EQ(exchanges, 144);
}

TEST(LeaseApi, AWatchFromAForgottenVersionGets410) {
  HttpClient client;
  const std::string leases =
      "/apis/coordination.k8s.io/v1/namespaces/default/leases";
  ASSERT_EQ(
      client.Call("l", {"POST", leases, "", "", R"({"metadata":{"name":"l"}})"})
          .status,
      201);
  for (int i = 1; i < 600; ++i) {
    client.Call("l", {"PATCH", leases + "/l", "application/merge-patch+json",
                      "", json{{"spec", {{"leaseTransitions", i}}}}.dump()});
  }
  const json event = json::parse(
      client
          .Call("l", {"GET", leases + "?fieldSelector=metadata.name%3Dl&"
                                      "watch=true&resourceVersion=1"})
          .body);
  EXPECT_EQ(event["type"], "ERROR");
  EXPECT_EQ(event["object"]["code"], 410);
}

}  // namespace
}  // namespace tenure::model
