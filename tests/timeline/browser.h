// Headless Chromium, driven over a pipe, so that its input is a real user's.

#ifndef TENURE_TESTS_TIMELINE_BROWSER_H_
#define TENURE_TESTS_TIMELINE_BROWSER_H_

#include <memory>
#include <string>
#include <vector>

#include "lib/os/posix.h"
#include "nlohmann/json.hpp"
#include "tests/lib/kube/sandbox.h"

namespace tenure::testing {

struct Point {
  double x = 0;
  double y = 0;
};

// Anything that goes wrong with the browser itself, or a script that throws,
// ends the process.
class Browser {
 public:
  using Json = nlohmann::json;

  Browser();
  ~Browser();

  // Runs `tenure WORDS --html=...`, and opens the page. `scenario` is saved as
  // the file that the word FILE stands for.
  void Open(const std::string& words, const std::string& scenario = "");
  void Reload();
  // As if `hash` were typed at the end of the address.
  void GoTo(const std::string& hash);
  void Resize(int width, int height, bool touch = false);
  // `forced` is a high-contrast theme, which overrides the page's colours.
  void SetColours(bool dark, bool forced = false);

  // The value of a script, once the page has drawn what it had to.
  Json Evaluate(const std::string& script);
  // The same, with no wait.
  Json EvaluateNow(const std::string& script);
  std::string Text(const std::string& script) { return Evaluate(script); }

  void Hover(Point at);
  void Drag(Point from, Point to);
  void Click(Point at) { Drag(at, at); }
  void Wheel(Point at, double pixels, bool control);
  void Press(const std::string& key);
  // Puts fingers down, moves them, and lifts them.
  void Touch(const std::vector<Point>& from, const std::vector<Point>& to);
  void Tap(Point at) { Touch({at}, {}); }

  // Saves NAME.png among the test's outputs.
  void Screenshot(const std::string& name);

  // What the page has thrown, or been refused by its security policy.
  const std::vector<std::string>& errors() const { return errors_; }

 private:
  Json Call(const std::string& method, const Json& parameters = Json::object());
  Json Receive();
  void Load(const std::string& method, const Json& parameters);
  void Mouse(const std::string& type, Point at, int buttons);

  TempDir folder_;
  os::Fd commands_;
  os::Fd replies_;
  std::unique_ptr<Child> chromium_;
  std::string unread_;
  std::string session_;
  std::string address_;
  int calls_ = 0;
  bool loaded_ = false;
  std::vector<std::string> errors_;
};

}  // namespace tenure::testing

#endif  // TENURE_TESTS_TIMELINE_BROWSER_H_
