#include "lib/os/spelling.h"

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace tenure::os {
namespace {

size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const bool same =
          absl::ascii_tolower(letter) == absl::ascii_tolower(b[j - 1]);
      const size_t best =
          std::min({row[j] + 1, row[j - 1] + 1, diagonal + (same ? 0 : 1)});
      diagonal = std::exchange(row[j], best);
    }
  }
  return row.back();
}

}  // namespace

std::string DidYouMean(std::string_view written,
                       const std::vector<std::string>& known) {
  constexpr size_t kMaxNameLength = 256;
  if (written.size() > kMaxNameLength) return "";
  size_t best = std::max<size_t>(2, written.size() / 3) + 1;
  std::string suggestion;
  for (const std::string& name : known) {
    const size_t distance = EditDistance(written, name);
    if (distance >= best) continue;
    best = distance;
    suggestion = absl::StrCat("; did you mean \"", name, "\"?");
  }
  return suggestion;
}

}  // namespace tenure::os
