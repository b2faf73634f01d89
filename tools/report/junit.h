#ifndef TENURE_TOOLS_REPORT_JUNIT_H_
#define TENURE_TOOLS_REPORT_JUNIT_H_

#include <chrono>
#include <string>
#include <vector>

namespace tenure::report {

struct JunitCase {
  enum class Result { kPassed, kFailed, kError, kSkipped };

  std::string suite;
  std::string name;
  Result result = Result::kPassed;
  std::string message;
  std::string detail;
  // Shown for a pass too.
  std::string output;
  // In real time.
  double seconds = 0;
};

class Stopwatch {
 public:
  double seconds() const {
    return std::chrono::duration<double>(Clock::now() - started_).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  const Clock::time_point started_ = Clock::now();
};

std::string JunitXml(const std::vector<JunitCase>& cases);

}  // namespace tenure::report

#endif  // TENURE_TOOLS_REPORT_JUNIT_H_
