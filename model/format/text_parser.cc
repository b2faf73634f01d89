#include "model/format/text_parser.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "google/protobuf/io/tokenizer.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "lib/os/printable.h"
#include "lib/os/spelling.h"
#include "model/scenario/scenario.h"
#include "re2/re2.h"

namespace tenure::model {
namespace {

namespace pb = google::protobuf;
using Token = pb::io::Tokenizer::Token;

// The parser's message may quote a token of any length.
constexpr size_t kMaxMessageBytes = 200;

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
    message = text.substr(0, kMaxMessageBytes);
  }

  int line = 1;
  std::string message;
};

// Control characters, such as DOS's end-of-file mark, count as spaces. Whatever
// else is wrong with a token, the parser finds again.
std::vector<Token> Tokenize(const std::string& text) {
  FirstError ignored;
  pb::io::ArrayInputStream input(text.data(), static_cast<int>(text.size()));
  pb::io::Tokenizer tokenizer(&input, &ignored);
  tokenizer.set_comment_style(pb::io::Tokenizer::SH_COMMENT_STYLE);
  std::vector<Token> tokens;
  while (tokenizer.Next()) tokens.push_back(tokenizer.current());
  return tokens;
}

// Between its strings, a released file may have the spaces of a web page, and
// counts with no quotes. This mends both, and keeps the line numbers.
std::string AsTextFormat(const std::vector<Token>& tokens) {
  static const LazyRE2 kBareCount = {
      R"((losses|restarts|holder_changes)(\s*:\s*)([0-9][0-9.]*))"};
  std::string text;
  std::string unquoted;
  const auto mend = [&] {
    absl::StrReplaceAll({{"\u00A0", " "}, {"\u200B", " "}}, &unquoted);
    RE2::GlobalReplace(&unquoted, *kBareCount, R"(\1\2"\3")");
    text += std::exchange(unquoted, {});
  };
  Token previous{};
  for (const Token& token : tokens) {
    unquoted.append(token.line - previous.line, '\n');
    if (token.column != previous.end_column) unquoted += ' ';
    if (token.type == pb::io::Tokenizer::TYPE_STRING) {
      mend();
      text += token.text;
    } else {
      unquoted += token.text;
    }
    previous = token;
  }
  mend();
  return text;
}

// The names of the schema's fields and values.
std::vector<std::string> Vocabulary() {
  const pb::FileDescriptor& file = *schema::Scenario::descriptor()->file();
  std::vector<std::string> names;
  for (int type = 0; type < file.message_type_count(); ++type) {
    const pb::Descriptor& message = *file.message_type(type);
    for (int i = 0; i < message.field_count(); ++i) {
      names.emplace_back(message.field(i)->name());
    }
  }
  for (int type = 0; type < file.enum_type_count(); ++type) {
    const pb::EnumDescriptor& values = *file.enum_type(type);
    for (int i = 0; i < values.value_count(); ++i) {
      names.emplace_back(values.value(i)->name());
    }
  }
  return names;
}

// The parser reports where it had got to, which may be past the word at fault.
absl::Status Explain(const FirstError& error, const std::vector<Token>& tokens,
                     const std::string& path) {
  const std::vector<std::string> names = Vocabulary();
  const auto unknown = std::ranges::find_if(tokens, [&](const Token& token) {
    return token.type == pb::io::Tokenizer::TYPE_IDENTIFIER &&
           absl::StrContains(error.message, "\"" + token.text + "\"") &&
           std::ranges::count(names, token.text) == 0;
  });
  int line = error.line;
  std::string hint;
  if (unknown != tokens.end()) {
    line = std::min(line, unknown->line + 1);
    hint = unknown->text == "apiVersion"
               ? "; for a Kubernetes manifest, use `tenure inspect`"
               : os::DidYouMean(unknown->text, names);
  } else if (std::ranges::count(tokens, "{", &Token::text) >
             std::ranges::count(tokens, "}", &Token::text)) {
    hint = "; is a closing } or quote missing?";
  }
  if (hint.empty()) {
    hint =
        "; a scenario is in protobuf text format, with texts and durations "
        "such as \"15s\" in straight quotes (`tenure new` prints one)";
  }
  return ErrorAt(path, line,
                 absl::StrCat(absl::StripSuffix(error.message, "."), hint));
}

}  // namespace

absl::Status ParseText(const std::string& text, schema::Scenario& message,
                       Document& document) {
  const std::string lines =
      absl::StrReplaceAll(text, {{"\r\n", "\n"}, {"\r", "\n"}, {"\uFEFF", ""}});
  int number = 0;
  for (const std::string& line :
       std::vector<std::string>(absl::StrSplit(lines, '\n'))) {
    ++number;
    if (os::IsUtf8(line) && !absl::StrContains(line, '\0')) continue;
    return ErrorAt(document.path, number,
                   "this line is not valid UTF-8 text; save the file as UTF-8");
  }
  const std::vector<Token> tokens = Tokenize(lines);
  FirstError error;
  pb::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  parser.WriteLocationsTo(&document.lines);
  if (parser.ParseFromString(AsTextFormat(tokens), &message)) {
    return absl::OkStatus();
  }
  return Explain(error, tokens, document.path);
}

bool ParseValue(const std::string& text, const pb::FieldDescriptor& field,
                pb::Message& message) {
  FirstError ignored;
  pb::TextFormat::Parser parser;
  parser.RecordErrorsTo(&ignored);
  return parser.ParseFieldValueFromString(text, &field, &message);
}

}  // namespace tenure::model
