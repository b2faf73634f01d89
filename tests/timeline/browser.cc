#include "tests/timeline/browser.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <iostream>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "lib/os/check.h"

namespace tenure::testing {
namespace {

// Chromium reads commands from descriptor 3, and answers on 4. Its sandbox does
// not start under root. With no resolver, it can reach no host.
constexpr char kLaunch[] = R"(cd "$0" && HOME=$0 exec chromium --headless \
  --remote-debugging-pipe --no-sandbox --disable-gpu --disable-dev-shm-usage \
  --no-first-run --disable-background-networking --disable-component-update \
  --host-resolver-rules='MAP * ~NOTFOUND' --user-data-dir=profile \
  3<commands 4>replies)";

constexpr int kReplyTimeoutMs = 120'000;

[[noreturn]] void Die(const std::string& why) {
  std::cerr << why << "\n";
  std::abort();
}

os::Fd OpenFifo(const std::string& path) {
  TENURE_CHECK(mkfifo(path.c_str(), S_IRUSR | S_IWUSR) == 0);
  // For both directions, so that opening does not wait for the other end.
  return os::Fd(open(path.c_str(), O_RDWR | O_CLOEXEC));
}

}  // namespace

Browser::Browser()
    : commands_(OpenFifo(folder_.Path("commands"))),
      replies_(OpenFifo(folder_.Path("replies"))),
      chromium_(std::make_unique<Child>(
          std::vector<std::string>{"/bin/sh", "-c", kLaunch, folder_.Path("")},
          folder_.Path("chromium.log"))) {
  const Json tab = Call("Target.createTarget", {{"url", "about:blank"}});
  session_ = Call("Target.attachToTarget", {{"targetId", tab["targetId"]},
                                            {"flatten", true}})["sessionId"];
  for (const char* domain : {"Page", "Runtime", "Log"}) {
    Call(absl::StrCat(domain, ".enable"));
  }
  Call("Emulation.setFocusEmulationEnabled", {{"enabled", true}});
}

Browser::~Browser() {
  // It ends when its commands do.
  commands_.Close();
  chromium_->Wait();
}

Browser::Json Browser::Receive() {
  while (unread_.find('\0') == std::string::npos) {
    pollfd readable{replies_.get(), POLLIN};
    if (poll(&readable, 1, kReplyTimeoutMs) != 1) {
      Die("Chromium does not answer:\n" + folder_.Read("chromium.log"));
    }
    std::array<char, 1 << 16> bytes{};
    const ssize_t count = read(replies_.get(), bytes.data(), bytes.size());
    TENURE_CHECK(count > 0);
    unread_.append(bytes.data(), count);
  }
  const size_t end = unread_.find('\0');
  Json message = Json::parse(unread_.substr(0, end));
  unread_.erase(0, end + 1);
  const std::string event = message.value("method", "");
  loaded_ = loaded_ || event == "Page.loadEventFired";
  if (event == "Runtime.exceptionThrown" ||
      (event == "Log.entryAdded" &&
       message["params"]["entry"]["level"] == "error")) {
    errors_.push_back(message.dump());
  }
  return message;
}

Browser::Json Browser::Call(const std::string& method, const Json& parameters) {
  Json command = {{"id", ++calls_}, {"method", method}, {"params", parameters}};
  if (!session_.empty()) command["sessionId"] = session_;
  TENURE_CHECK(os::WriteAll(commands_.get(), command.dump() + '\0'));
  Json reply = Receive();
  while (reply.value("id", 0) != calls_) reply = Receive();
  if (reply.contains("error") || reply["result"].contains("exceptionDetails")) {
    Die(command.dump() + "\n" + reply.dump());
  }
  return reply["result"];
}

void Browser::Load(const std::string& method, const Json& parameters) {
  loaded_ = false;
  Call(method, parameters);
  while (!loaded_) Receive();
}

void Browser::Open(const std::string& words, const std::string& scenario) {
  const std::string page = folder_.Path(absl::StrCat(calls_, ".html"));
  const std::string command =
      absl::StrCat("tools/tenure ",
                   absl::StrReplaceAll(
                       words, {{"FILE", folder_.Write("s.txtpb", scenario)}}),
                   " --html=", page);
  // A scenario that fails still has its page.
  if (Child({"/bin/sh", "-c", command}, folder_.Path("log")).Wait() > 1) {
    Die(folder_.Read("log"));
  }
  address_ = "file://" + page;
  Load("Page.navigate", {{"url", address_}});
}

void Browser::Reload() { Load("Page.reload", Json::object()); }

void Browser::GoTo(const std::string& hash) {
  Call("Page.navigate", {{"url", address_ + hash}});
}

void Browser::Resize(int width, int height, bool touch) {
  Call("Emulation.setDeviceMetricsOverride", {{"width", width},
                                              {"height", height},
                                              {"deviceScaleFactor", 1},
                                              {"mobile", touch}});
  Call("Emulation.setTouchEmulationEnabled",
       {{"enabled", touch}, {"maxTouchPoints", 2}});
}

void Browser::SetColours(bool dark, bool forced) {
  const Json features = {
      {{"name", "prefers-color-scheme"}, {"value", dark ? "dark" : "light"}},
      {{"name", "forced-colors"}, {"value", forced ? "active" : "none"}}};
  Call("Emulation.setEmulatedMedia", {{"features", features}});
}

Browser::Json Browser::EvaluateNow(const std::string& script) {
  return Call("Runtime.evaluate", {{"expression", script},
                                   {"awaitPromise", true},
                                   {"returnByValue", true}})["result"]["value"];
}

Browser::Json Browser::Evaluate(const std::string& script) {
  EvaluateNow(
      "(async () => { for (const _ of [1, 2, 3]) "
      "await new Promise(requestAnimationFrame); })()");
  return EvaluateNow(script);
}

void Browser::Mouse(const std::string& type, Point at, int buttons) {
  const bool hovers = type == "mouseMoved" && buttons == 0;
  Call("Input.dispatchMouseEvent", {{"type", type},
                                    {"x", at.x},
                                    {"y", at.y},
                                    {"button", hovers ? "none" : "left"},
                                    {"buttons", buttons},
                                    {"clickCount", 1}});
}

void Browser::Hover(Point at) { Mouse("mouseMoved", at, 0); }

void Browser::Drag(Point from, Point to) {
  Hover(from);
  Mouse("mousePressed", from, 1);
  Mouse("mouseMoved", to, 1);
  Mouse("mouseReleased", to, 0);
}

void Browser::Wheel(Point at, double pixels, bool control) {
  constexpr int kControl = 2;
  Call("Input.dispatchMouseEvent", {{"type", "mouseWheel"},
                                    {"x", at.x},
                                    {"y", at.y},
                                    {"deltaX", 0},
                                    {"deltaY", pixels},
                                    {"modifiers", control ? kControl : 0}});
}

void Browser::Press(const std::string& key) {
  Json event = {{"type", "keyDown"}, {"key", key}};
  // The browser's own handling of these goes by more than the name.
  if (key == "Tab") event["windowsVirtualKeyCode"] = '\t';
  if (key == "Enter") event["text"] = "\r";
  Call("Input.dispatchKeyEvent", event);
  Call("Input.dispatchKeyEvent", {{"type", "keyUp"}, {"key", key}});
}

void Browser::Touch(const std::vector<Point>& from,
                    const std::vector<Point>& to) {
  const auto send = [this](const char* type,
                           const std::vector<Point>& fingers) {
    Json points = Json::array();
    for (const Point& finger : fingers) {
      points.push_back(
          {{"x", finger.x}, {"y", finger.y}, {"id", points.size()}});
    }
    Call("Input.dispatchTouchEvent", {{"type", type}, {"touchPoints", points}});
  };
  send("touchStart", from);
  if (!to.empty()) send("touchMove", to);
  send("touchEnd", {});
}

void Browser::Screenshot(const std::string& name) {
  Evaluate("0");
  std::string png;
  TENURE_CHECK(absl::Base64Unescape(
      Call("Page.captureScreenshot")["data"].get<std::string>(), &png));
  TENURE_CHECK(os::ReplaceFile(
      absl::StrCat(os::Environment("TEST_UNDECLARED_OUTPUTS_DIR"), "/", name,
                   ".png"),
      png, /*durable=*/false));
}

}  // namespace tenure::testing
