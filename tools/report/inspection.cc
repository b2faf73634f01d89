#include "tools/report/inspection.h"

#include <algorithm>
#include <chrono>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "model/electors/registry.h"
#include "model/electors/version.h"
#include "nlohmann/json.hpp"
#include "tools/report/json.h"
#include "tools/report/unchecked.h"
#include "tools/report/words.h"

namespace tenure::report {
namespace {

using evidence::Component;
using evidence::Finding;
using evidence::Judgement;
using evidence::Origin;
using sim::FormatSeconds;

// In the place where the setting is now, if it is anywhere.
std::string ChangeText(const Component& component, const std::string& name,
                       std::string value) {
  const evidence::Preset::Option& option =
      evidence::OptionOf(*component.version, name);
  if (const auto timing = sim::ParseDuration(value); timing.ok()) {
    // Every component takes a plain count of seconds, with or without its unit.
    value = *timing % std::chrono::seconds(1) != Duration(0)
                ? absl::StrCat(*timing / std::chrono::milliseconds(1), "ms")
                : absl::StrCat(*timing / std::chrono::seconds(1),
                               option.in_seconds() ? "" : "s");
  } else if (option.negated()) {
    value = value == "true" ? "false" : "true";
  }
  const auto now = component.origins.find(name);
  const Origin origin =
      now != component.origins.end() && now->second.kind != Origin::Kind::kLease
          ? now->second
      : option.flag_size() > 0 && !component.ignores_flags
          ? Origin{Origin::Kind::kFlag, "--" + option.flag(0)}
      : option.has_config_key()
          ? Origin{Origin::Kind::kConfiguration, option.config_key()}
          : Origin{Origin::Kind::kVariable, option.env(0)};
  std::string text =
      origin.kind == Origin::Kind::kConfiguration
          ? absl::StrCat(origin.name, ": ", value, " in its configuration")
          : absl::StrCat(origin.name, "=", value,
                         origin.kind == Origin::Kind::kVariable
                             ? " in its environment"
                             : "");
  if (option.has_helm_value()) {
    absl::StrAppend(&text, " (Helm: ", option.helm_value(), "=", value, ")");
  }
  return text;
}

std::vector<std::string> Advice(const Finding& finding, Duration outage) {
  std::vector<std::string> advice;
  if (!finding.is_risk) return advice;
  for (const auto& [name, value] : finding.cure) {
    advice.push_back(ChangeText(*finding.component, name, value));
  }
  if (finding.after_cure && finding.after_cure->Meets(outage)) return advice;
  advice.push_back(absl::StrCat(
      advice.empty() ? "" : "A risk remains. ",
      finding.component->known
          ? "No option of this version cures it; --accept lets it pass."
          : "Tenure does not know its options; `tenure tune` gives timings."));
  return advice;
}

std::string SettingsText(const model::ElectorSettings& settings) {
  return absl::StrCat(
      model::TimingsText(settings), ", ",
      *settings.request_timeout == Duration(0)
          ? "no request timeout"
          : "request timeout " + FormatSeconds(*settings.request_timeout),
      ", release ", *settings.release ? "on" : "off");
}

std::string MarginText(const Judgement& judgement) {
  return judgement.margin ? FormatSeconds(*judgement.margin) : "may never stop";
}

std::string RiskText(const Finding& finding, Duration outage) {
  if (finding.all_replicas_act) {
    return absl::StrCat(
        "Its election is off, and it has ", finding.replicas,
        " replicas: all of them act.",
        finding.cure.size() > 1
            ? " With it on, its timings would not be safe either."
            : "");
  }
  const Judgement& judgement = *finding.judgement;
  if (!judgement.refusal.empty())
    return "It cannot elect: " + judgement.refusal + ".";
  std::vector<std::string> risks;
  if (!judgement.margin) {
    risks.emplace_back(
        "Two leaders are possible: a leader that is cut off may never stop.");
  } else if (judgement.two_leaders_possible()) {
    risks.push_back(absl::StrCat(
        "Two leaders are possible: a leader that is cut off can work for ",
        FormatSeconds(-*judgement.margin), " after its lease has run out."));
  }
  if (judgement.outage_survived < outage) {
    risks.push_back(absl::StrCat("It does not survive an outage of ",
                                 FormatSeconds(outage), "."));
  }
  return absl::StrJoin(risks, " ");
}

std::string ComponentText(const Component& component) {
  if (!component.known) return "unknown";
  return (component.exact_version ? "" : "judged as ") + component.Name();
}

std::vector<std::string> Notes(const Finding& finding) {
  const Component& component = *finding.component;
  std::vector<std::string> notes = component.notes;
  if (!component.known) {
    notes.emplace_back(
        "Tenure does not know this program. It has an election flag, so it is "
        "judged as a default controller-runtime operator.");
  } else if (!component.exact_version) {
    notes.push_back("Its version is not in the catalogue, so that of " +
                    component.Name() + " is assumed.");
  }
  for (const std::string& caveat :
       {component.preset->caveat(), component.version->caveat()}) {
    if (!caveat.empty()) notes.push_back(caveat);
  }
  if (model::IsUncheckedModel(component.version->elector())) {
    notes.push_back(UncheckedText({{.elector = component.version->elector()}}));
  }
  return notes;
}

std::string Label(const Finding& finding) {
  const bool is_alone =
      kube::Member(PodSpecOf(*finding.workload), "containers").size() == 1;
  return finding.workload->full_name() + (is_alone || finding.container.empty()
                                              ? ""
                                              : " (" + finding.container + ")");
}

std::vector<std::string> Row(const Finding& finding) {
  const std::string verdict = finding.is_risk                   ? "RISK"
                              : finding.component->is_certain() ? "ok"
                                                                : "not known";
  if (!finding.judgement || !finding.judgement->refusal.empty()) {
    return {
        Label(finding), ComponentText(*finding.component), "-", "-", "-", "-",
        verdict};
  }
  const Judgement& judgement = *finding.judgement;
  return {Label(finding),
          ComponentText(*finding.component),
          model::TimingsText(judgement.settings),
          FormatSeconds(judgement.outage_survived),
          MarginText(judgement),
          FormatSeconds(std::chrono::round<std::chrono::seconds>(
              judgement.median_failover)) +
              ", at worst " +
              FormatSeconds(std::chrono::ceil<std::chrono::seconds>(
                  judgement.slowest_failover)),
          verdict};
}

void AddDetails(const Finding& finding, Duration outage, Document& document) {
  const Component& component = *finding.component;
  std::vector<std::string> details;
  if (finding.is_risk) {
    // The changes come first, and then any word of a risk that remains.
    const std::vector<std::string> advice = Advice(finding, outage);
    const auto rest = advice.begin() + std::ssize(finding.cure);
    if (!finding.cure.empty()) {
      details.push_back("Change: " + absl::StrJoin(advice.begin(), rest, "; "));
    }
    details.insert(details.end(), rest, advice.end());
  }
  if (const auto& after = finding.after_cure; after && after->refusal.empty()) {
    details.push_back(absl::StrCat(
        "Then: margin ", MarginText(*after), ", outage survived ",
        FormatSeconds(after->outage_survived), ", failover ",
        FormatSeconds(
            std::chrono::round<std::chrono::seconds>(after->median_failover)),
        "."));
  }
  if (finding.judgement) {
    const std::vector<std::string> assumed = component.Assumed();
    details.push_back(absl::StrCat(
        "Settings: ", component.version->elector(), ", ",
        SettingsText(finding.judgement->settings), ". ",
        assumed.empty() ? ""
                        : "Assumed: " + absl::StrJoin(assumed, ", ") + "."));
  }
  for (const std::string& note : Notes(finding)) details.push_back(note);
  document.Item(absl::StrCat(Label(finding), ", at ", finding.workload->file,
                             ":", finding.workload->line, ". ",
                             finding.is_risk ? RiskText(finding, outage) : ""),
                details);
}

Json SettingsJson(const model::ElectorSettings& settings) {
  return Json{{"lease_duration_s", settings.lease_duration},
              {"renew_deadline_s", settings.renew_deadline},
              {"retry_period_s", settings.retry_period},
              {"request_timeout_s", *settings.request_timeout},
              {"release", *settings.release}};
}

}  // namespace

void AddFindings(const std::vector<Finding>& findings, Duration outage,
                 Document& document) {
  Document::Rows rows = {{"WORKLOAD", "COMPONENT", "TIMINGS", "OUTAGE SURVIVED",
                          "MARGIN", "FAILOVER", "VERDICT"}};
  std::vector<const Finding*> judged;
  std::vector<std::string> idle;
  std::vector<std::string> unknown;
  for (const Finding& finding : findings) {
    if (finding.judgement || finding.is_risk) {
      judged.push_back(&finding);
      rows.push_back(Row(finding));
    } else if (finding.component) {
      idle.push_back(Label(finding));
    } else {
      unknown.push_back(
          Label(finding) +
          (finding.lease == nullptr
               ? ""
               : " (holds the Lease " + finding.lease->full_name() + ")"));
    }
  }
  const auto risks = std::ranges::count(findings, true, &Finding::is_risk);
  document.Title(absl::StrCat("Elections judged: ", judged.size(),
                              ". At risk: ", risks,
                              ". Workloads not judged: ", unknown.size(), "."));
  if (!judged.empty()) {
    document.Table(rows);
    document.Paragraph(
        absl::StrCat("Each margin assumes that ", kMarginAssumptions, "."));
  }
  for (const bool risky : {true, false}) {
    if (risky ? risks == 0 : risks == std::ssize(judged)) continue;
    document.Heading(risky ? "Risks" : "What the other verdicts rest on");
    for (const Finding* finding : judged) {
      if (finding->is_risk == risky) AddDetails(*finding, outage, document);
    }
  }
  for (const auto& [heading, names] : {std::pair("With the election off", idle),
                                       {"Not known, so not judged", unknown}}) {
    if (names.empty()) continue;
    document.Heading(heading);
    document.Paragraph(absl::StrJoin(names, ", "));
  }
}

std::string FindingJson(const Finding& finding, Duration outage) {
  Json json{
      {"workload", finding.workload->full_name()},
      {"kind", finding.workload->kind},
      {"file", finding.workload->file},
      {"line", finding.workload->line},
      {"known", finding.component && finding.component->known},
      {"risk", finding.is_risk ? Json(RiskText(finding, outage)) : Json()},
      {"advice", Advice(finding, outage)},
      {"assumed", Json::array()},
      {"notes", Json::array()}};
  for (const char* key :
       {"container", "component", "elects", "elector", "settings",
        "outage_survived_s", "margin_s", "failover_s", "two_leaders_possible",
        "advised_settings"}) {
    json[key] = nullptr;
  }
  if (finding.lease != nullptr) json["elects"] = true;
  if (!finding.component) return Dump(json);
  const Component& component = *finding.component;
  json["container"] = finding.container;
  if (component.known) json["component"] = component.Name();
  json["elects"] = component.elects;
  json["notes"] = Notes(finding);
  if (finding.all_replicas_act) json["two_leaders_possible"] = true;
  if (finding.after_cure)
    json["advised_settings"] = SettingsJson(finding.after_cure->settings);
  if (finding.judgement || finding.is_risk)
    json["elector"] = component.Elector();
  if (!finding.judgement) return Dump(json);
  const Judgement& judgement = *finding.judgement;
  json["settings"] = SettingsJson(judgement.settings);
  json["assumed"] = component.Assumed();
  if (!judgement.refusal.empty()) return Dump(json);
  json["outage_survived_s"] = judgement.outage_survived;
  if (judgement.margin) {
    json["margin_s"] = Duration(
        std::chrono::round<std::chrono::microseconds>(*judgement.margin));
  }
  json["failover_s"] = Json{{"p50", judgement.median_failover},
                            {"max", judgement.slowest_failover}};
  // A guess can show a risk, but cannot rule one out.
  if (component.is_certain() || judgement.two_leaders_possible()) {
    json["two_leaders_possible"] = judgement.two_leaders_possible();
  }
  return Dump(json);
}

std::string PresetsText() {
  Document::Rows rows = {{"COMPONENT", "VERSIONS READ", ""}};
  for (const evidence::Preset& preset : evidence::Presets()) {
    const auto& versions = preset.version();
    rows.push_back({preset.name(),
                    absl::StrCat(versions.size(), ", from ", versions[0].name(),
                                 " to ", versions.rbegin()->name()),
                    preset.summary()});
  }
  return Table(rows);
}

std::string SourcesText() {
  Document::Rows rows = {{"PRESET", "LIBRARY", "DEFAULTS",
                          "IDENTITY AFTER A RESTART", "READ FROM"}};
  for (const evidence::Preset& preset : evidence::Presets()) {
    for (const evidence::Preset::Version& version : preset.version()) {
      rows.push_back(
          {preset.name() + "@" + version.name(), version.elector(),
           SettingsText(evidence::SettingsOf(version)),
           version.identity() == evidence::Preset::STABLE ? "the same" : "new",
           absl::StrCat(preset.repository(), " at ", version.tag(), ": ",
                        absl::StrJoin(version.source(), ", "))});
    }
  }
  return Table(rows);
}

}  // namespace tenure::report
