// Keeps users' text from steering a terminal.

#ifndef TENURE_LIB_OS_PRINTABLE_H_
#define TENURE_LIB_OS_PRINTABLE_H_

#include <functional>
#include <string>
#include <string_view>

namespace tenure::os {

bool IsUtf8(std::string_view text);

// Replaces each control character, those from U+0080 to U+009F included, and
// each byte that is not part of a UTF-8 character, with what `replacement`
// makes of its bytes.
std::string ReplaceControls(
    const std::string& text,
    const std::function<std::string(const std::string&)>& replacement);

// They become spaces.
std::string Printable(const std::string& text);
// The same, but for line ends.
std::string PrintableLines(const std::string& text);

// The inside of a C string literal. Printable UTF-8 stays as it is.
std::string EscapeAsC(const std::string& text);

}  // namespace tenure::os

#endif  // TENURE_LIB_OS_PRINTABLE_H_
