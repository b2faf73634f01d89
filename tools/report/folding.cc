#include "tools/report/folding.h"

#include <algorithm>
#include <map>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "re2/re2.h"

namespace tenure::report {
namespace {

constexpr int kVeryOften = 10;
constexpr int kToldFirst = 2;
// A count of fewer lines would be no shorter than they are.
constexpr size_t kShortestFold = 6;
constexpr size_t kMaxCounted = 12;
constexpr size_t kLinesOfContext = 8;
constexpr char kViolation[] = "!!";

// The line without the times and numbers in which its repeats differ.
std::string Pattern(const StoryLine& line) {
  static const LazyRE2 kVaries = {
      R"(( after| for| in) [0-9.]+s\b| with token \d+|#\d+)"};
  static const LazyRE2 kConnection = {R"(connection \d+)"};
  std::string text = absl::StrCat(line.who, ": ", line.text);
  RE2::GlobalReplace(&text, *kVaries, "");
  RE2::GlobalReplace(&text, *kConnection, "a connection");
  return text;
}

std::string Totals(const std::vector<std::string>& patterns) {
  std::map<std::string, int> counts;
  std::vector<std::string> parts;
  for (const std::string& pattern : patterns) {
    if (++counts[pattern] == 1) parts.push_back(pattern);
  }
  // No violation may be among those that go uncounted.
  std::ranges::stable_partition(parts, [](const std::string& part) {
    return part.starts_with(kViolation);
  });
  for (std::string& part : parts) {
    absl::StrAppend(&part, " (", counts[part], ")");
  }
  if (parts.size() > kMaxCounted) {
    parts[kMaxCounted] = absl::StrCat("and ", parts.size() - kMaxCounted,
                                      " other kinds of line");
    parts.resize(kMaxCounted + 1);
  }
  return absl::StrCat("Left out in all: ", absl::StrJoin(parts, "; "),
                      ". --verbose shows them.");
}

std::vector<bool> WorthTelling(const std::vector<std::string>& patterns) {
  std::map<std::string, int> total;
  for (const std::string& pattern : patterns) ++total[pattern];
  std::map<std::string, int> seen;
  std::vector<bool> worth;
  for (const std::string& pattern : patterns) {
    worth.push_back(++seen[pattern] <= kToldFirst ||
                    total[pattern] <= kVeryOften);
    if (worth.back() && pattern.starts_with(kViolation)) {
      std::fill(worth.end() - std::min(worth.size(), kLinesOfContext),
                worth.end(), true);
    }
  }
  return worth;
}

}  // namespace

std::vector<StoryLine> FoldRepeats(const std::vector<StoryLine>& lines) {
  std::vector<std::string> patterns(lines.size());
  std::ranges::transform(lines, patterns.begin(), Pattern);
  const std::vector<bool> worth = WorthTelling(patterns);
  std::vector<StoryLine> told;
  std::vector<std::string> left_out;
  size_t last_fold = 0;
  for (size_t next = 0; next < lines.size();) {
    const size_t end =
        std::find(worth.begin() + next, worth.end(), true) - worth.begin();
    if (end - next < kShortestFold) {
      told.push_back(lines[next++]);
      continue;
    }
    last_fold = told.size();
    told.push_back(
        {lines[next].at, "...",
         absl::StrCat(end - next, " more lines like those above, up to ",
                      sim::FormatSeconds(lines[end - 1].at))});
    left_out.insert(left_out.end(), patterns.begin() + next,
                    patterns.begin() + end);
    next = end;
  }
  if (!left_out.empty()) told[last_fold].detail = Totals(left_out);
  return told;
}

}  // namespace tenure::report
