#include "model/format/text_cleanup.h"

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "sim/status_macros.h"
#include "sim/utf8.h"

namespace tenure::model {
namespace {

constexpr char kByteOrderMark[] = "\xEF\xBB\xBF";
constexpr char kNoBreakSpace[] = "\xC2\xA0";
constexpr char kZeroWidthSpace[] = "\xE2\x80\x8B";
constexpr char kFormat[] =
    "; a scenario is in protobuf text format (`tenure new` prints one)";

bool StartsWithCurlyQuote(absl::string_view text) {
  const auto quotes = {"“", "”", "‘", "’", "„"};
  return std::any_of(quotes.begin(), quotes.end(),
                     [&](const char* q) { return absl::StartsWith(text, q); });
}

absl::Status CheckEncoding(const std::string& path, const std::string& text) {
  const bool wide = text.size() > 3 && ((text[0] == 0 && text[2] == 0) !=
                                        (text[1] == 0 && text[3] == 0));
  if (absl::StartsWith(text, "\xFF\xFE") ||
      absl::StartsWith(text, "\xFE\xFF") || wide) {
    return ErrorAt(path, 1, "the file is saved as UTF-16; save it as UTF-8");
  }
  int number = 0;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    ++number;
    if (absl::StrContains(line, '\0')) {
      return ErrorAt(path, number, "the file is not text: it has a NUL byte");
    }
    if (!sim::IsUtf8({line.data(), line.size()})) {
      return ErrorAt(path, number,
                     "this line is not valid UTF-8; save the file as UTF-8");
    }
  }
  return absl::OkStatus();
}

// The length of the quoted string at the start of `text`, to the end of the
// line at most.
size_t QuotedLength(absl::string_view text) {
  size_t at = 1;
  while (at < text.size() && text[at] != text[0] && text[at] != '\n') {
    at += text[at] == '\\' ? 2 : 1;
  }
  return std::min(at + 1, text.size());
}

// Counts are strings, so that they can be ranges, but files have `losses: 0`.
bool EndsWithCountField(absl::string_view text) {
  text = absl::StripTrailingAsciiWhitespace(text);
  if (!absl::ConsumeSuffix(&text, ":")) return false;
  text = absl::StripTrailingAsciiWhitespace(text);
  return absl::EndsWith(text, "losses") || absl::EndsWith(text, "restarts") ||
         absl::EndsWith(text, "holder_changes");
}

}  // namespace

absl::Status ErrorAt(const std::string& path, int line,
                     const std::string& cause) {
  return absl::InvalidArgumentError(absl::StrCat(path, ":", line, ": ", cause));
}

absl::StatusOr<std::string> CleanUp(const std::string& path, std::string text) {
  TENURE_RETURN_IF_ERROR(CheckEncoding(path, text));
  text = absl::StrReplaceAll(
      text, {{"\r\n", "\n"}, {"\r", "\n"}, {kByteOrderMark, ""}});
  // DOS's end-of-file mark.
  if (absl::EndsWith(text, "\x1A")) text.pop_back();

  std::string clean;
  for (absl::string_view rest = text; !rest.empty();) {
    if (absl::ConsumePrefix(&rest, kNoBreakSpace) ||
        absl::ConsumePrefix(&rest, kZeroWidthSpace)) {
      clean += ' ';
      continue;
    }
    size_t length = 1;
    const char* quote = "";
    if (rest[0] == '#') {
      rest.remove_prefix(std::min(rest.find('\n'), rest.size()));
      continue;
    }
    if (rest[0] == '"' || rest[0] == '\'') {
      length = QuotedLength(rest);
    } else if (absl::ascii_isdigit(rest[0]) && EndsWithCountField(clean)) {
      length = std::min(rest.find_first_not_of("0123456789."), rest.size());
      quote = "\"";
    } else if (!absl::ascii_isascii(rest[0])) {
      return ErrorAt(
          path,
          1 + static_cast<int>(std::count(clean.begin(), clean.end(), '\n')),
          StartsWithCurlyQuote(rest)
              ? "curly quotes do not work here; use straight quotes (\")"
              : "text that is not ASCII must be inside straight quotes (\")");
    }
    absl::StrAppend(&clean, quote, rest.substr(0, length), quote);
    rest.remove_prefix(length);
  }
  if (!absl::StripAsciiWhitespace(clean).empty()) return clean;
  return ErrorAt(
      path, 1,
      "the file is empty; a scenario needs a duration and a candidate");
}

absl::Status RefuseOtherFormats(const std::string& path,
                                const std::string& text) {
  const bool yaml_name =
      absl::EndsWith(path, ".yaml") || absl::EndsWith(path, ".yml");
  const bool indented_blocks = !absl::StrContains(text, '{') &&
                               (yaml_name || absl::StrContains(text, ":\n"));
  int number = 0;
  bool first = true;
  for (absl::string_view line : absl::StrSplit(text, '\n')) {
    ++number;
    line = absl::StripAsciiWhitespace(line);
    if (line.empty()) continue;
    if (std::exchange(first, false) && line[0] == '{') {
      return ErrorAt(path, number,
                     absl::StrCat("this looks like JSON", kFormat));
    }
    if (indented_blocks || line == "---" || absl::StartsWith(line, "- ")) {
      return ErrorAt(path, number,
                     absl::StrCat("this looks like YAML", kFormat));
    }
  }
  return absl::OkStatus();
}

}  // namespace tenure::model
