#include "model/hosts/program_output.h"

#include <algorithm>
#include <cstddef>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "lib/os/printable.h"
#include "re2/re2.h"

namespace tenure::model {

void LastLines::Add(const std::string& line) {
  constexpr size_t kLinesKept = 5;
  if (!line.starts_with('\t')) {
    // zap, the logger of most operators, ends a JSON line with the frames.
    lines_.push_back(line.substr(0, line.find(R"(,"stacktrace":")")));
    if (lines_.size() > kLinesKept) lines_.pop_front();
  } else if (absl::StrContains(line, ".go:") && !lines_.empty()) {
    // Go names the function on the line before.
    lines_.pop_back();
  }
}

std::string LastLines::Quoted() const {
  std::string text;
  for (const std::string& line : lines_) {
    absl::StrAppend(&text, "\n  | ", os::Printable(line));
  }
  return text;
}

bool LastLines::SeekPod() const {
  return std::ranges::any_of(lines_, [](const std::string& line) {
    return absl::StrContains(line, "in-cluster") ||
           absl::StrContains(line, "serviceaccount") ||
           absl::StrContains(line, "KUBERNETES_SERVICE_HOST");
  });
}

// A logger puts the message last, so the end is kept.
std::string Excerpt(const std::string& line) {
  constexpr size_t kMaxLength = 120;
  if (line.size() <= kMaxLength) return line;
  size_t from = line.size() - kMaxLength;
  while ((line[from] & 0xC0) == 0x80) ++from;
  return "..." + line.substr(from);
}

std::optional<std::string> MissingKind(const std::string& line) {
  // A structured logger escapes the quotes.
  static const re2::LazyRE2 kNoMatch = {
      R"re(no matches for kind \\*"(\w+)\\*" in version \\*"([\w./-]+))re"};
  std::string kind;
  std::string version;
  if (!re2::RE2::PartialMatch(line, *kNoMatch, &kind, &version)) {
    return std::nullopt;
  }
  return absl::StrCat(kind, " in ", version);
}

}  // namespace tenure::model
