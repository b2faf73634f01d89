#include "model/evidence/presets.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "google/protobuf/text_format.h"
#include "lib/os/check.h"
#include "lib/os/duration_text.h"
#include "model/electors/version.h"
#include "model/evidence/preset_texts.h"
#include "re2/re2.h"

namespace tenure::evidence {
namespace {

void Inherit(const Preset::Version& older, Preset::Version& version) {
  Preset::Version whole = older;
  std::vector<const google::protobuf::FieldDescriptor*> given;
  Preset::Version::GetReflection()->ListFields(version, &given);
  for (const auto* field : given) {
    Preset::Version::GetReflection()->ClearField(&whole, field);
  }
  whole.MergeFrom(version);
  version = std::move(whole);
}

// One for each preset.
class Matchers {
 public:
  using Patterns = google::protobuf::RepeatedPtrField<std::string>;

  Matchers(const char* before, const Patterns& (Preset::*patterns)() const) {
    for (const Preset& preset : Presets()) {
      TENURE_CHECK(
          each_
              .emplace_back(absl::StrCat(
                  before, "(?:", absl::StrJoin((preset.*patterns)(), "|"), ")"))
              .ok());
    }
  }

  const Preset* Find(const std::string& text) const {
    if (text.empty() || text.ends_with('/')) return nullptr;
    const auto found = std::ranges::find_if(
        each_, [&](const RE2& each) { return RE2::FullMatch(text, each); });
    return found == each_.end() ? nullptr : &Presets()[found - each_.begin()];
  }

 private:
  std::deque<RE2> each_;
};

Duration Parse(const std::string& text) {
  const absl::StatusOr<Duration> duration = os::ParseDuration(text);
  TENURE_CHECK(duration.ok());
  return *duration;
}

}  // namespace

const std::vector<Preset>& Presets() {
  static const auto* const presets = [] {
    auto* const all = new std::vector<Preset>;
    for (const char* text : kPresetTexts) {
      Preset& preset = all->emplace_back();
      TENURE_CHECK(
          google::protobuf::TextFormat::ParseFromString(text, &preset));
      for (int i = 1; i < preset.version_size(); ++i) {
        Inherit(preset.version(i - 1), *preset.mutable_version(i));
      }
    }
    std::ranges::sort(*all, {}, &Preset::name);
    return all;
  }();
  return *presets;
}

const Preset* PresetOfImage(const std::string& image) {
  static const auto* const matchers = new Matchers("(?:.*/)?", &Preset::image);
  return matchers->Find(image);
}

const Preset* PresetOfLock(const std::string& name) {
  static const auto* const matchers = new Matchers("", &Preset::lease);
  return matchers->Find(name);
}

const Preset::Option& OptionOf(const Preset::Version& version,
                               const std::string& name) {
  const auto* field = Preset::Version::descriptor()->FindFieldByName(name);
  TENURE_CHECK(field != nullptr);
  return static_cast<const Preset::Option&>(
      Preset::Version::GetReflection()->GetMessage(version, field));
}

model::ElectorSettings SettingsOf(const Preset::Version& version,
                                  const Overrides& overrides) {
  const auto value = [&](const std::string& name) {
    const auto found = overrides.find(name);
    return found == overrides.end() ? OptionOf(version, name).value()
                                    : found->second;
  };
  model::ElectorSettings settings;
  settings.lease_duration = Parse(value("lease_duration"));
  const auto timing = [&](const std::string& name) {
    int parts = 0;
    return RE2::FullMatch(value(name), R"(lease/([1-9]))", &parts)
               ? settings.lease_duration / parts
               : Parse(value(name));
  };
  settings.renew_deadline = timing("renew_deadline");
  settings.retry_period = timing("retry_period");
  const std::string timeout = value("request_timeout");
  settings.request_timeout = timeout == "none" ? Duration(0)
                             : timeout == "half"
                                 ? model::HalfTheDeadline(settings)
                             : timeout == "whole" ? settings.renew_deadline
                                                  : Parse(timeout);
  settings.release = value("release") == "true";
  settings.on_loss = version.on_loss() == Preset::EXIT ? model::OnLoss::kExit
                     : version.on_loss() == Preset::REJOIN
                         ? model::OnLoss::kRejoin
                         : model::OnLoss::kIdle;
  return settings;
}

}  // namespace tenure::evidence
