#include "tools/report/junit.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "sim/utf8.h"

namespace tenure::report {

std::string EscapeMarkup(const std::string& text) {
  // XML has no way to write control characters, U+FFFE, U+FFFF or stray bytes.
  std::string escaped = absl::StrReplaceAll(text, {{"&", "&amp;"},
                                                   {"<", "&lt;"},
                                                   {">", "&gt;"},
                                                   {"\"", "&quot;"},
                                                   {"'", "&#39;"},
                                                   {"\xEF\xBF\xBE", "?"},
                                                   {"\xEF\xBF\xBF", "?"}});
  const bool is_text = sim::IsUtf8(escaped);
  std::replace_if(
      escaped.begin(), escaped.end(),
      [is_text](char c) {
        return (absl::ascii_iscntrl(c) && c != '\n' && c != '\t') ||
               (!is_text && !absl::ascii_isascii(c));
      },
      '?');
  return escaped;
}

std::string JunitXml(const std::vector<TestCase>& cases) {
  const auto count = [&](TestCase::Result result) {
    return std::count_if(
        cases.begin(), cases.end(),
        [result](const TestCase& c) { return c.result == result; });
  };
  const std::string totals = absl::StrFormat(
      R"(tests="%d" failures="%d" errors="%d")", cases.size(),
      count(TestCase::Result::kFailed), count(TestCase::Result::kError));
  std::string xml = absl::StrFormat(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites %s>\n  "
      "<testsuite name=\"tenure\" %s>\n",
      totals, totals);
  for (const TestCase& test : cases) {
    absl::StrAppendFormat(&xml, R"(    <testcase classname="%s" name="%s")",
                          EscapeMarkup(test.suite), EscapeMarkup(test.name));
    if (test.result == TestCase::Result::kPassed) {
      xml += "/>\n";
      continue;
    }
    const char* tag =
        test.result == TestCase::Result::kFailed ? "failure" : "error";
    absl::StrAppendFormat(
        &xml, ">\n      <%s message=\"%s\">%s</%s>\n    </testcase>\n", tag,
        EscapeMarkup(test.message), EscapeMarkup(test.detail), tag);
  }
  return xml + "  </testsuite>\n</testsuites>\n";
}

}  // namespace tenure::report
