#include "model/format/text_parser.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "google/protobuf/descriptor.h"
#include "google/protobuf/io/tokenizer.h"
#include "google/protobuf/reflection.h"
#include "google/protobuf/stubs/common.h"
#include "model/format/text_cleanup.h"
#include "sim/spelling.h"
#include "sim/status_macros.h"
#include "sim/utf8.h"

namespace tenure::model {
namespace {

namespace pb = google::protobuf;

class FirstError final : public pb::io::ErrorCollector {
 public:
#if GOOGLE_PROTOBUF_VERSION >= 4022000
  void RecordError(int at_line, pb::io::ColumnNumber /*column*/,
                   absl::string_view text) override {
#else
  void AddError(int at_line, pb::io::ColumnNumber /*column*/,
                const std::string& text) override {
#endif
    if (!message.empty()) return;
    line = at_line + 1;
    message = text;
  }

  int line = 1;
  std::string message;
};

std::string Choices(const std::string& written,
                    const std::vector<std::string>& names) {
  const std::string nearest = sim::DidYouMean(written, names);
  if (names.empty()) return "; nothing belongs here";
  return nearest.empty() ? "; the choices are " + absl::StrJoin(names, ", ")
                         : nearest;
}

std::vector<std::string> ValuesOf(const pb::FileDescriptor& schema,
                                  const std::string& field_name) {
  std::vector<std::string> names;
  for (int type = 0; type < schema.message_type_count(); ++type) {
    const pb::FieldDescriptor* field =
        schema.message_type(type)->FindFieldByName(field_name);
    if (field == nullptr || field->enum_type() == nullptr) continue;
    for (int i = 0; i < field->enum_type()->value_count(); ++i) {
      names.emplace_back(field->enum_type()->value(i)->name());
    }
  }
  return names;
}

// Rewords the parser's message, and moves it to the line of the word at fault:
// the parser reports where it had got to.
absl::Status Explain(const FirstError& error, const std::string& path,
                     const std::string& text,
                     const pb::FileDescriptor& schema) {
  const std::vector<std::string> quoted = absl::StrSplit(error.message, '"');
  const std::vector<absl::string_view> lines = absl::StrSplit(text, '\n');
  const int reported =
      std::clamp(error.line, 1, static_cast<int>(lines.size()));
  const auto line_of = [&](const std::string& word) {
    for (int line = reported; line >= 1; --line) {
      if (absl::StrContains(lines[line - 1], word)) return line;
    }
    return reported;
  };
  if (absl::StrContains(error.message, "has no field named") &&
      quoted.size() > 3) {
    std::vector<std::string> names;
    const pb::Descriptor* type =
        schema.pool()->FindMessageTypeByName(quoted[1]);
    for (int i = 0; type != nullptr && i < type->field_count(); ++i) {
      names.emplace_back(type->field(i)->name());
    }
    return ErrorAt(path, line_of(quoted[3]),
                   absl::StrCat("unknown field \"", quoted[3], "\"",
                                Choices(quoted[3], names)));
  }
  if (absl::StartsWith(error.message, "Unknown enumeration value") &&
      quoted.size() > 3) {
    return ErrorAt(
        path, line_of(quoted[1]),
        absl::StrCat("unknown ", quoted[3], " ", quoted[1],
                     Choices(quoted[1], ValuesOf(schema, quoted[3]))));
  }
  if (absl::StrContains(error.message, "another member of oneof") &&
      quoted.size() > 3) {
    return ErrorAt(path, line_of(quoted[1]),
                   absl::StrCat("a fault has one kind, but this one has both ",
                                quoted[3], " and ", quoted[1]));
  }
  if (absl::StrContains(error.message, "specified multiple times") &&
      quoted.size() > 1) {
    return ErrorAt(path, line_of(quoted[1]),
                   absl::StrCat("\"", quoted[1], "\" is given twice"));
  }
  absl::string_view message = error.message;
  if (absl::ConsumePrefix(&message, "Expected string, got: ") &&
      !message.empty()) {
    if (!absl::ascii_isdigit(message[0])) {
      return ErrorAt(path, reported,
                     absl::StrCat("put quotes round ", message));
    }
    return ErrorAt(path, reported,
                   absl::StrCat(message, " has no quotes; write \"", message,
                                "\". A duration with no unit needs one too: \"",
                                message, "s\""));
  }
  if (absl::StartsWith(message, "Need space between number and identifier")) {
    return ErrorAt(path, reported, "a duration goes in quotes, as in \"15s\"");
  }
  if (absl::StartsWith(message, "String literals cannot cross") ||
      absl::StartsWith(message, "Unexpected end of string")) {
    return ErrorAt(path, reported,
                   "the closing quote is missing, or is a curly one");
  }
  if (absl::EndsWith(message, "got: ") ||
      absl::EndsWith(message, "found \"\".")) {
    return ErrorAt(path, reported,
                   "the file ends too early; is a closing } missing?");
  }
  return ErrorAt(path, reported, std::string(message.substr(0, 200)));
}

}  // namespace

absl::StatusOr<Node> Node::Parse(std::string text, pb::Message& message,
                                 Document& document) {
  TENURE_ASSIGN_OR_RETURN(const std::string clean,
                          CleanUp(document.path, std::move(text)));
  FirstError error;
  pb::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  parser.WriteLocationsTo(&document.lines);
  if (!parser.ParseFromString(clean, &message)) {
    TENURE_RETURN_IF_ERROR(RefuseOtherFormats(document.path, clean));
    return Explain(error, document.path, clean,
                   *message.GetDescriptor()->file());
  }
  return Node(&message, &document.lines, 1, &document);
}

const pb::FieldDescriptor* Node::Field(const char* name) const {
  return message_->GetDescriptor()->FindFieldByName(name);
}

bool Node::Has(const char* field) const {
  const pb::FieldDescriptor* found = Field(field);
  if (found == nullptr) return false;
  const pb::Reflection& reflection = *message_->GetReflection();
  return found->is_repeated() ? reflection.FieldSize(*message_, found) > 0
                              : reflection.HasField(*message_, found);
}

int Node::LineOf(const char* field, int index) const {
  if (lines_ == nullptr || !Has(field)) return line_;
  const int line =
      lines_
          ->GetLocation(Field(field), Field(field)->is_repeated() ? index : -1)
          .line;
  return line < 0 ? line_ : line + 1;
}

std::optional<Node> Node::Child(const char* field) const {
  if (!Has(field)) return std::nullopt;
  return Node(&message_->GetReflection()->GetMessage(*message_, Field(field)),
              lines_ ? lines_->GetTreeForNested(Field(field), -1) : nullptr,
              LineOf(field), document_);
}

std::vector<Node> Node::Children(const char* field) const {
  std::vector<Node> children;
  const pb::Reflection& reflection = *message_->GetReflection();
  const int count = reflection.FieldSize(*message_, Field(field));
  children.reserve(count);
  for (int i = 0; i < count; ++i) {
    children.push_back(
        Node(&reflection.GetRepeatedMessage(*message_, Field(field), i),
             lines_ ? lines_->GetTreeForNested(Field(field), i) : nullptr,
             LineOf(field, i), document_));
  }
  return children;
}

std::vector<std::string> Node::Strings(const char* field) const {
  if (!Has(field)) return {};
  const pb::Reflection& reflection = *message_->GetReflection();
  std::vector<std::string> strings;
  if (Field(field)->is_repeated()) {
    const auto values =
        reflection.GetRepeatedFieldRef<std::string>(*message_, Field(field));
    strings.assign(values.begin(), values.end());
  } else {
    strings.push_back(reflection.GetString(*message_, Field(field)));
  }
  for (std::string& text : strings) {
    if (sim::IsUtf8(text) && !absl::StrContains(text, '\0')) {
      continue;
    }
    Fail(field, "has an escape that is not text");
    text.clear();
  }
  return strings;
}

std::vector<int> Node::Enums(const char* field) const {
  if (!Has(field)) return {};
  const pb::Reflection& reflection = *message_->GetReflection();
  if (!Field(field)->is_repeated()) {
    return {reflection.GetEnumValue(*message_, Field(field))};
  }
  const auto values =
      reflection.GetRepeatedFieldRef<int32_t>(*message_, Field(field));
  return {values.begin(), values.end()};
}

void Node::Read(const char* field, std::string& value) const {
  for (std::string& text : Strings(field)) value = std::move(text);
}

void Node::Read(const char* field, bool& value) const {
  if (Has(field)) {
    value = message_->GetReflection()->GetBool(*message_, Field(field));
  }
}

void Node::Read(const char* field, uint64_t& value) const {
  if (Has(field)) {
    value = message_->GetReflection()->GetUInt64(*message_, Field(field));
  }
}

template <typename T>
void Node::ReadParsed(const char* field, T& value,
                      absl::StatusOr<T> (*parse)(std::string_view)) const {
  for (const std::string& text : Strings(field)) {
    const absl::StatusOr<T> parsed = parse(text);
    if (!parsed.ok()) {
      return Fail(field, std::string(parsed.status().message()));
    }
    value = *parsed;
  }
}

void Node::Read(const char* field, sim::Duration& value) const {
  ReadParsed(field, value, sim::ParseDuration);
}

void Node::Read(const char* field, sim::Range& value) const {
  ReadParsed(field, value, sim::ParseRange);
}

void Node::ReadSigned(const char* field, sim::Duration& value) const {
  ReadParsed(field, value, sim::ParseSignedDuration);
}

void Node::Read(const char* field, int& value, int least, int most) const {
  if (!Has(field)) return;
  const int read = message_->GetReflection()->GetInt32(*message_, Field(field));
  if (read < least || read > most) {
    return Fail(field, absl::StrCat("must be from ", least, " to ", most,
                                    ", not ", read));
  }
  value = read;
}

void Node::Read(const char* field, double& value, double least,
                double most) const {
  if (!Has(field)) return;
  const double read =
      message_->GetReflection()->GetDouble(*message_, Field(field));
  if (!(read >= least && read <= most)) {
    return Fail(field, absl::StrCat("must be from ", least, " to ", most,
                                    ", not ", read));
  }
  value = read;
}

void Node::Fail(const char* field, const std::string& cause, int index) const {
  document_->status.Update(ErrorAt(document_->path, LineOf(field, index),
                                   absl::StrCat(field, ": ", cause)));
}

std::string Node::Warning(const char* field, const std::string& cause) const {
  return absl::StrCat(document_->path, ":", LineOf(field), ": warning: ", field,
                      ": ", cause);
}

bool Node::HasEmptyList(const char* field) const {
  return lines_ != nullptr && !Has(field) &&
         lines_->GetLocation(Field(field), 0).line >= 0;
}

void Node::Fail(const std::string& cause) const {
  document_->status.Update(ErrorAt(document_->path, line_, cause));
}

}  // namespace tenure::model
