#include "tools/report/junit.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "tools/report/xml.h"

namespace tenure::report {

std::string JunitXml(const std::vector<JunitCase>& cases) {
  using enum JunitCase::Result;
  double seconds = 0;
  for (const JunitCase& test : cases) seconds += test.seconds;
  pugi::xml_document document;
  pugi::xml_node suite = document;
  for (const char* level : {"testsuites", "testsuite"}) {
    suite = AddElement(
        suite, level,
        {{"name", "tenure"},
         {"tests", cases.size()},
         {"failures", std::ranges::count(cases, kFailed, &JunitCase::result)},
         {"errors", std::ranges::count(cases, kError, &JunitCase::result)},
         {"time", absl::StrFormat("%.3f", seconds)}});
  }
  for (const JunitCase& test : cases) {
    const pugi::xml_node element =
        AddElement(suite, "testcase",
                   {{"classname", test.suite},
                    {"name", test.name},
                    {"time", absl::StrFormat("%.3f", test.seconds)}});
    if (test.result == kSkipped) {
      AddElement(element, "skipped", {{"message", test.message}});
    } else if (test.result != kPassed) {
      AddElement(element, test.result == kFailed ? "failure" : "error",
                 {{"message", test.message}}, test.detail);
    }
    if (!test.output.empty()) {
      AddElement(element, "system-out", {}, test.output);
    }
  }
  return "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n" + Dump(document);
}

}  // namespace tenure::report
