// What each known cause is, and what cures it.

#ifndef TENURE_MODEL_EVIDENCE_KNOWN_CAUSES_H_
#define TENURE_MODEL_EVIDENCE_KNOWN_CAUSES_H_

#include <string>
#include <vector>

namespace tenure::evidence {

struct KnownCause {
  // For scripts.
  std::string name;
  std::string text;
  std::string cure;
  // What else would leave the same lines.
  std::string doubt;
  // The kinds of fault that leave them, the likeliest first. None if it is a
  // flaw of the elector or of its settings.
  std::vector<std::string> faults;
};

// There must be one of that name.
const KnownCause* CauseNamed(const std::string& name);

}  // namespace tenure::evidence

#endif  // TENURE_MODEL_EVIDENCE_KNOWN_CAUSES_H_
