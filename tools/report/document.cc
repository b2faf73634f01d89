#include "tools/report/document.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "re2/re2.h"
#include "tools/report/words.h"

namespace tenure::report {
namespace {

std::string Escaped(const std::string& text) {
  static const re2::LazyRE2 kMarkup = {R"([\\`*_\[\]|#~!$])"};
  std::string escaped = Printable(text);
  RE2::GlobalReplace(&escaped, *kMarkup, R"(\\\0)");
  // A tracker would also make a mention or a link of the last three.
  return absl::StrReplaceAll(escaped, {{"&", "&amp;"},
                                       {"<", "&lt;"},
                                       {">", "&gt;"},
                                       {" @", " @&#8203;"},
                                       {"://", ":&#8203;//"},
                                       {"www.", "www&#8203;."}});
}

}  // namespace

void Document::Title(const std::string& text) {
  absl::StrAppend(
      &text_, text_.empty() ? "" : "\n",
      markdown_ ? "## " + Escaped(text) + "\n" : "== " + Printable(text), "\n");
}

void Document::Heading(const std::string& text) {
  absl::StrAppend(
      &text_,
      markdown_ ? "### " + Escaped(text) + "\n" : "\n" + Printable(text), "\n");
}

void Document::Paragraph(const std::string& text) {
  text_ += markdown_ ? Escaped(text) + "\n\n" : Wrap(text, "  ");
}

void Document::Item(const std::string& text,
                    const std::vector<std::string>& details) {
  text_ += markdown_ ? "- " + Escaped(text) + "\n"
                     : Wrap(text, "    ").replace(2, 1, "-");
  for (const std::string& detail : details) {
    if (detail.empty()) continue;
    text_ +=
        markdown_ ? "  - " + Escaped(detail) + "\n" : Wrap(detail, "      ");
  }
  if (markdown_) text_ += "\n";
}

void Document::Table(const Rows& rows) {
  if (!markdown_) {
    for (const absl::string_view line :
         absl::StrSplit(report::Table(rows), '\n', absl::SkipEmpty())) {
      absl::StrAppend(&text_, "  ", line, "\n");
    }
    return;
  }
  for (const std::vector<std::string>& row : rows) {
    for (const std::string& cell : row) text_ += "| " + Escaped(cell) + " ";
    text_ += "|\n";
    if (&row != rows.data()) continue;
    for (size_t i = 0; i < row.size(); ++i) text_ += "|---";
    text_ += "|\n";
  }
  text_ += "\n";
}

}  // namespace tenure::report
