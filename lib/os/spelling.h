#ifndef TENURE_LIB_OS_SPELLING_H_
#define TENURE_LIB_OS_SPELLING_H_

#include <string>
#include <string_view>
#include <vector>

namespace tenure::os {

// Returns `; did you mean "x"?` for the nearest of `known`, or "" if none is
// near.
std::string DidYouMean(std::string_view written,
                       const std::vector<std::string>& known);

}  // namespace tenure::os

#endif  // TENURE_LIB_OS_SPELLING_H_
