#ifndef TENURE_TOOLS_REPORT_XML_H_
#define TENURE_TOOLS_REPORT_XML_H_

#include <initializer_list>
#include <string>

#include "absl/strings/str_cat.h"
#include "pugixml.hpp"

namespace tenure::report {

struct Attribute {
  Attribute(const char* key, const absl::AlphaNum& text)
      : name(key), value(text.Piece()) {}
  const char* name;
  std::string value;
};

// Adds an element. Characters that XML has no way to write become "?".
pugi::xml_node AddElement(pugi::xml_node parent, const char* name,
                          std::initializer_list<Attribute> attributes,
                          const std::string& text = "");

std::string Dump(const pugi::xml_document& document);

}  // namespace tenure::report

#endif  // TENURE_TOOLS_REPORT_XML_H_
