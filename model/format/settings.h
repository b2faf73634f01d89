// Sets candidate fields from outside the file, as a sweep does.

#ifndef TENURE_MODEL_FORMAT_SETTINGS_H_
#define TENURE_MODEL_FORMAT_SETTINGS_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "model/format/scenario_file.h"

namespace tenure::model {

// For every candidate, after the expectation's own overrides. InvalidArgument:
// a field or a value is wrong. FailedPrecondition: the elector refuses them.
absl::Status ApplySettings(const std::vector<Setting>& settings,
                           TestCase& test_case);

// Such as "release=true, lease_duration=30s".
std::string SettingsText(const std::vector<Setting>& settings);

}  // namespace tenure::model

#endif  // TENURE_MODEL_FORMAT_SETTINGS_H_
