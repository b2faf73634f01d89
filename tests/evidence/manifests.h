#ifndef TENURE_TESTS_EVIDENCE_MANIFESTS_H_
#define TENURE_TESTS_EVIDENCE_MANIFESTS_H_

#include <string>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "model/evidence/inspection.h"

namespace tenure::evidence {

// `container` and `pod` are more of their fields, in YAML's flow style.
inline std::string Deployment(const std::string& image,
                              const std::string& container = "",
                              const std::string& pod = "") {
  return absl::StrCat(
      "---\n{kind: Deployment, metadata: {name: app, namespace: shop}, spec: "
      "{replicas: 2, template: {spec: {containers: [{name: main, image: '",
      image, "', ", container, "}], ", pod, "}}}}\n");
}

inline std::string ConfigMap(const std::string& data) {
  return absl::StrCat(
      "---\n{kind: ConfigMap, metadata: {name: conf, namespace: shop}, data: {",
      data, "}}\n");
}

inline constexpr char kMount[] = "volumeMounts: [{name: v}], ";
inline constexpr char kVolume[] =
    "volumes: [{name: v, configMap: {name: conf}}]";

struct Manifests {
  explicit Manifests(const std::string& text, Duration outage = {}) {
    status = inventory.Add("m.yaml", text);
    inspection = Inspect(inventory, outage);
  }
  Manifests(const Manifests&) = delete;

  const Finding& only() const {
    EXPECT_TRUE(status.ok()) << status;
    EXPECT_THAT(inspection.errors, ::testing::IsEmpty());
    EXPECT_EQ(inspection.findings.size(), 1);
    return inspection.findings.at(0);
  }

  absl::Status status;
  Inventory inventory;
  Inspection inspection;
};

}  // namespace tenure::evidence

#endif  // TENURE_TESTS_EVIDENCE_MANIFESTS_H_
