// A report that can be printed for a terminal or as Markdown.

#ifndef TENURE_TOOLS_REPORT_DOCUMENT_H_
#define TENURE_TOOLS_REPORT_DOCUMENT_H_

#include <string>
#include <vector>

namespace tenure::report {

// All that it is given stays text.
class Document {
 public:
  using Rows = std::vector<std::vector<std::string>>;

  explicit Document(bool markdown) : markdown_(markdown) {}

  void Title(const std::string& text);
  void Heading(const std::string& text);
  void Paragraph(const std::string& text);
  // One entry of a list. Its empty details are left out.
  void Item(const std::string& text, const std::vector<std::string>& details);
  // The first row names the columns.
  void Table(const Rows& rows);

  const std::string& text() const { return text_; }

 private:
  bool markdown_;
  std::string text_;
};

}  // namespace tenure::report

#endif  // TENURE_TOOLS_REPORT_DOCUMENT_H_
