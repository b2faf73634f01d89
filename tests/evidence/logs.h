#ifndef TENURE_TESTS_EVIDENCE_LOGS_H_
#define TENURE_TESTS_EVIDENCE_LOGS_H_

#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "model/evidence/diagnosis.h"

namespace tenure::evidence {

// Logs by the names of their files, and what they show.
struct Logs {
  explicit Logs(const std::map<std::string, std::string>& files,
                ClockHints hints = {}) {
    hints.now =
        absl::FromCivil(absl::CivilDay(2026, 8, 1), absl::UTCTimeZone());
    LogReader reader;
    for (const auto& [name, text] : files) {
      std::istringstream input(text);
      EXPECT_TRUE(reader.Read(name, input).ok());
    }
    evidence = reader.Finish(hints);
    locks = Diagnose(evidence);
  }

  static Logs Of(const std::string& text, const ClockHints& hints = {}) {
    return Logs({{"a", text}}, hints);
  }

  const Diagnosis& only() const {
    EXPECT_EQ(locks.size(), 1);
    return locks.at(0);
  }

  std::vector<std::string> causes() const {
    std::vector<std::string> names;
    for (const Cause& cause : only().causes) names.push_back(cause.known->name);
    return names;
  }

  Evidence evidence;
  std::vector<Diagnosis> locks;
};

inline std::string TimeOf(const Observation* line) {
  return line == nullptr
             ? "none"
             : absl::FormatTime("%F %H:%M:%E3S", line->at, absl::UTCTimeZone());
}

}  // namespace tenure::evidence

#endif  // TENURE_TESTS_EVIDENCE_LOGS_H_
