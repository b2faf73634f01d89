// Which library ran an election, and on which settings.

#ifndef TENURE_MODEL_EVIDENCE_IDENTIFICATION_H_
#define TENURE_MODEL_EVIDENCE_IDENTIFICATION_H_

#include <map>
#include <string>

#include "model/evidence/election.h"

namespace tenure::evidence {

struct Identification {
  Library library = Library::kUnknown;
  const Observation* library_line = nullptr;
  const Observation* controller_runtime_line = nullptr;
  // Of client-go. kAnyRelease: not shown.
  ReleaseSet releases = kAnyRelease;
  // Both empty: not shown.
  std::string lowest;
  std::string highest;
  // Those that narrow the version.
  Lines version_lines;
  // They do not fit any one release, so only the wording counts.
  bool line_numbers_ignored = false;
  // Its processes are on different releases, and the range covers them all.
  bool mixed_versions = false;

  bool is_within(int first_minor, int last_minor = 1000) const;
};

// By process: the lines that narrow its client-go, whichever lock they are of.
using VersionLines = std::map<std::string, Lines>;
VersionLines FindVersionLines(const Evidence& evidence);

Identification Identify(const Election& election, const VersionLines& known);

// Such as "client-go". Empty for kUnknown.
std::string LibraryName(Library library);

}  // namespace tenure::evidence

#endif  // TENURE_MODEL_EVIDENCE_IDENTIFICATION_H_
