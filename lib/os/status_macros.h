#ifndef TENURE_LIB_OS_STATUS_MACROS_H_
#define TENURE_LIB_OS_STATUS_MACROS_H_

#include <utility>

#include "absl/status/status.h"

#define TENURE_RETURN_IF_ERROR(expression)                            \
  do {                                                                \
    if (absl::Status error = (expression); !error.ok()) return error; \
  } while (false)

#define TENURE_JOIN_TOKENS(a, b) a##b
#define TENURE_JOIN(a, b) TENURE_JOIN_TOKENS(a, b)

// `target` may be a declaration, which cannot be put in parentheses.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define TENURE_ASSIGN_OR_RETURN(target, expression)   \
  auto TENURE_JOIN(result_, __LINE__) = (expression); \
  if (!TENURE_JOIN(result_, __LINE__).ok()) {         \
    return TENURE_JOIN(result_, __LINE__).status();   \
  }                                                   \
  target = *std::move(TENURE_JOIN(result_, __LINE__))
// NOLINTEND(bugprone-macro-parentheses)

#endif  // TENURE_LIB_OS_STATUS_MACROS_H_
