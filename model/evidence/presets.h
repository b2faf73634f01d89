// The catalogue in presets/: how widely used components set up their elections.

#ifndef TENURE_MODEL_EVIDENCE_PRESETS_H_
#define TENURE_MODEL_EVIDENCE_PRESETS_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/evidence/preset.pb.h"
#include "model/scenario/elector_settings.h"

namespace tenure::evidence {

using schema::Preset;

// By name. Each version is whole, with what it inherits filled in.
const std::vector<Preset>& Presets();

// Null if there is none. `image` is without its tag.
const Preset* PresetOfImage(const std::string& image);
const Preset* PresetOfLock(const std::string& name);

// Values in place of a version's own, by the name of the option in the schema.
using Overrides = std::map<std::string, std::string>;

// Each override must be a value that the schema allows for its option.
model::ElectorSettings SettingsOf(const Preset::Version& version,
                                  const Overrides& overrides = {});

// `name` is that of a field of Preset::Version.
const Preset::Option& OptionOf(const Preset::Version& version,
                               const std::string& name);

inline bool IsSettable(const Preset::Option& option) {
  return option.flag_size() > 0 || option.env_size() > 0 ||
         option.has_config_key();
}

}  // namespace tenure::evidence

#endif  // TENURE_MODEL_EVIDENCE_PRESETS_H_
