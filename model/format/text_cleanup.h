#ifndef TENURE_MODEL_FORMAT_TEXT_CLEANUP_H_
#define TENURE_MODEL_FORMAT_TEXT_CLEANUP_H_

#include <string>

#include "absl/status/statusor.h"

namespace tenure::model {

// Makes a file as an editor or a web page left it fit for the protobuf parser,
// keeping its line numbers, or says what is wrong with its encoding.
absl::StatusOr<std::string> CleanUp(const std::string& path, std::string text);

// For cleaned text that did not parse: an error if it looks like JSON or YAML.
absl::Status RefuseOtherFormats(const std::string& path,
                                const std::string& text);

// "path:line: cause".
absl::Status ErrorAt(const std::string& path, int line,
                     const std::string& cause);

}  // namespace tenure::model

#endif  // TENURE_MODEL_FORMAT_TEXT_CLEANUP_H_
