#include "sim/time.h"

#include <cstddef>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "absl/time/time.h"

namespace tenure::sim {
namespace {

absl::Status Refuse(std::string_view text, const std::string& cause) {
  constexpr size_t kShown = 40;
  return absl::InvalidArgumentError(absl::StrCat(
      "\"", absl::Utf8SafeCEscape(std::string(text.substr(0, kShown))), "\" ",
      cause));
}

}  // namespace

absl::StatusOr<Duration> ParseSignedDuration(std::string_view text) {
  const std::string plain =
      absl::StrReplaceAll(absl::StripAsciiWhitespace(std::string(text)),
                          {{"µs", "us"}, {"μs", "us"}});
  absl::Duration parsed;
  if (!absl::ParseDuration(plain, &parsed) ||
      plain.find('\0') != std::string::npos) {
    double number = 0;
    if (absl::SimpleAtod(plain, &number)) {
      return Refuse(text, absl::StrCat("has no unit; for seconds write \"",
                                       number, "s\""));
    }
    return Refuse(text,
                  "is not a duration; write a number and a unit (ns, us, ms, "
                  "s, m or h) with no "
                  "space, as in \"15s\", \"1m30s\" or \"500ms\"");
  }
  if (absl::AbsDuration(parsed) > absl::FromChrono(kMaxDuration)) {
    return Refuse(text, "is longer than the limit of one year");
  }
  return absl::ToChronoNanoseconds(parsed);
}

absl::StatusOr<Duration> ParseDuration(std::string_view text) {
  if (text.find("..") != std::string_view::npos) {
    return Refuse(text, "is a range, but a single duration is needed here");
  }
  absl::StatusOr<Duration> duration = ParseSignedDuration(text);
  if (duration.ok() && *duration < Duration(0)) {
    return Refuse(text, "is negative");
  }
  return duration;
}

absl::StatusOr<Range> ParseRange(std::string_view text) {
  if (text.find("...") != std::string_view::npos) {
    return Refuse(text, "has three dots; a range has two, as in \"1s..5s\"");
  }
  const size_t dots = text.find("..");
  const absl::StatusOr<Duration> low = ParseDuration(text.substr(0, dots));
  if (!low.ok()) return low.status();
  if (dots == std::string_view::npos) return Range::Exactly(*low);
  const absl::StatusOr<Duration> high = ParseDuration(text.substr(dots + 2));
  if (!high.ok()) return high.status();
  if (*high < *low) return Refuse(text, "ends before it starts");
  return Range{*low, *high};
}

std::string FormatDuration(Duration duration) {
  if (duration == Duration(0)) return "0s";
  // Lease timings are known by their seconds: 137s, not 2m17s.
  if (duration >= std::chrono::minutes(1) &&
      duration < std::chrono::minutes(10)) {
    const auto whole = std::chrono::floor<std::chrono::seconds>(duration);
    const std::string rest =
        FormatDuration(duration - whole + std::chrono::seconds(1));
    return absl::StrCat(whole.count(), rest.substr(1));
  }
  return absl::FormatDuration(absl::FromChrono(duration));
}

std::string FormatSeconds(Duration duration) {
  if (duration > Duration(0) && duration < std::chrono::milliseconds(1)) {
    return FormatDuration(duration);
  }
  std::string text = absl::StrFormat("%.3f", Seconds(duration));
  text.erase(text.find_last_not_of('0') + 1);
  return absl::StrCat(absl::StripSuffix(text, "."), "s");
}

std::string FormatSeconds(Time time) {
  return FormatSeconds(time.time_since_epoch());
}

std::string FormatRange(Range range) {
  if (range.low == range.high) return FormatDuration(range.low);
  return absl::StrCat(FormatDuration(range.low), "..",
                      FormatDuration(range.high));
}

}  // namespace tenure::sim
