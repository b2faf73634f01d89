#include "tools/report/xml.h"

#include <sstream>

#include "absl/strings/str_replace.h"
#include "lib/os/printable.h"

namespace tenure::report {
namespace {

std::string Writable(const std::string& text) {
  return os::ReplaceControls(
      absl::StrReplaceAll(text, {{"\uFFFE", "?"}, {"\uFFFF", "?"}}),
      [](const std::string& control) {
        return control == "\n" || control == "\t" ? control : "?";
      });
}

}  // namespace

pugi::xml_node AddElement(pugi::xml_node parent, const char* name,
                          std::initializer_list<Attribute> attributes,
                          const std::string& text) {
  pugi::xml_node element = parent.append_child(name);
  for (const auto& [key, value] : attributes) {
    element.append_attribute(key) = Writable(value).c_str();
  }
  if (!text.empty()) element.text() = Writable(text).c_str();
  return element;
}

std::string Dump(const pugi::xml_document& document) {
  std::ostringstream text;
  document.print(text, "  ");
  return text.str();
}

}  // namespace tenure::report
