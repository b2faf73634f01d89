// Reads the log that the workers write. It knows nothing of any elector.

#ifndef TENURE_TESTS_REAL_WORK_LOG_H_
#define TENURE_TESTS_REAL_WORK_LOG_H_

#include <cstdint>
#include <fstream>
#include <map>
#include <string>
#include <vector>

#include "lib/protocol.h"

namespace tenure::testing {

// The steps taken with one fencing token.
struct Stint {
  int worker = 0;
  uint64_t token = 0;
  MonoTime first;
  MonoTime last;
};

class WorkLog {
 public:
  // The file must exist.
  explicit WorkLog(const std::string& path) : file_(path) {}

  // In the order they began.
  std::vector<Stint> Stints();

  // Each overlap and each token out of order, in words. Stints whose tokens are
  // in `excused` may run on into later ones.
  std::vector<std::string> Violations(
      const std::vector<uint64_t>& excused = {});

  // The log is also a fenced resource, which takes the steps in the order they
  // arrive and refuses any whose token is below the highest it has seen.
  int RefusedWrites();
  // Those it accepted from a stint that began before that of an earlier one.
  int StaleWritesAccepted();

 private:
  void CatchUp();

  std::ifstream file_;
  std::string partial_line_;
  std::map<std::pair<uint64_t, int>, Stint> stints_;
  uint64_t highest_token_ = 0;
  MonoTime newest_accepted_stint_;
  int refused_ = 0;
  int stale_accepted_ = 0;
};

}  // namespace tenure::testing

#endif  // TENURE_TESTS_REAL_WORK_LOG_H_
