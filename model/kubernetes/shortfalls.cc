#include "model/kubernetes/shortfalls.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "lib/os/printable.h"

namespace tenure::model {

void Shortfalls::Add(int candidate, const std::string& request,
                     const std::string& why) {
  constexpr size_t kMaxEntries = 100;
  constexpr size_t kMaxRequestBytes = 500;
  const bool fits =
      request.size() <= kMaxRequestBytes &&
      (entries_.size() < kMaxEntries || entries_.contains(request));
  // It sorts after every method.
  Entry& entry = entries_[fits ? request : "more requests"];
  entry.why = fits ? why : "they are too many, or too long, to list";
  entry.candidates.insert(candidate);
}

std::vector<std::string> Shortfalls::Lines(int candidate) const {
  std::vector<std::string> lines;
  for (const auto& [request, entry] : entries_) {
    if (candidate == kNobody || entry.candidates.contains(candidate)) {
      lines.push_back(os::Printable(absl::StrCat(request, ": ", entry.why)));
    }
  }
  return lines;
}

std::string Shortfalls::Explanation(int candidate) const {
  const std::vector<std::string> lines = Lines(candidate);
  if (lines.empty()) return "";
  return "\nThere is no verdict, since the cause may be what Tenure's API "
         "server "
         "did not serve:\n  " +
         absl::StrJoin(lines, "\n  ");
}

}  // namespace tenure::model
