#include "lib/os/printable.h"

#include <cwchar>
#include <locale>
#include <optional>

#include "absl/strings/escaping.h"

namespace tenure::os {
namespace {

// Takes one character off `text`, or else one byte that is not UTF-8.
std::optional<char32_t> TakeCharacter(std::string_view& text) {
  using Utf8 = std::codecvt<char32_t, char8_t, std::mbstate_t>;
  static const Utf8& utf8 = std::use_facet<Utf8>(std::locale::classic());
  const auto* const begin = reinterpret_cast<const char8_t*>(text.data());
  const char8_t* read = nullptr;
  char32_t point = 0;
  char32_t* written = nullptr;
  std::mbstate_t state{};
  utf8.in(state, begin, begin + text.size(), read, &point, &point + 1, written);
  const bool is_surrogate = point >= 0xD800 && point <= 0xDFFF;
  const bool valid = written != &point && !is_surrogate;
  text.remove_prefix(valid ? read - begin : 1);
  return valid ? std::optional(point) : std::nullopt;
}

}  // namespace

bool IsUtf8(std::string_view text) {
  while (!text.empty()) {
    if (!TakeCharacter(text)) return false;
  }
  return true;
}

std::string ReplaceControls(
    const std::string& text,
    const std::function<std::string(const std::string&)>& replacement) {
  std::string replaced;
  for (std::string_view rest = text; !rest.empty();) {
    const size_t begin = text.size() - rest.size();
    const char32_t point = TakeCharacter(rest).value_or(0);
    const std::string bytes =
        text.substr(begin, text.size() - rest.size() - begin);
    const bool is_control = point < ' ' || (point >= 0x7F && point <= 0x9F);
    replaced += is_control ? replacement(bytes) : bytes;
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

}  // namespace tenure::os
