#include "model/evidence/line_prefix.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "re2/re2.h"

namespace tenure::evidence {
namespace {

using re2::StringPiece;

// Wrappers put their times first, so the rest of a long line has none.
constexpr size_t kMaxPrefix = 600;

std::optional<Stamp> Parse(const char* format, const std::string& text,
                           Stamp stamp) {
  stamp.coarse = text.find('.') == std::string::npos;
  // Other years are a slip, and would overflow a Duration.
  const bool ok = absl::ParseTime(format, text, &stamp.time, nullptr) &&
                  stamp.time >= absl::UnixEpoch() &&
                  stamp.time < absl::FromUnixSeconds(kLatestSecond);
  return ok ? std::optional(stamp) : std::nullopt;
}

#define TENURE_DATE_TIME                                               \
  R"((\d{4})[-/](\d\d)[-/](\d\d)[T ](\d\d:\d\d:\d\d(?:[.,]\d{1,9})?))" \
  R"((Z| ?[+-]\d\d:?\d\d\b| UTC)?)"

// Takes the next date and time from `text`.
std::optional<Stamp> ConsumeDateTime(StringPiece& text, const RE2& pattern) {
  std::array<std::string, 5> part;
  if (!RE2::FindAndConsume(&text, pattern, part.data(), &part[1], &part[2],
                           &part[3], &part[4])) {
    return std::nullopt;
  }
  const std::string zone = part[4].empty() || part[4] == " UTC" ? "Z" : part[4];
  return Parse(
      "%Y-%m-%d %H:%M:%E*S %Ez",
      absl::StrCat(part[0], "-", part[1], "-", part[2], " ",
                   absl::StrReplaceAll(part[3], {{",", "."}}), " ", zone),
      {.has_zone = !part[4].empty()});
}

// zap counts seconds, klog's JSON milliseconds, and the journal microseconds.
std::optional<Stamp> FromEpoch(const std::string& text) {
  double count = 0;
  if (!absl::SimpleAtod(text, &count) || count < 1e9) return std::nullopt;
  const double per_second = count < 1e11   ? 1
                            : count < 1e14 ? 1e3
                            : count < 1e17 ? 1e6
                                           : 1e9;
  const double seconds = count / per_second;
  if (seconds < 1e9 || seconds >= kLatestSecond) return std::nullopt;
  return Stamp{.time = absl::FromUnixMicros(std::llround(seconds * 1e6)),
               .coarse = text.size() == 10};
}

// Each adds the stamps of one form, outermost first.

void AddLeading(StringPiece prefix, std::vector<Stamp>& stamps) {
  static const re2::LazyRE2 kJournal = {
      R"(^([A-Z][a-z]{2}) +(\d\d?) (\d\d:\d\d:\d\d(?:\.\d+)?) )"};
  static const re2::LazyRE2 kDateTime = {TENURE_DATE_TIME};
  static const re2::LazyRE2 kZapEpoch = {
      R"((?:^|[ "])(\d\.\d{9,}e\+09|\d{10}\.\d+)(?:\s|\\t))"};
  std::string month;
  std::string day;
  std::string clock;
  if (RE2::PartialMatch(prefix, *kJournal, &month, &day, &clock)) {
    if (const auto stamp = Parse(
            "%Y %b %d %H:%M:%E*S",
            absl::StrCat(kNoYear, " ", month, " ", day, " ", clock),
            {.has_year = false, .has_zone = false, .from_journal = true})) {
      stamps.push_back(*stamp);
    }
  }
  while (const auto stamp = ConsumeDateTime(prefix, *kDateTime)) {
    stamps.push_back(*stamp);
  }
  if (std::string count; RE2::PartialMatch(prefix, *kZapEpoch, &count)) {
    if (const auto stamp = FromEpoch(count)) stamps.push_back(*stamp);
  }
}

#define TENURE_TIME_KEY \
  R"re("(?:ts|time|timestamp|@timestamp|T|__REALTIME_TIMESTAMP)\\*": ?\\*"?)re"

void AddField(StringPiece line, std::vector<Stamp>& stamps) {
  static const re2::LazyRE2 kText = {TENURE_TIME_KEY TENURE_DATE_TIME};
  static const re2::LazyRE2 kCount = {TENURE_TIME_KEY
                                      R"((\d[\d.]{9,30}(?:e\+\d\d)?)[\\",}])"};
  if (std::string count; RE2::PartialMatch(line, *kCount, &count)) {
    if (const auto stamp = FromEpoch(count)) return stamps.push_back(*stamp);
  }
  if (const auto stamp = ConsumeDateTime(line, *kText)) {
    stamps.push_back(*stamp);
  }
}

}  // namespace

Stamps FindStamps(std::string_view line, size_t offset) {
  static const re2::LazyRE2 kKlog = {
      R"([IWEF](\d\d)(\d\d) (\d\d:\d\d:\d\d\.\d+)\s+(\d{1,9})?)"};
  const std::string_view prefix = line.substr(0, std::min(offset, kMaxPrefix));
  Stamps found;
  std::vector<Stamp> stamps;
  AddLeading(prefix, stamps);
  std::array<std::string, 4> klog;
  const bool is_klog =
      RE2::PartialMatch(line.substr(0, offset), *kKlog, klog.data(), &klog[1],
                        &klog[2], &klog[3]);
  if (line.find("\":") != std::string_view::npos &&
      (stamps.empty() || !is_klog)) {
    // zap's console puts the program's own fields, times too, in JSON.
    const size_t json = line.find('{');
    if (stamps.empty() || json < offset) AddField(line, stamps);
  }
  if (is_klog) {
    found.own =
        Parse("%Y-%m-%d %H:%M:%E*S",
              absl::StrCat(kNoYear, "-", klog[0], "-", klog[1], " ", klog[2]),
              {.has_year = false, .has_zone = false});
    if (!absl::SimpleAtoi(klog[3], &found.pid)) found.pid = 0;
  }
  if (!found.own && !stamps.empty()) {
    found.own = stamps.back();
    stamps.pop_back();
  }
  if (!stamps.empty()) found.outer = stamps.front();
  return found;
}

Label FindLabel(std::string_view line) {
#define TENURE_NAME "[a-z0-9][a-z0-9_.-]{0,252}"
  // What begins a logger's own part of the line.
#define TENURE_START R"((?:[IWEF]\d{4} |\d{4}[-/]\d\d|\{|time=))"
  static const re2::LazyRE2 kKubectl = {
      R"(^\[pod/([^\s/\]]{1,253})/([^\s\]]{1,253})\])"};
  static const re2::LazyRE2 kJournal = {
      R"(^(?:[A-Z][a-z]{2} +\d\d? |\d{4}-\d\d-\d\dT)\d\S+ ([\w.-]{1,253}) ([\w@.-]{1,200})(?:\[\d+\])?: )"};
  static const re2::LazyRE2 kField = {
      R"re("(?:pod_name|_HOSTNAME)": ?"()re" TENURE_NAME R"re()")re"};
  // Docker Compose, and Tenure's --show_output.
  static const re2::LazyRE2 kBar = {R"(^(?: *[\d.]+s +)?()" TENURE_NAME
                                    R"() +\| )"};
  // What grep prints for several files.
  static const re2::LazyRE2 kGrep = {R"(^([\w./-]{1,253}\.(?:log|txt)):)"};
  // stern gives the pod and the container, and other tools the container.
  static const re2::LazyRE2 kWords = {"^([a-z][a-z0-9.-]{0,62})( " TENURE_NAME
                                      ")? " TENURE_START};
  std::string first;
  std::string second;
  if (RE2::PartialMatch(line, *kKubectl, &first, &second)) {
    return {first, true, second};
  }
  if (RE2::PartialMatch(line, *kBar, &first) ||
      RE2::PartialMatch(line, *kGrep, &first) ||
      (line.starts_with('{') && RE2::PartialMatch(line, *kField, &first))) {
    return {first, true};
  }
  if (RE2::PartialMatch(line, *kJournal, &first, &second)) {
    return {absl::StrCat(first, "/", second), true};
  }
  if (RE2::PartialMatch(line, *kWords, &first, &second)) {
    return {first, !second.empty(), second.substr(second.empty() ? 0 : 1)};
  }
  return {};
}

absl::Time InYear(absl::Time time, absl::civil_year_t year) {
  const absl::TimeZone::CivilInfo info = absl::UTCTimeZone().At(time);
  const absl::CivilSecond civil(year, info.cs.month(), info.cs.day(),
                                info.cs.hour(), info.cs.minute(),
                                info.cs.second());
  return absl::FromCivil(civil, absl::UTCTimeZone()) + info.subsecond;
}

absl::Time NearestTo(absl::Time time, absl::Time reference) {
  const absl::civil_year_t year =
      absl::ToCivilYear(reference, absl::UTCTimeZone()).year();
  return std::ranges::min(
      {InYear(time, year - 1), InYear(time, year), InYear(time, year + 1)}, {},
      [&](absl::Time each) { return absl::AbsDuration(each - reference); });
}

}  // namespace tenure::evidence
