#include "model/evidence/component.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "google/protobuf/text_format.h"
#include "lib/os/check.h"
#include "lib/os/duration_text.h"
#include "lib/os/status_macros.h"
#include "model/electors/registry.h"
#include "model/electors/version.h"
#include "model/scenario/scenario.h"
#include "re2/re2.h"

namespace tenure::evidence {
namespace {

constexpr Duration kShortestTiming = std::chrono::milliseconds(100);

// An operator as Kubebuilder makes it, with the flags that most add.
const Preset& UnknownOperator() {
  static const auto* const preset = [] {
    auto* const parsed = new Preset;
    TENURE_CHECK(google::protobuf::TextFormat::ParseFromString(R"(
      version {
        elector: "controller-runtime@0.25"
        enabled { value: "false"
          flag: ["leader-elect", "leader-election", "enable-leader-election"] }
        lease_duration { value: "15s"
          flag: ["leader-elect-lease-duration", "leader-election-lease-duration"] }
        renew_deadline { value: "10s"
          flag: ["leader-elect-renew-deadline", "leader-election-renew-deadline"] }
        retry_period { value: "2s"
          flag: ["leader-elect-retry-period", "leader-election-retry-period"] }
        request_timeout { value: "half" }
        release { value: "false"
          flag: ["leader-elect-release-on-cancel", "leader-election-release-on-cancel"] }
      })",
                                                               parsed));
    return parsed;
  }();
  return *preset;
}

const Preset* PresetOf(const Container& container) {
  const Preset* preset = PresetOfImage(container.image());
  if (preset != nullptr) {
    return !preset->has_command() || container.Runs(preset->command())
               ? preset
               : nullptr;
  }
  // A distribution may put the control plane in one image.
  for (const Preset& each : Presets()) {
    if (each.repository() == "kubernetes/kubernetes" &&
        container.Runs(each.name())) {
      return &each;
    }
  }
  return nullptr;
}

// The newest that is not newer than the image, or else the nearest.
void ChooseVersion(const std::string& tag, Component& component) {
  const auto& versions = component.preset->version();
  component.version = &*versions.rbegin();
  component.exact_version = false;
  model::LibraryVersion wanted;
  if (!RE2::PartialMatch(tag, R"(^v?(\d{1,4})\.(\d{1,4}))", &wanted.major,
                         &wanted.minor)) {
    return;
  }
  component.version = &versions[0];
  for (const Preset::Version& version : versions) {
    const model::LibraryVersion read =
        *model::ParseLibraryVersion(version.name());
    if (read > wanted) return;
    component.version = &version;
    component.exact_version = read == wanted;
  }
}

// Go's spellings, and Flink's "15 s" and "1 min".
std::optional<Duration> ParseTiming(std::string text, bool in_seconds) {
  RE2::GlobalReplace(&text, R"(\s+)", "");
  RE2::Replace(&text, "sec(ond)?s?$", "s");
  RE2::Replace(&text, "min(ute)?s?$", "m");
  const absl::StatusOr<Duration> value =
      os::ParseDuration(in_seconds ? text + "s" : text);
  return value.ok() ? std::optional(*value) : std::nullopt;
}

class Reader {
 public:
  Reader(const Object& workload, const Container& container,
         Component& component)
      : workload_(workload), container_(container), component_(component) {}

  absl::Status Read(const std::string& name) {
    const Preset::Option& option = OptionOf(*component_.version, name);
    const bool is_boolean = name == "enabled" || name == "release";
    const auto source = Find(option, is_boolean);
    if (!source) return absl::OkStatus();
    const auto& [given, origin] = *source;
    if (!given.text) {
      component_.notes.push_back(
          absl::StrCat("The value of ", origin.name,
                       " is not in the manifests, so the default is assumed."));
      component_.hidden = true;
      return absl::OkStatus();
    }
    std::string value = *given.text;
    if (is_boolean) {
      bool on = false;
      if (!absl::SimpleAtob(value, &on)) return Refuse(origin, "true or false");
      value = on != option.negated() ? "true" : "false";
    } else if (name != "lease_name") {
      const std::optional<Duration> timing =
          ParseTiming(value, option.in_seconds());
      // Zero leaves a timeout, or a field of a typed configuration, at its
      // default.
      if (timing == Duration(0) &&
          (name == "request_timeout" ||
           (origin.kind == Origin::Kind::kConfiguration &&
            component_.preset->has_config_kind()))) {
        return absl::OkStatus();
      }
      if (!timing || *timing < kShortestTiming || *timing > kLongestTiming) {
        return Refuse(origin, option.in_seconds()
                                  ? "a count of seconds from 1 to 3600"
                                  : "a duration from 100ms to 1h, such as 15s");
      }
      value = os::FormatDuration(*timing);
    }
    component_.found[name] = value;
    component_.origins[name] = origin;
    return absl::OkStatus();
  }

  std::optional<Given> LockSpace() const {
    for (const char* flag :
         {"leader-elect-resource-namespace", "leader-election-namespace"}) {
      if (auto given = container_.Flag(flag, false)) return given;
    }
    if (!ReadsTypedConfiguration()) return std::nullopt;
    for (const char* key : {"leaderElection.resourceNamespace",
                            "leaderElectionConfig.namespace"}) {
      if (auto given = container_.ConfigValue(
              key, component_.preset->config_kind(), ConfigPath())) {
        return given;
      }
    }
    return std::nullopt;
  }

  // Says in the component what the manifests may not show. Call it last.
  void NoteWhatIsHidden() {
    const Preset::Version& version = *component_.version;
    const bool is_typed = ReadsTypedConfiguration();
    const bool is_missing = LacksConfiguration();
    // A hidden file or variable does not override a timing that was found.
    const bool lacks_a_timing = !component_.found.contains("lease_duration") ||
                                !component_.found.contains("renew_deadline") ||
                                !component_.found.contains("retry_period");
    // A configuration file may also turn the election off.
    const bool lacks_configuration =
        is_missing &&
        (lacks_a_timing || (is_typed && !component_.found.contains("enabled")));
    const bool lacks_variables = lacks_a_timing &&
                                 container_.has_hidden_variables() &&
                                 (version.lease_duration().env_size() > 0 ||
                                  version.enabled().env_size() > 0);
    const bool lacks_flags = container_.has_hidden_flags() &&
                             (version.lease_duration().flag_size() > 0 ||
                              version.enabled().flag_size() > 0);
    component_.hidden |= lacks_configuration || lacks_variables || lacks_flags;
    if (lacks_configuration) {
      component_.notes.emplace_back(
          "Its configuration is not in the manifests, and may change the "
          "election. Add its file or its ConfigMap.");
    } else if (lacks_variables || lacks_flags) {
      component_.notes.emplace_back(
          "It takes flags or variables from a script or from outside the "
          "manifests, and they may change the election.");
    }
    if (is_typed && !is_missing) NoteWhichFileWasTaken();
  }

 private:
  using Source = std::pair<Given, Origin>;

  void NoteWhichFileWasTaken() {
    const std::string path = ConfigPath();
    if (!container_.MountsConfiguration(component_.preset->config_kind(),
                                        path)) {
      component_.loose_configuration = path;
    } else if (!container_.MountedFile(path)) {
      component_.hidden = true;
      component_.notes.emplace_back(
          "The configuration file that it mounts is not the one that it is "
          "told to read: their names differ.");
    }
  }

  bool LacksConfiguration() const {
    const Preset& preset = *component_.preset;
    if (!component_.version->lease_duration().has_config_key()) return false;
    if (!preset.has_config_kind()) return container_.lacks_config_map();
    return UsesConfiguration() &&
           !container_.HasConfiguration(preset.config_kind(), ConfigPath());
  }

  std::string ConfigPath() const {
    return container_.Flag(component_.preset->config_flag(), false)
        .value_or(Given{})
        .text.value_or("");
  }

  bool UsesConfiguration() const {
    const Preset& preset = *component_.preset;
    return !preset.has_config_kind() ||
           container_.Flag(preset.config_flag(), false).has_value();
  }

  bool ReadsTypedConfiguration() const {
    return component_.preset->has_config_kind() && UsesConfiguration();
  }

  std::optional<Source> Find(const Preset::Option& option,
                             bool is_boolean) const {
    std::optional<Source> flag;
    if (const auto given = container_.FeatureGate(option.feature_gate())) {
      return Source{*given, {Origin::Kind::kFlag, option.feature_gate()}};
    }
    for (const std::string& name : option.flag()) {
      if (component_.ignores_flags) break;
      if (const auto given = container_.Flag(name, is_boolean)) {
        flag = {*given, {Origin::Kind::kFlag, "--" + name}};
      }
    }
    if (flag && !component_.preset->env_overrides_flags()) return flag;
    for (const std::string& name : option.env()) {
      if (const auto given = container_.Variable(name)) {
        return Source{*given, {Origin::Kind::kVariable, name}};
      }
    }
    if (flag || !option.has_config_key() || !UsesConfiguration()) return flag;
    const auto given = container_.ConfigValue(
        option.config_key(), component_.preset->config_kind(), ConfigPath());
    if (!given) return std::nullopt;
    return Source{*given, {Origin::Kind::kConfiguration, option.config_key()}};
  }

  // The value is not quoted, in case it is a secret in the wrong place.
  absl::Status Refuse(const Origin& origin, const char* wanted) const {
    return model::ErrorAt(workload_.file, workload_.line,
                          absl::StrCat(workload_.full_name(), ": ", origin.name,
                                       " must be ", wanted));
  }

  const Object& workload_;
  const Container& container_;
  Component& component_;
};

}  // namespace

std::vector<std::string> Component::Assumed() const {
  std::vector<std::string> assumed;
  if (!known) assumed.emplace_back("elector");
  if (known && !exact_version) assumed.emplace_back("version");
  for (const char* name : kSettingNames) {
    if (!found.contains(name)) assumed.emplace_back(name);
  }
  return assumed;
}

std::string Component::Name() const {
  return absl::StrCat(preset->name(), "@", version->name());
}

std::string Component::Elector() const {
  return known && model::PrepareElector(Name(), {}).ok() ? Name()
                                                         : version->elector();
}

absl::StatusOr<std::optional<Component>> Recognise(const Object& workload,
                                                   const Container& container) {
  Component component{.preset = PresetOf(container)};
  if (component.preset != nullptr) {
    ChooseVersion(container.tag(), component);
  } else {
    component = {&UnknownOperator(), &UnknownOperator().version(0), false};
  }
  component.ignores_flags =
      component.version->config_replaces_flags() &&
      container.Flag(component.preset->config_flag(), false);
  Reader reader(workload, container, component);
  const absl::Status enabled = reader.Read("enabled");
  if (component.known) TENURE_RETURN_IF_ERROR(enabled);
  const auto given = component.found.find("enabled");
  const bool is_given = given != component.found.end();
  if (!component.known && !is_given) return std::nullopt;
  component.per_node = component.preset->has_per_node_flag() &&
                       container.Flag(component.preset->per_node_flag(), true)
                               .value_or(Given{})
                               .text == "true";
  for (const char* name : kSettingNames) {
    const absl::Status status = reader.Read(name);
    // An unknown program's flag may take another form than the usual one.
    if (component.known) TENURE_RETURN_IF_ERROR(status);
  }
  TENURE_RETURN_IF_ERROR(reader.Read("lease_name"));
  component.lock_space = reader.LockSpace();
  reader.NoteWhatIsHidden();
  // What is hidden may turn it on.
  component.elects =
      is_given
          ? given->second == "true"
          : component.version->enabled().value() == "true" || component.hidden;
  return component;
}

}  // namespace tenure::evidence
