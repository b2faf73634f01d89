#include "tests/evidence/manifests.h"

#include <chrono>

#include "absl/strings/str_replace.h"
#include "model/electors/version.h"

namespace tenure::evidence {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

std::string Timings(const std::string& text) {
  const Manifests manifests(text);
  return model::TimingsText(manifests.only().judgement.value().settings);
}

TEST(Presets, EachVersionCitesItsSourceAndHasAModel) {
  EXPECT_GE(Presets().size(), 15);
  for (const Preset& preset : Presets()) {
    for (const Preset::Version& version : preset.version()) {
      SCOPED_TRACE(preset.name() + "@" + version.name());
      EXPECT_TRUE(preset.has_repository() && version.source_size() > 0);
      EXPECT_THAT(version.tag(), ::testing::ContainsRegex("[0-9]"));
      EXPECT_TRUE(model::ParseLibraryVersion(version.name()));
      const model::ElectorSettings settings = SettingsOf(version);
      EXPECT_TRUE(model::PrepareElector(version.elector(), settings).ok());
      // Those that a scenario can name must be the same there.
      const std::string name = preset.name() + "@" + version.name();
      if (!model::PrepareElector(name, {}).ok()) continue;
      EXPECT_EQ(model::ResolveSettings(name, {}).release, settings.release);
      EXPECT_EQ(model::ResolveSettings(name, {}).request_timeout,
                settings.request_timeout);
    }
  }
}

TEST(Manifests, FlagsInEveryForm) {
  for (
      const char* container :
      {"args: [--leader-elect-lease-duration=40s]",
       "command: [kube-scheduler, --leader-elect-lease-duration, 40s]",
       "args: [--leader-elect-lease-duration=20s, "
       "--leader_elect_lease_duration=40s]",
       R"(command: [sh, -c, "exec x \\\n --leader-elect-lease-duration='40s'\n# --leader-elect-lease-duration=9s"])",
       "args: ['--leader-elect-lease-duration=$(L)'], env: [{name: L, value: "
       "40s}]",
       "args: [--leader-elect, '$(F)'], env: [{name: F, value: "
       "--leader-elect-lease-duration=40s}]",
       "args: [--leader-elect-lease-duration, '$(M)'], env: [{name: L, value: "
       "40s}, {name: M, value: '$(L)'}]",
       "command: [sh, -c, 'x --leader-elect-lease-duration=40s>>log 2>&1']"}) {
    EXPECT_EQ(Timings(Deployment("k/kube-scheduler:v1.33.1", container)),
              "40s/10s/2s")
        << container;
  }
}

TEST(Manifests, VariablesAndConfiguration) {
  EXPECT_EQ(Timings(Deployment("x/kube-vip:v0.8.1",
                               "args: [--leaseDuration=9], env: [{name: "
                               "vip_leaseduration, value: '20'}]")),
            "20s/3s/1s");
  EXPECT_EQ(Timings(Deployment("x/cilium/operator-generic:v1.18.0@sha256:0",
                               kMount, kVolume) +
                    ConfigMap("leader-election-renew-deadline: 4s")),
            "15s/4s/2s");
  EXPECT_EQ(
      Timings(
          Deployment("flink-kubernetes-operator:1.12.0",
                     absl::StrCat(kMount, "command: [/run.sh, operator]"),
                     kVolume) +
          ConfigMap(
              R"(c.yaml: "kubernetes.operator.leader-election.enabled: true\nkubernetes.operator:\n  leader-election.lease-duration: 1 min")")),
      "60s/10s/2s");
  const std::string file =
      "---\n{kind: KubeSchedulerConfiguration, leaderElection: {retryPeriod: "
      "3s}}";
  EXPECT_EQ(
      Timings(Deployment("kube-scheduler:v1.33.1", "args: [--config=/c]") +
              file),
      "15s/10s/3s");
  EXPECT_EQ(Timings(Deployment("kube-scheduler:v1.33.1") + file), "15s/10s/2s");
  EXPECT_EQ(Timings(Deployment("x/ingress-nginx/controller:v1.12.0",
                               "args: [--election-ttl=40s]")),
            "40s/20s/10s");
}

TEST(Manifests, WhatIsNotFoundIsAssumed) {
  const Manifests manifests(
      Deployment(
          "kube-scheduler:latest",
          "args: [--config=/c, --leader-elect-retry-period=1s, "
          "'--leader-elect-renew-deadline=$(D)'], "
          "env: [{name: D, valueFrom: {secretKeyRef: {name: s, key: k}}}]") +
      "---\n{kind: Lease, metadata: {name: kube-scheduler, namespace: shop}, "
      "spec: {holderIdentity: app-6c7d8f9b4-q2x8n_1, leaseDurationSeconds: "
      "30}}");
  const Component& component = manifests.only().component.value();
  EXPECT_THAT(component.Assumed(), ElementsAre("version", "renew_deadline",
                                               "request_timeout", "release"));
  EXPECT_EQ(component.found.at("lease_duration"), "30s");
  EXPECT_THAT(component.notes,
              Contains(HasSubstr("configuration is not in the manifests")));
}

TEST(Manifests, ReplicasWithNoElectionAreARisk) {
  const Manifests manifests(Deployment("x/keda:2.18.0"));
  EXPECT_TRUE(manifests.only().all_replicas_act && manifests.only().is_risk);
  EXPECT_EQ(manifests.only().cure, (Overrides{{"enabled", "true"}}));
}

TEST(Manifests, AnUnknownProgramIsJudgedOnlyIfItHasAnElectionFlag) {
  EXPECT_FALSE(
      Manifests(Deployment("my-kube-scheduler-plugin:v1")).only().component);
  const Manifests manifests(Deployment(
      "mine:v1", "args: [--leader-elect, --leader-elect-retry-period=8s]"));
  EXPECT_FALSE(manifests.only().component.value().known);
  EXPECT_TRUE(manifests.only().is_risk);
  EXPECT_TRUE(Manifests(Deployment("mine:v1", "args: [--leader-elect=false]"))
                  .only()
                  .all_replicas_act);
}

TEST(Manifests, APodIsNotJudgedBesideItsOwner) {
  const std::string pod =
      "---\n{kind: Pod, metadata: {name: app-5d8f-x, namespace: shop, "
      "ownerReferences: "
      "[{kind: ReplicaSet, name: app-5d8f}]}, spec: {containers: [{image: "
      "x}]}}\n";
  EXPECT_EQ(Manifests(pod + Deployment("x")).only().workload->kind,
            "Deployment");
  EXPECT_EQ(Manifests(pod + pod).only().workload->kind, "Pod");
}

TEST(Manifests, OnlyTheNamedConfigurationCounts) {
  const auto file = [](const char* name, const char* lease) {
    return absl::StrCat(name,
                        ": '{kind: KubeSchedulerConfiguration, leaderElection: "
                        "{leaseDuration: ",
                        lease, "}}',");
  };
  const std::string files =
      ConfigMap(file("backup", "60s") + file("live", "11s"));
  const auto with = [&](const char* image, const char* args) {
    return Deployment(image, absl::StrCat(kMount, "args: [", args, "]"),
                      kVolume) +
           files;
  };
  EXPECT_EQ(Timings(with("kube-scheduler:v1.33.1", "--config=/c/live")),
            "11s/10s/2s");
  EXPECT_EQ(
      Timings(with("kube-scheduler:v1.21.1",
                   "--config=/c/live, --leader-elect-lease-duration=60s")),
      "11s/10s/2s");
  EXPECT_FALSE(Manifests(with("kube-scheduler:v1.33.1", "--config=/c/other"))
                   .only()
                   .component->is_certain());
}

TEST(Manifests, GatesAndHiddenFlags) {
  const std::string image = "kube-controller-manager:v1.36.0";
  EXPECT_FALSE(Manifests(Deployment(image)).only().is_risk);
  EXPECT_TRUE(
      Manifests(
          Deployment(image,
                     "args: "
                     "['--feature-gates=A=true,"
                     "ControllerManagerReleaseLeaderElectionLockOnExit=true']"))
          .only()
          .is_risk);
  const std::string gates = "args: ['--feature-gates=$(G)'], ";
  EXPECT_TRUE(
      Manifests(
          Deployment(
              image,
              gates +
                  "env: [{name: G, value: "
                  "ControllerManagerReleaseLeaderElectionLockOnExit=true}]"))
          .only()
          .is_risk);
  EXPECT_FALSE(
      Manifests(Deployment(image, gates)).only().component->is_certain());
  EXPECT_FALSE(Manifests(Deployment(image, "args: [run $MORE]"))
                   .only()
                   .component->is_certain());
  EXPECT_EQ(Timings(Deployment(image,
                               "args: [run $MORE], env: [{name: MORE, value: "
                               "-v=1 --leader-elect-retry-period=1s}]")),
            "15s/10s/1s");
}

TEST(Manifests, StaticPodsAreReplicasOfEachOther) {
  const auto pod = [](const char* node, const char* flag) {
    return absl::StrCat(
        "---\n{kind: Pod, metadata: {name: s-", node,
        "}, spec: {containers: [{image: 'kube-scheduler:v1.34.0', args: [",
        flag, "]}]}}\n");
  };
  const Manifests manifests(
      pod("n1", "") + pod("n2", "") + pod("n3", "--leader-elect=false") +
      "---\n{kind: Lease, metadata: {name: kube-scheduler}, spec: "
      "{holderIdentity: n2_1, leaseDurationSeconds: 19}}");
  const std::vector<Finding>& findings = manifests.inspection.findings;
  EXPECT_TRUE(findings.at(0).is_risk);
  EXPECT_FALSE(findings.at(1).is_risk);
  EXPECT_TRUE(findings.at(2).all_replicas_act);
}

TEST(Manifests, FlagsThatCannotBeSeenRuleNothingOut) {
  const auto is_certain = [](const char* container) {
    return Manifests(Deployment("kube-controller-manager:v1.34.0", container))
        .only()
        .component->is_certain();
  };
  EXPECT_FALSE(is_certain("args: ['run ${MORE:-}']"));
  EXPECT_FALSE(is_certain("args: [--profiling, '$(MORE)']"));
  EXPECT_FALSE(is_certain("command: [sh, /start.sh]"));
  EXPECT_FALSE(is_certain("command: [sh, -c, 'if a; then b; else c; fi']"));
  EXPECT_FALSE(is_certain(
      "command: [sh, -c, 'F=$1; x $F'], env: [{name: F, value: -v=2}]"));
  EXPECT_FALSE(is_certain(
      "args: ['$(F)'], env: [{name: F, valueFrom: {fieldRef: {fieldPath: "
      "\"metadata.annotations['f']\"}}}]"));
  EXPECT_TRUE(is_certain("command: [sh, -ec, 'exec x -v=2']"));
  EXPECT_FALSE(is_certain(
      "args: ['--leader-elect=$(ON)', --leader-elect-lease-duration=15s, "
      "--leader-elect-renew-deadline=10s, --leader-elect-retry-period=2s]"));
  EXPECT_TRUE(
      is_certain("args: [--bind-address, '$(IP)'], env: [{name: IP, valueFrom: "
                 "{fieldRef: {}}}]"));
}

TEST(Manifests, AMountedScriptCanShowARiskButNotClearOne) {
  const auto with = [](const char* command, const char* files) {
    return Deployment("kube-controller-manager:v1.34.0",
                      absl::StrCat(kMount, "command: [", command, "]"),
                      kVolume) +
           ConfigMap(files);
  };
  for (const char* command : {"/s/start.sh", "bash, -eu, /s/go", "/s/go"}) {
    EXPECT_TRUE(Manifests(with(command,
                               "start.sh: exec x --leader-elect=false, "
                               "go: exec x --leader-elect=false"))
                    .only()
                    .all_replicas_act)
        << command;
  }
  EXPECT_FALSE(Manifests(with("/usr/bin/start.sh", "start.sh: echo"))
                   .only()
                   .component->is_certain());
}

TEST(Manifests, AFileOfAnotherNameIsAGuess) {
  const auto is_certain = [](const char* path) {
    return Manifests(
               Deployment("kube-scheduler:v1.33.1",
                          absl::StrCat(kMount, "args: [--config=", path, "]"),
                          kVolume) +
               ConfigMap("example: 'kind: KubeSchedulerConfiguration'"))
        .only()
        .component->is_certain();
  };
  EXPECT_TRUE(is_certain("/c/example"));
  EXPECT_FALSE(is_certain("/secret/real"));
}

TEST(Manifests, AMissingFileMayTurnTheElectionOff) {
  const auto is_certain = [](const char* more) {
    return Manifests(
               Deployment(
                   "kube-scheduler:v1.33.1",
                   absl::StrCat(
                       "args: [--config=/c, --leader-elect-lease-duration=30s, "
                       "--leader-elect-renew-deadline=10s, "
                       "--leader-elect-retry-period=2s, ",
                       more, "]")))
        .only()
        .component->is_certain();
  };
  EXPECT_FALSE(is_certain(""));
  EXPECT_TRUE(is_certain("--leader-elect"));
}

TEST(Manifests, ZeroInAConfigurationIsTheDefault) {
  EXPECT_EQ(
      Timings(Deployment("kube-scheduler:v1.33.1", "args: [--config=/c]") +
              "---\n{kind: KubeSchedulerConfiguration, leaderElection: "
              "{leaseDuration: 0s}}"),
      "15s/10s/2s");
}

TEST(Manifests, AnotherInstallationsLeaseOrFileIsNotTaken) {
  const std::string one =
      Deployment("kube-scheduler:v1.33.1", "args: [--config=/c]");
  const std::string two = absl::StrReplaceAll(one, {{"shop", "test"}});
  const std::string others =
      "---\n{kind: KubeSchedulerConfiguration}\n"
      "---\n{kind: Lease, metadata: {name: kube-scheduler, namespace: test}, "
      "spec: {holderIdentity: app-6c7d8f9b4-q2x8n_1, leaseDurationSeconds: "
      "60}}";
  EXPECT_TRUE(Manifests(one + others).only().is_risk);
  const Manifests manifests(one + two + others);
  const std::vector<Finding>& findings = manifests.inspection.findings;
  EXPECT_TRUE(findings.at(0).is_risk);
  EXPECT_FALSE(findings.at(1).is_risk);
  EXPECT_FALSE(findings.at(1).component->is_certain());
}

std::string PodOf(const std::string& owner, const std::string& container) {
  return absl::StrCat(
      "---\n{kind: Pod, metadata: {name: p, namespace: shop, ownerReferences: "
      "[{",
      owner, "}]}, spec: {containers: [{", container, "}]}}\n");
}

TEST(Manifests, APodThatDiffersFromItsOwnerIsJudgedToo) {
  const std::string old = PodOf("kind: ReplicaSet, name: app-5d8f",
                                "image: 'kube-scheduler:v1.33.1'");
  const Manifests manifests(
      Deployment("kube-scheduler:v1.33.1",
                 "args: [--leader-elect-lease-duration=60s]") +
      old + old);
  const std::vector<Finding>& findings = manifests.inspection.findings;
  ASSERT_EQ(findings.size(), 2);
  EXPECT_FALSE(findings[0].is_risk);
  EXPECT_TRUE(findings[1].is_risk);
}

std::string SchedulersLease(const char* space, const char* holder,
                            int seconds) {
  return absl::StrCat(
      "---\n{kind: Lease, metadata: {name: kube-scheduler, namespace: ", space,
      "}, spec: {holderIdentity: ", holder, ", leaseDurationSeconds: ", seconds,
      "}}\n");
}

TEST(Manifests, ALeaseThatMayBeAnothersCanShowARiskButNotClearOne) {
  const std::string image = "kube-scheduler:v1.33.1";
  const auto judged = [&](const std::string& others) {
    return Manifests(Deployment(image) + others)
               .inspection.findings.at(0)
               .judgement.value()
               .settings.lease_duration /
           std::chrono::seconds(1);
  };
  const char* pod = "app-6c7d8f9b4-q2x8n_1";
  const std::string namesake =
      absl::StrReplaceAll(Deployment("nginx"), {{"shop", "web"}});
  EXPECT_EQ(judged(SchedulersLease("kube-system", pod, 60)), 60);
  EXPECT_EQ(judged(namesake + SchedulersLease("kube-system", pod, 60)), 15);
  EXPECT_EQ(judged(namesake + SchedulersLease("kube-system", pod, 11)), 11);
  EXPECT_EQ(judged(SchedulersLease("shop", "node_1", 60)), 15);
  const std::string old_pod = PodOf(
      "kind: ReplicaSet, name: app-6c7d8f9b4",
      "image: '" + image + "', args: [--leader-elect-lease-duration=60s]");
  EXPECT_EQ(judged(old_pod + SchedulersLease("shop", pod, 60)), 15);
  EXPECT_FALSE(Manifests(Deployment(image) + SchedulersLease("shop", pod, 60))
                   .only()
                   .component->is_certain());
}

TEST(Manifests, AConfigurationNamesTheLocksNamespace) {
  EXPECT_EQ(
      Timings(Deployment("kube-scheduler:v1.33.1", "args: [--config=/c]") +
              "---\n{kind: KubeSchedulerConfiguration, leaderElection: "
              "{resourceNamespace: locks}}\n" +
              SchedulersLease("shop", "app-6c7d8f9b4-q2x8n_1", 60) +
              SchedulersLease("locks", "app-6c7d8f9b4-q2x8n_1", 12)),
      "12s/10s/2s");
}

TEST(Manifests, RunningPodsCountBeyondTheReplicas) {
  const std::string owner = absl::StrReplaceAll(
      Deployment("x/keda:2.18.0"), {{"replicas: 2", "replicas: 1"}});
  const std::string pod =
      PodOf("kind: ReplicaSet, name: app-5d8f", "image: 'x/keda:2.18.0'");
  const std::string evicted =
      absl::StrReplaceAll(pod, {{"spec:", "status: {phase: Failed}, spec:"}});
  EXPECT_TRUE(Manifests(owner + pod + pod).only().all_replicas_act);
  EXPECT_FALSE(Manifests(owner + pod + evicted).only().all_replicas_act);
}

TEST(Manifests, ADaemonSetCountsItsPodsUnlessEachServesItsNode) {
  const auto all_act = [](const std::string& args, int pods) {
    const std::string container =
        "image: 'csi-provisioner:v5.1.0', args: [" + args + "]";
    std::string text =
        "{kind: DaemonSet, metadata: {name: d, namespace: shop}, spec: "
        "{template: {spec: {containers: [{" +
        container + "}]}}}}\n";
    for (int i = 0; i < pods; ++i)
      text += PodOf("kind: DaemonSet, name: d", container);
    return Manifests(text).only().all_replicas_act;
  };
  EXPECT_FALSE(all_act("", 1));
  EXPECT_TRUE(all_act("", 2));
  EXPECT_FALSE(all_act("--node-deployment", 2));
}

TEST(Manifests, AnyKindWithAPodTemplateIsAWorkload) {
  EXPECT_TRUE(
      Manifests(absl::StrReplaceAll(Deployment("kube-scheduler:v1.33.1"),
                                    {{"Deployment", "Rollout"}}) +
                "---\n{kind: Other, spec: {template: text}}")
          .only()
          .is_risk);
}

TEST(Manifests, BadInputIsNamedAndNotQuoted) {
  EXPECT_THAT(Manifests("a: 1\n").status.ToString(),
              HasSubstr("m.yaml:1: this is not a Kubernetes object"));
  EXPECT_THAT(Manifests("kind: Pod\nx: [\n").status.ToString(),
              HasSubstr("m.yaml:3: cannot read it"));
  EXPECT_THAT(Manifests("kind: pod\n").status.ToString(),
              HasSubstr("not spelled"));
  EXPECT_THAT(Manifests("{kind: Role},\n").status.ToString(),
              HasSubstr("m.yaml:1: cannot read it"));
  EXPECT_THAT(Manifests("items: []\n").status.ToString(),
              HasSubstr("cut short"));
  const Manifests manifests(
      Deployment("kube-scheduler:v1.33.1",
                 "args: [--leader-elect-retry-period=hunter2]") +
      Deployment("x"));
  EXPECT_EQ(manifests.inspection.findings.size(), 1);
  EXPECT_THAT(
      manifests.inspection.errors.at(0).ToString(),
      ::testing::AllOf(
          HasSubstr("m.yaml:2: shop/app: --leader-elect-retry-period must be"),
          Not(HasSubstr("hunter2"))));
}

}  // namespace
}  // namespace tenure::evidence
