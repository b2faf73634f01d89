#include "tools/report/junit.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "sim/printable.h"

namespace tenure::report {

std::string EscapeMarkup(const std::string& text) {
  // XML has no way to write control characters, U+FFFE, U+FFFF or stray bytes.
  const std::string escaped =
      absl::StrReplaceAll(text, {{"&", "&amp;"},
                                 {"<", "&lt;"},
                                 {">", "&gt;"},
                                 {"\"", "&quot;"},
                                 {"'", "&#39;"},
                                 {"\xEF\xBF\xBE", "?"},
                                 {"\xEF\xBF\xBF", "?"}});
  return sim::ReplaceControls(escaped, [](const std::string& control) {
    return control == "\n" || control == "\t" ? control : "?";
  });
}

std::string JunitXml(const std::vector<TestCase>& cases) {
  const auto count = [&](TestCase::Result result) {
    return std::count_if(
        cases.begin(), cases.end(),
        [result](const TestCase& c) { return c.result == result; });
  };
  double seconds = 0;
  for (const TestCase& test : cases) seconds += test.seconds;
  const std::string totals =
      absl::StrFormat(R"(tests="%d" failures="%d" errors="%d" time="%.3f")",
                      cases.size(), count(TestCase::Result::kFailed),
                      count(TestCase::Result::kError), seconds);
  std::string xml = absl::StrFormat(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites %s>\n  "
      "<testsuite name=\"tenure\" %s>\n",
      totals, totals);
  for (const TestCase& test : cases) {
    absl::StrAppendFormat(
        &xml, "    <testcase classname=\"%s\" name=\"%s\" time=\"%.3f\">\n",
        EscapeMarkup(test.suite), EscapeMarkup(test.name), test.seconds);
    if (test.result != TestCase::Result::kPassed) {
      const char* tag =
          test.result == TestCase::Result::kFailed ? "failure" : "error";
      absl::StrAppendFormat(&xml, "      <%s message=\"%s\">%s</%s>\n", tag,
                            EscapeMarkup(test.message),
                            EscapeMarkup(test.detail), tag);
    }
    if (!test.output.empty()) {
      absl::StrAppendFormat(&xml, "      <system-out>%s</system-out>\n",
                            EscapeMarkup(test.output));
    }
    xml += "    </testcase>\n";
  }
  return xml + "  </testsuite>\n</testsuites>\n";
}

}  // namespace tenure::report
