// Each piece of advice is pasted into the manifest as printed. The result must
// pass `inspect`, and also the fuller assessment and search of `tune`.

#include <chrono>
#include <map>
#include <set>

#include "absl/strings/str_join.h"
#include "model/electors/version.h"
#include "re2/re2.h"
#include "tests/evidence/manifests.h"
#include "tools/report/inspection.h"

namespace tenure::evidence {
namespace {

using std::chrono::seconds;

// An image that the preset's first pattern takes.
std::string ImageOf(const Preset& preset, const Preset::Version& version) {
  std::string image = preset.image(0);
  while (RE2::GlobalReplace(&image, R"(\([^()]*\)\?)", "") > 0 ||
         RE2::GlobalReplace(&image, R"(\((?:\?:)?([^()|]*)[^()]*\))", R"(\1)") >
             0) {
  }
  return absl::StrCat(image, ":v", version.name(), ".0");
}

struct Workload {
  void Apply(const std::string& advice) {
    std::string name;
    std::string value;
    if (RE2::PartialMatch(advice, R"(^(--\S+))", &name)) {
      args.push_back(name);
    } else if (RE2::PartialMatch(advice, R"(^(\w+)=(\w+) in its environment)",
                                 &name, &value)) {
      env.push_back(absl::StrCat("{name: ", name, ", value: '", value, "'}"));
    } else {
      ASSERT_TRUE(RE2::PartialMatch(
          advice, R"(^(\S+: \w+) in its configuration)", &name))
          << advice;
      config.push_back(name);
    }
  }

  std::string Text() const {
    return Deployment(image,
                      absl::StrCat(kMount, "args: [", absl::StrJoin(args, ", "),
                                   "], env: [", absl::StrJoin(env, ", "), "]"),
                      kVolume) +
           ConfigMap(
               absl::StrCat("file: \"", absl::StrJoin(config, "\\n"), "\""));
  }

  std::string image;
  std::vector<std::string> args;
  std::vector<std::string> env;
  std::vector<std::string> config;
};

class Advice : public ::testing::Test {
 protected:
  void Replay(Workload workload, Duration outage) {
    SCOPED_TRACE(workload.Text());
    const Manifests before(workload.Text(), outage);
    const Finding& finding = before.only();
    ASSERT_TRUE(finding.component && finding.component->known);
    if (finding.judgement && finding.judgement->refusal.empty()) {
      EXPECT_EQ(Assessed(finding).safe(),
                !finding.judgement->two_leaders_possible());
    }
    if (!finding.is_risk) return;
    if (finding.cure.empty()) {
      uncured_.insert(finding.component->preset->name());
      return;
    }
    const kube::Json printed =
        kube::Json::parse(report::FindingJson(finding, outage));
    for (const std::string advice : printed["advice"]) workload.Apply(advice);
    SCOPED_TRACE(printed["advice"].dump());
    const Manifests after(workload.Text(), outage);
    ASSERT_FALSE(after.only().is_risk);
    const model::Assessment& assessment = Assessed(after.only());
    EXPECT_TRUE(assessment.safe());
    EXPECT_GE(assessment.outage(), outage);
    ++replayed_;
  }

  std::set<std::string> uncured_;
  int replayed_ = 0;

 private:
  const model::Assessment& Assessed(const Finding& finding) {
    const Judgement& judgement = *finding.judgement;
    const std::string& elector = finding.component->version->elector();
    const auto [place, is_new] = assessed_.try_emplace(absl::StrCat(
        elector, model::TimingsText(judgement.settings),
        judgement.settings.request_timeout->count(),
        *judgement.settings.release, Name(*judgement.settings.on_loss)));
    if (is_new) {
      place->second =
          model::Assess(DeploymentOf(elector, judgement.settings)).value();
    }
    EXPECT_EQ(place->second.margin, judgement.margin);
    EXPECT_NEAR(sim::Seconds(place->second.outage()),
                sim::Seconds(judgement.outage_survived), 0.02);
    return place->second;
  }

  std::map<std::string, model::Assessment> assessed_;
};

Workload WorkloadOf(const Preset& preset, const Preset::Version& version) {
  Workload workload{ImageOf(preset, version)};
  if (preset.has_command()) workload.args.push_back(preset.command());
  return workload;
}

TEST_F(Advice, ForEveryVersionOnItsDefaults) {
  for (const Preset& preset : Presets()) {
    for (const Preset::Version& version : preset.version()) {
      Replay(WorkloadOf(preset, version), Duration(0));
    }
  }
  EXPECT_GT(replayed_, 50);
  // The timings of two are fixed, and the release of kube-vip 0.6 has no limit.
  EXPECT_THAT(uncured_,
              ::testing::ElementsAre("istiod", "karpenter", "kube-vip"));
}

TEST_F(Advice, ForAnOutage) {
  for (const Preset& preset : Presets()) {
    Replay(WorkloadOf(preset, *preset.version().rbegin()), seconds(60));
  }
  EXPECT_THAT(uncured_, ::testing::ElementsAre("aws-load-balancer-controller",
                                               "istiod", "karpenter"));
}

TEST_F(Advice, ForTimingsThatTheLibraryRefuses) {
  for (const char* flag : {"--leader-elect-renew-deadline=20s",
                           "--leader-elect-retry-period=9s"}) {
    Replay({"kube-controller-manager:v1.34.0", {flag}}, Duration(0));
  }
  Replay(
      {"kube-controller-manager:v1.34.0",
       {"--leader-elect-lease-duration=2s", "--leader-elect-renew-deadline=1s",
        "--leader-elect-retry-period=900ms"}},
      Duration(0));
  EXPECT_EQ(replayed_, 3);
}

}  // namespace
}  // namespace tenure::evidence
