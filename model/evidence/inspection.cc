#include "model/evidence/inspection.h"

#include <algorithm>
#include <chrono>
#include <functional>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "lib/os/status_macros.h"
#include "model/evidence/survey.h"
#include "model/explore/margin.h"
#include "model/explore/outage_tolerance.h"
#include "model/runner/simulation.h"

namespace tenure::evidence {
namespace {

using std::chrono::seconds;

constexpr uint64_t kFailoverRuns = 50;

// Most workloads of a cluster share their settings, so it remembers its
// figures.
class Judge {
 public:
  const Judgement& operator()(const Component& component,
                              const Overrides& values) {
    const model::Deployment deployment = DeploymentOf(
        component.version->elector(), SettingsOf(*component.version, values));
    const model::ElectorSettings& settings = deployment.candidate.settings;
    const std::string all_but_lease = absl::StrCat(
        deployment.candidate.elector, " ", settings.renew_deadline.count(), " ",
        settings.retry_period.count(), " ", settings.request_timeout->count(),
        *settings.release ? "+" : "-", Name(*settings.on_loss));
    const auto [place, is_new] =
        judgements_.try_emplace({all_but_lease, settings.lease_duration});
    Judgement& judgement = place->second;
    if (is_new) {
      judgement.settings = settings;
      judgement.refusal =
          std::string(Measure(deployment, all_but_lease, judgement).message());
    }
    return judgement;
  }

 private:
  absl::Status Measure(const model::Deployment& deployment,
                       const std::string& all_but_lease, Judgement& judgement) {
    TENURE_ASSIGN_OR_RETURN(judgement.margin, model::MarginOf(deployment));
    // A leader gives up by its deadline, however long its lease.
    if (!outages_.contains(all_but_lease)) {
      TENURE_ASSIGN_OR_RETURN(outages_[all_but_lease],
                              model::OutageSurvived(deployment));
    }
    judgement.outage_survived = outages_[all_but_lease];
    TENURE_ASSIGN_OR_RETURN(const model::FailoverReport crash,
                            model::FailoverAfterCrash(deployment));
    if (crash.failover.empty()) {
      return absl::InvalidArgumentError("no standby ever takes over");
    }
    judgement.median_failover = crash.failover.Percentile(50);
    judgement.slowest_failover = crash.failover.max();
    return absl::OkStatus();
  }

  std::map<std::pair<std::string, Duration>, Judgement> judgements_;
  std::map<std::string, Duration> outages_;
};

// The least count of seconds from `low` on that is enough, if any is.
std::optional<seconds> Least(seconds low,
                             const std::function<bool(seconds)>& enough) {
  seconds high = low;
  for (seconds step(1); !enough(high); step *= 2) {
    low = high + seconds(1);
    high += step;
    if (high > kLongestTiming) return std::nullopt;
  }
  while (low < high) {
    const seconds middle = (low + high) / 2;
    if (enough(middle)) {
      high = middle;
    } else {
      low = middle + seconds(1);
    }
  }
  return high;
}

// Changes one option at a time, and only those that the component has.
class Adviser {
 public:
  Adviser(const Component& component, Duration outage, Judge& judge)
      : component_(component), outage_(outage), judge_(judge) {}

  // Empty if nothing will do.
  Overrides Advise() {
    const Judgement& before = judge_(component_, component_.found);
    if (!before.refusal.empty() && CanSet("retry_period") &&
        Settings().renew_deadline <= 3 * Settings().retry_period) {
      TryShorterPeriod();
    }
    if (before.refusal.empty() ? before.outage_survived < outage_
                               : outage_ > Duration(0)) {
      RideOutTheOutage();
    }
    if (!LengthenLease() && CanSet("release") && *Settings().release) {
      changes_["release"] = "false";
      LengthenLease();
    }
    return judge_(component_, Values()).Meets(outage_) ? changes_ : Overrides{};
  }

 private:
  bool CanSet(const std::string& name) const {
    // Of an unknown program, only a flag that it is given is sure to exist.
    return component_.known
               ? IsSettable(OptionOf(*component_.version, name))
               : component_.origins.contains(name) &&
                     component_.origins.at(name).kind == Origin::Kind::kFlag;
  }

  Overrides Values() const {
    Overrides values = changes_;
    values.insert(component_.found.begin(), component_.found.end());
    return values;
  }
  model::ElectorSettings Settings() const {
    return SettingsOf(*component_.version, Values());
  }
  model::Deployment Deployment(const model::ElectorSettings& settings) const {
    return DeploymentOf(component_.version->elector(), settings);
  }
  // A lease that is too short for the deadline is refused, and is mended later.
  model::Deployment WithAmpleLease() const {
    model::ElectorSettings settings = Settings();
    settings.lease_duration = std::chrono::ceil<seconds>(
        std::max(settings.lease_duration,
                 2 * (settings.renew_deadline + settings.retry_period)));
    return Deployment(settings);
  }

  void TryShorterPeriod() {
    if (model::MarginOf(WithAmpleLease()).ok()) return;
    const Duration fifth = Settings().renew_deadline / 5;
    changes_["retry_period"] = sim::FormatDuration(
        OptionOf(*component_.version, "retry_period").in_seconds()
            ? std::max<Duration>(std::chrono::floor<seconds>(fifth), seconds(1))
            : std::chrono::ceil<std::chrono::milliseconds>(fifth));
  }

  void RideOutTheOutage() {
    // Some components work their deadline out from their lease.
    const bool by_lease = !CanSet("renew_deadline");
    const std::string name = by_lease ? "lease_duration" : "renew_deadline";
    if (!CanSet(name) ||
        (by_lease &&
         !component_.version->renew_deadline().value().starts_with("lease/"))) {
      return;
    }
    const auto enough = [&](seconds value) {
      changes_[name] = sim::FormatDuration(value);
      return model::RidesOut(WithAmpleLease(), outage_);
    };
    if (const auto least = Least(std::chrono::ceil<seconds>(outage_), enough)) {
      changes_[name] = sim::FormatDuration(*least);
    }
  }

  // Returns whether there is then a margin.
  bool LengthenLease() {
    const Judgement& now = judge_(component_, Values());
    if (now.refusal.empty() && !now.two_leaders_possible()) return true;
    if (!CanSet("lease_duration")) return false;
    Duration measured_with = now.settings.lease_duration;
    std::optional<Duration> margin = now.margin;
    if (!now.refusal.empty()) {
      measured_with = WithAmpleLease().candidate.settings.lease_duration;
      margin = model::MarginOf(WithAmpleLease()).value_or(std::nullopt);
    }
    if (!margin) return false;
    const Duration lease = model::LeaseToCover(
        std::chrono::floor<seconds>(measured_with) - *margin);
    changes_["lease_duration"] = sim::FormatDuration(lease);
    return lease <= kLongestTiming;
  }

  const Component& component_;
  const Duration outage_;
  Judge& judge_;
  Overrides changes_;
};

class Inspector {
 public:
  explicit Inspector(Duration outage) : outage_(outage) {}

  void JudgeFinding(Finding& finding) {
    const Component& component = *finding.component;
    finding.all_replicas_act =
        !component.elects && !component.per_node && finding.replicas > 1;
    if (!component.elects && !finding.all_replicas_act) return;
    const Judgement& judgement = judge_(component, component.found);
    if (component.elects) finding.judgement = judgement;
    finding.is_risk = finding.all_replicas_act || !judgement.Meets(outage_);
    if (!judgement.Meets(outage_)) finding.cure = Cure(component);
    if (finding.all_replicas_act) finding.cure["enabled"] = "true";
    if (finding.cure.empty()) return;
    Overrides values = finding.cure;
    values.insert(component.found.begin(), component.found.end());
    finding.after_cure = judge_(component, values);
  }

 private:
  const Overrides& Cure(const Component& component) {
    const auto [place, is_new] =
        cures_.try_emplace({component.version, component.found});
    if (is_new || !component.known) {
      place->second = Adviser(component, outage_, judge_).Advise();
    }
    return place->second;
  }

  const Duration outage_;
  Judge judge_;
  std::map<std::pair<const Preset::Version*, Overrides>, Overrides> cures_;
};

}  // namespace

model::Deployment DeploymentOf(const std::string& elector,
                               const model::ElectorSettings& settings) {
  return {.runner = &model::ModelRunner(),
          .candidate = {.elector = elector, .settings = settings},
          .candidates = 2,
          .runs = kFailoverRuns};
}

Inspection Inspect(const Inventory& inventory, Duration outage) {
  Inspection inspection = Survey(inventory);
  Inspector inspector(outage);
  for (Finding& finding : inspection.findings) {
    if (finding.component) inspector.JudgeFinding(finding);
  }
  return inspection;
}

}  // namespace tenure::evidence
