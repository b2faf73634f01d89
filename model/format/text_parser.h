// From a file's bytes to a protobuf message that remembers its lines.

#ifndef TENURE_MODEL_FORMAT_TEXT_PARSER_H_
#define TENURE_MODEL_FORMAT_TEXT_PARSER_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "google/protobuf/message.h"
#include "google/protobuf/text_format.h"
#include "sim/time.h"

namespace tenure::model {

// One message of a parsed file. Each Read leaves its target alone if the field
// is absent. The first mistake is kept in the document's status, so a reader
// can go on to the end and look once.
class Node {
 public:
  struct Document {
    std::string path;
    google::protobuf::TextFormat::ParseInfoTree lines;
    absl::Status status;
  };

  // Parses `text` into `message`. Mistakes common in hand-saved files are
  // either mended or named.
  static absl::StatusOr<Node> Parse(std::string text,
                                    google::protobuf::Message& message,
                                    Document& document);

  bool Has(const char* field) const;
  std::optional<Node> Child(const char* field) const;
  std::vector<Node> Children(const char* field) const;
  std::vector<std::string> Strings(const char* field) const;
  std::vector<int> Enums(const char* field) const;

  void Read(const char* field, std::string& value) const;
  void Read(const char* field, bool& value) const;
  void Read(const char* field, uint64_t& value) const;
  void Read(const char* field, sim::Duration& value) const;
  void Read(const char* field, sim::Range& value) const;
  void ReadSigned(const char* field, sim::Duration& value) const;
  void Read(const char* field, int& value, int least, int most) const;
  void Read(const char* field, double& value, double least, double most) const;
  template <typename Enum>
  void ReadEnum(const char* field, Enum& value) const {
    for (const int number : Enums(field)) value = static_cast<Enum>(number);
  }
  template <typename T, typename... Limits>
  void Read(const char* field, std::optional<T>& value,
            Limits... limits) const {
    if (Has(field)) Read(field, value.emplace(), limits...);
  }

  // At the field if it is present, or else at the start of the message.
  void Fail(const char* field, const std::string& cause, int index = 0) const;
  void Fail(const std::string& cause) const;
  // A line for a field that is accepted, but has no effect.
  std::string Warning(const char* field, const std::string& cause) const;
  // It is written as `field: []`.
  bool HasEmptyList(const char* field) const;
  bool ok() const { return document_->status.ok(); }

  int line() const { return line_; }
  int LineOf(const char* field, int index = 0) const;
  // The same for equal content, however it was laid out.
  std::string Fingerprint() const { return message_->SerializeAsString(); }

 private:
  Node(const google::protobuf::Message* message,
       const google::protobuf::TextFormat::ParseInfoTree* lines, int line,
       Document* document)
      : message_(message), lines_(lines), line_(line), document_(document) {}

  const google::protobuf::FieldDescriptor* Field(const char* name) const;
  template <typename T>
  void ReadParsed(const char* field, T& value,
                  absl::StatusOr<T> (*parse)(std::string_view)) const;

  const google::protobuf::Message* message_;
  const google::protobuf::TextFormat::ParseInfoTree* lines_;
  int line_;
  Document* document_;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_FORMAT_TEXT_PARSER_H_
