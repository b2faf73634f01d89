#ifndef TENURE_LIB_OS_CHECK_H_
#define TENURE_LIB_OS_CHECK_H_

#include <cstdio>
#include <cstdlib>

// States an invariant, and ends the process if it does not hold, in every kind
// of build. Bad input is not its concern: that gets an absl::Status.
#define TENURE_CHECK(condition)       \
  ((condition) ? static_cast<void>(0) \
               : ::tenure::os::CheckFailed(__FILE__, __LINE__, #condition))

namespace tenure::os {

[[noreturn, gnu::cold, gnu::noinline]] inline void CheckFailed(
    const char* file, int line, const char* condition) {
  std::fprintf(stderr, "%s:%d: a bug in Tenure: expected %s\n", file, line,
               condition);
  std::abort();
}

}  // namespace tenure::os

#endif  // TENURE_LIB_OS_CHECK_H_
