#ifndef TENURE_MODEL_FORMAT_TEXT_PARSER_H_
#define TENURE_MODEL_FORMAT_TEXT_PARSER_H_

#include <string>

#include "absl/status/status.h"
#include "model/scenario/field.h"

namespace tenure::model {

// Parses a file's bytes into `message`, and records its lines in `document`.
absl::Status ParseText(const std::string& text, schema::Scenario& message,
                       Document& document);

// Sets one field from its value as a file would have it. Returns whether it
// could.
bool ParseValue(const std::string& text,
                const google::protobuf::FieldDescriptor& field,
                google::protobuf::Message& message);

}  // namespace tenure::model

#endif  // TENURE_MODEL_FORMAT_TEXT_PARSER_H_
