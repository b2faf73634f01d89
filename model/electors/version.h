// Helpers for the models' checks of their versions and settings.

#ifndef TENURE_MODEL_ELECTORS_VERSION_H_
#define TENURE_MODEL_ELECTORS_VERSION_H_

#include <compare>
#include <optional>
#include <string>
#include <vector>

#include "model/electors/registry.h"

namespace tenure::model {

struct LibraryVersion {
  int major = 0;
  int minor = 0;
  int patch = 0;

  auto operator<=>(const LibraryVersion&) const = default;
};

// Reads "X.Y" or "X.Y.Z", with or without a leading "v".
std::optional<LibraryVersion> ParseLibraryVersion(const std::string& text);

// How an error about a version that is missing, or has no model, begins.
std::string NoModelOf(const std::string& library, const std::string& version);

// The request timeout of client-go's NewFromKubeconfig.
Duration HalfTheDeadline(const ElectorSettings& settings);

// For ElectorKind::ignored_fields: those that only Tenure's elector has, and
// `more`.
std::vector<std::string> TenuresFieldsAnd(std::vector<std::string> more);

// Such as "15s/10s/2s".
std::string TimingsText(const ElectorSettings& settings);

}  // namespace tenure::model

#endif  // TENURE_MODEL_ELECTORS_VERSION_H_
