#include "lib/os/duration_text.h"

#include <cstddef>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/time/time.h"

namespace tenure::os {

absl::Status RefuseText(std::string_view text, const std::string& cause) {
  constexpr size_t kShown = 40;
  return absl::InvalidArgumentError(absl::StrCat(
      "\"", absl::Utf8SafeCEscape(std::string(text.substr(0, kShown))), "\" ",
      cause));
}

absl::StatusOr<Duration> ParseSignedDuration(std::string_view text) {
  const std::string plain =
      absl::StrReplaceAll(absl::StripAsciiWhitespace(std::string(text)),
                          {{"µs", "us"}, {"μs", "us"}});
  absl::Duration parsed;
  if (!absl::ParseDuration(plain, &parsed) ||
      plain.find('\0') != std::string::npos) {
    double number = 0;
    if (absl::SimpleAtod(plain, &number)) {
      return RefuseText(text, absl::StrCat("has no unit; for seconds write \"",
                                           number, "s\""));
    }
    return RefuseText(
        text,
        "is not a duration; write a number and a unit (ns, us, ms, "
        "s, m or h) with no "
        "space, as in \"15s\", \"1m30s\" or \"500ms\"");
  }
  if (absl::AbsDuration(parsed) > absl::FromChrono(kMaxDuration)) {
    return RefuseText(text, "is longer than the limit of one year");
  }
  return absl::ToChronoNanoseconds(parsed);
}

absl::StatusOr<Duration> ParseDuration(std::string_view text) {
  if (text.find("..") != std::string_view::npos) {
    return RefuseText(text, "is a range, but a single duration is needed here");
  }
  absl::StatusOr<Duration> duration = ParseSignedDuration(text);
  if (duration.ok() && *duration < Duration(0)) {
    return RefuseText(text, "is negative");
  }
  return duration;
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

}  // namespace tenure::os
