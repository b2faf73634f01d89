#include "sim/printable.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <functional>
#include <string>

#include "absl/strings/escaping.h"
#include "sim/utf8.h"

namespace tenure::sim {

std::string ReplaceControls(
    const std::string& text,
    const std::function<std::string(const std::string&)>& replacement) {
  std::string replaced;
  for (size_t at = 0; at < text.size();) {
    const auto lead = static_cast<unsigned char>(text[at]);
    std::string character = text.substr(at, std::max(1, std::countl_one(lead)));
    const bool valid = IsUtf8(character);
    if (!valid) character.resize(1);
    const bool control = character < " " || character == "\x7F" ||
                         (character >= "\xC2\x80" && character <= "\xC2\x9F");
    replaced += control || !valid ? replacement(character) : character;
    at += character.size();
  }
  return replaced;
}

std::string Printable(const std::string& text) {
  return ReplaceControls(text, [](const std::string&) { return " "; });
}

std::string PrintableLines(const std::string& text) {
  return ReplaceControls(text, [](const std::string& control) {
    return control == "\n" ? "\n" : " ";
  });
}

std::string EscapeAsC(const std::string& text) {
  return ReplaceControls(
      absl::Utf8SafeCEscape(text),
      [](const std::string& control) { return absl::CEscape(control); });
}

}  // namespace tenure::sim
