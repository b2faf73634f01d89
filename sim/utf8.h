#ifndef TENURE_SIM_UTF8_H_
#define TENURE_SIM_UTF8_H_

#include <bit>
#include <cstddef>
#include <string_view>

namespace tenure::sim {

constexpr bool IsUtf8(std::string_view text) {
  // The least code point that needs each length.
  constexpr char32_t kLeast[] = {0, 0, 0x80, 0x800, 0x10000};
  for (size_t at = 0; at < text.size();) {
    const auto lead = static_cast<unsigned char>(text[at++]);
    const int length = std::countl_one(lead);
    if (length == 0) continue;
    if (length == 1 || length > 4) return false;
    char32_t point = lead & (0x7F >> length);
    for (int i = 1; i < length; ++i, ++at) {
      if (at == text.size() || (text[at] & 0xC0) != 0x80) return false;
      point = point << 6 | (text[at] & 0x3F);
    }
    if (point < kLeast[length] || point > 0x10FFFF ||
        (point >= 0xD800 && point <= 0xDFFF))
      return false;
  }
  return true;
}

}  // namespace tenure::sim

#endif  // TENURE_SIM_UTF8_H_
