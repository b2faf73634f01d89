#include "model/kubernetes/yaml_documents.h"

#include <sstream>
#include <utility>

#include "yaml-cpp/eventhandler.h"
#include "yaml-cpp/yaml.h"

namespace tenure::model {
namespace {

using YAML::anchor_t;
using YAML::Mark;
using Style = YAML::EmitterStyle::value;
using Text = const std::string&;

class ProgressCheck final : public YAML::EventHandler {
 public:
  void OnDocumentStart(const Mark& mark) override {
    if (std::exchange(last_start_, mark.pos) == mark.pos) {
      throw YAML::ParserException(mark, "unexpected punctuation");
    }
  }
  void OnDocumentEnd() override {}
  void OnNull(const Mark&, anchor_t) override {}
  void OnAlias(const Mark&, anchor_t) override {}
  void OnScalar(const Mark&, Text, anchor_t, Text) override {}
  void OnSequenceStart(const Mark&, Text, anchor_t, Style) override {}
  void OnSequenceEnd() override {}
  void OnMapStart(const Mark&, Text, anchor_t, Style) override {}
  void OnMapEnd() override {}

 private:
  int last_start_ = -1;
};

}  // namespace

std::vector<YAML::Node> LoadYamlDocuments(const std::string& text) {
  std::istringstream input(text);
  YAML::Parser parser(input);
  ProgressCheck check;
  while (parser.HandleNextDocument(check)) {
  }
  return YAML::LoadAll(text);
}

}  // namespace tenure::model
