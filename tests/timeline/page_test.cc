// Uses timeline pages in Chromium, as a reader would. The screenshots are among
// the test's outputs.

#include <memory>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/timeline/browser.h"

namespace tenure::testing {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

constexpr char kDeadConnection[] = "run incidents/kubernetes-125530";
constexpr char kConflict[] = "run incidents/java-operator-sdk-2056";
constexpr char kTheConflict[] =
    "a: PATCH gets 409 Conflict\nsent 42.13s, at the server 47.277s, answered "
    "47.282s";

class PageTest : public ::testing::Test {
 protected:
  static void SetUpTestSuite() { browser = std::make_unique<Browser>(); }
  static void TearDownTestSuite() { browser.reset(); }

  void SetUp() override {
    browser->Resize(1200, 800);
    browser->SetColours(/*dark=*/false);
  }
  // An attempt to load anything is refused, and is an error too.
  void TearDown() override { EXPECT_THAT(browser->errors(), IsEmpty()); }

  static std::string Tip() {
    return browser->Text("byId('tip').hidden ? '' : byId('tip').innerText");
  }
  static std::string Range(int scenario = 0) {
    return browser->Text(absl::Substitute(
        "document.querySelectorAll('nav small')[$0].innerText", scenario));
  }
  static std::string PanelText(int panel) {
    return browser->Text(absl::Substitute(
        "document.querySelectorAll('section')[$0].innerText", panel));
  }
  static bool AddressEndsIn(const std::string& hash) {
    return Eventually([&] { return browser->Text("location.hash") == hash; });
  }
  static bool Fits(const std::string& selector) {
    return browser->Evaluate(absl::Substitute(
        R"([...document.querySelectorAll('$0')].every((element) => {
          const {left, right} = element.getBoundingClientRect();
          return left >= 0 && right <= visualViewport.width;
        }) && document.documentElement.scrollWidth <= visualViewport.width)",
        selector));
  }

  // A script for the row of that name.
  static std::string RowOf(int panel, const std::string& name) {
    return absl::Substitute(
        "page.scenarios.flatMap((each) => each.panels)[$0].rows.find((row) => "
        "row.name === '$1')",
        panel, name);
  }

  // Scrolls to the mark of that style at that time, and returns where it is.
  static Point Find(int panel, const std::string& name,
                    const std::string& style, double time) {
    const std::string row = RowOf(panel, name);
    browser->Evaluate(row + ".element.scrollIntoView({block: 'center'})");
    const Browser::Json at = browser->Evaluate(absl::Substitute(
        R"({ const row = $0;
          const {y, height} = row.place(row.marks.find((mark) =>
              mark.style === '$1' && mark.from <= $2 + 0.001 && mark.to >= $2 - 0.001));
          [row.plot.getBoundingClientRect().left + row.toX($2), y + height / 2] })",
        row, style, time));
    return {at[0], at[1]};
  }

  static std::string Read(int panel, const std::string& name,
                          const std::string& style, double time) {
    browser->Hover(Find(panel, name, style, time));
    return Tip();
  }

  // The highest contrast with the page of any pixel that the row has drawn in
  // the lower half of its canvas, where the failed requests are.
  static double ContrastOfRequests(const std::string& name) {
    return browser->Evaluate(absl::Substitute(
        R"({ const {canvas} = $0;
          const luminance = (colour) => [0.2126, 0.7152, 0.0722].reduce(
              (sum, weight, i) => sum + weight * (colour[i] / 255) ** 2.2, 0.05);
          const paper = luminance(getComputedStyle(document.body).backgroundColor.match(/\d+/g));
          const {data} = canvas.getContext('2d').getImageData(0, canvas.height - 14, canvas.width, 14);
          let best = 0;
          for (let i = 0; i < data.length; i += 4) {
            const ink = luminance(data.slice(i, i + 3));
            if (data[i + 3] > 240) best = Math.max(best, ink / paper, paper / ink);
          }
          best })",
        RowOf(0, name)));
  }

  static inline std::unique_ptr<Browser> browser;
};

TEST_F(PageTest, TheAddressKeepsTheView) {
  browser->Open(kDeadConnection);
  EXPECT_EQ(Range(), "0s to 240s");
  browser->Press("+");
  browser->Press("ArrowRight");
  EXPECT_TRUE(AddressEndsIn("#84s..204s"));
  browser->Reload();
  EXPECT_EQ(Range(), "84s to 204s");

  for (const auto& [hash, range] : {std::pair("#44s..50s", "44s to 50s"),
                                    {"#50..140", "50s to 140s"},
                                    {"#1m30s..2m", "90s to 120s"},
                                    {"#0..500ms", "0s to 0.5s"},
                                    {"#44s..", "44s to 240s"},
                                    {"#500..600", "0s to 240s"},
                                    {"#9x..", "0s to 240s"}}) {
    browser->GoTo(hash);
    EXPECT_EQ(Range(), range) << hash;
  }
}

TEST_F(PageTest, TheMouseZoomsAndPans) {
  browser->Open(kDeadConnection);
  browser->GoTo("#100..200");
  browser->Drag(Find(0, "b", "following", 110), Find(0, "b", "following", 130));
  EXPECT_THAT(Range(), ContainsRegex("^(79\\.9|80)"));
  const Point at = Find(0, "b", "following", 100);
  browser->Wheel(at, -100, /*control=*/true);
  EXPECT_THAT(Range(), ContainsRegex("^84\\..*s to 162\\."));
}

TEST_F(PageTest, EachScenarioHasItsOwnViewAndNoRunIsMissing) {
  browser->Open("run reports");

  EXPECT_THAT(browser->Text("document.body.innerText"),
              AllOf(HasSubstr("webhook-outlasts-request-timeout"),
                    Not(HasSubstr("only the first"))));
  const std::string other = Range(3);
  browser->GoTo("#5:10s..20s");
  EXPECT_EQ(Range(4), "10s to 20s");
  browser->Press("-");
  EXPECT_TRUE(AddressEndsIn("#5:5s..25s"));
  EXPECT_EQ(Range(3), other);

  browser->Open("run FILE --set=start=$(seq -s s, 201)s",
                R"(duration: "4m" candidate {})");
  EXPECT_THAT(browser->Text("document.body.innerText"),
              HasSubstr("only the first 200 of 201 runs"));
}

TEST_F(PageTest, TheRedCrossIsTheConflict) {
  browser->Open(kConflict);
  for (const char* hash : {"#0..180", "#44s..50s"}) {
    browser->GoTo(hash);
    const Point cross = Find(0, "a", "error", 47.282);
    for (const double miss : {-3, 0, 3}) {
      browser->Hover({cross.x + miss, cross.y});
      EXPECT_EQ(Tip(), kTheConflict) << hash << " " << miss;
    }
  }
  browser->Screenshot("conflict");
  browser->Press("+");
  EXPECT_EQ(Tip(), "") << "the mark has moved from under the pointer";
}

TEST_F(PageTest, ARequestCanBeReadByKeyboard) {
  browser->Open(kConflict);
  // Past the help and three buttons.
  for (int i = 0; i < 5; ++i) browser->Press("Tab");
  EXPECT_THAT(Tip(), HasSubstr("TWO_LEADERS: a and c both act"));
  for (int i = 0; i < 3; ++i) browser->Press("ArrowDown");
  EXPECT_THAT(Tip(), HasSubstr("a: is acting"));
  browser->Press("p");
  EXPECT_EQ(Tip(), kTheConflict);
  browser->Press("Enter");
  EXPECT_EQ(Range(), "40.842s to 48.57s");
  browser->Press("ArrowRight");
  EXPECT_THAT(Tip(), HasSubstr("a: GET gets 200 OK\nsent 47.282s"));
  browser->Screenshot("keyboard");
  browser->Press("Home");
  EXPECT_THAT(Range(), ContainsRegex("^0s to 7")) << "the view follows";
  browser->Press("Escape");
  EXPECT_EQ(Tip(), "");
}

TEST_F(PageTest, APhoneCanTapDragAndPinch) {
  browser->Resize(390, 800, /*touch=*/true);
  browser->Open(kConflict);
  EXPECT_EQ(browser->Evaluate("visualViewport.width"), 390);
  browser->GoTo("#40..50");
  const Point cross = Find(0, "a", "error", 47.282);
  browser->Tap({cross.x + 6, cross.y + 3});
  EXPECT_EQ(Tip(), kTheConflict);
  EXPECT_TRUE(Fits("body *"));
  browser->Screenshot("phone");

  const double y = cross.y;
  browser->Touch({{200, y}, {260, y}}, {{170, y}, {290, y}});
  EXPECT_NEAR(browser->Evaluate("page.views[0].span"), 5, 0.01);
  const double from = browser->Evaluate("page.views[0].from");
  browser->Touch({{300, y}}, {{200, y}});
  EXPECT_GT(browser->Evaluate("page.views[0].from"), from + 1);
}

TEST_F(PageTest, AViolationZoomsToItself) {
  browser->Open(kDeadConnection);
  browser->Click(Find(0, "STUCK_FOLLOWER", "violation", 100));
  EXPECT_THAT(Range(), ContainsRegex("^43\\..*s to 149\\."));
  browser->Press("0");
  browser->Press("Tab");
  browser->Press("Enter");
  EXPECT_THAT(Range(), ContainsRegex("^41\\..*s to 150\\."));
}

TEST_F(PageTest, EachPanelSaysWhatDecidedItsFigures) {
  browser->Open(kDeadConnection);
  EXPECT_THAT(
      PanelText(0),
      AllOf(HasSubstr("Model"), HasSubstr("No leader, longest\n71.114s"),
            HasSubstr("b first saw that renewal at 105.44s"),
            HasSubstr("http2: client connection lost")));
  EXPECT_THAT(PanelText(1),
              AllOf(HasSubstr("Tenure's real core"),
                    HasSubstr("No leader, longest\n28.765s"),
                    HasSubstr("b first saw that renewal at 64.36s"),
                    HasSubstr("tries a new connection"),
                    HasSubstr("The first leader starts after 25.03s"),
                    HasSubstr("claims the new Lease")));
  EXPECT_THAT(Read(1, "b", "watch", 70), HasSubstr("WATCH is open"));
  browser->GoTo("#89.3..89.4");
  EXPECT_THAT(Read(1, "b", "overtaken", 89.363),
              AllOf(HasSubstr("PUT gets 200 OK at the server. The watch"),
                    Not(HasSubstr("no answer"))));

  browser->Open("run incidents/volcano-3835");
  EXPECT_THAT(PanelText(0),
              HasSubstr("restarted at 52.18s under a new identity"));
  EXPECT_THAT(PanelText(1),
              HasSubstr("Near miss: the Lease is renewed with 0.895s"));
  EXPECT_THAT(Read(1, "Lease", "time left", 43),
              HasSubstr("expires at 45.175s"));
  EXPECT_THAT(Read(0, "Lease", "expired", 50), HasSubstr("45.175s to 69.867s"));
  browser->Screenshot("near-miss");
}

TEST_F(PageTest, ANearMissShowsAtAnyZoom) {
  browser->Open("run FILE",
                R"(duration: "12h" candidate { elector: "client-go@0.36" }
      fault { at: "5h" for: "9s" partition {} })");
  // The columns in which the curve is under half its height.
  EXPECT_EQ(browser->Evaluate(absl::Substitute(
                R"({ const {canvas, lines: [, {top, height}]} = $0;
        const {data} = canvas.getContext('2d').getImageData(0, top + height / 2, canvas.width, 1);
        const dips = [];
        for (let x = 0; x < canvas.width; x++) {
          if (data[4 * x + 3] === 0) dips.push(Math.round(12 * x / canvas.width));
        }
        [...new Set(dips)].join() })",
                RowOf(0, "Lease"))),
            "5");
}

TEST_F(PageTest, CrowdedRequestsAreABandThatShowsASilence) {
  browser->Open("run FILE", R"(duration: "100m"
      candidate { name: "a" elector: "client-go@0.36" on_loss: REJOIN }
      fault { at: "42m" for: "2m" pause {} })");
  // The minutes in which the band has a gap, away from the edges.
  EXPECT_EQ(browser->Evaluate(absl::Substitute(
                R"({ const {canvas, lines} = $0;
        const {top, height} = lines.find((line) => line.marks[0].style === 'request');
        const {data} = canvas.getContext('2d').getImageData(0, top + height / 2, canvas.width, 1);
        const gaps = [];
        for (let x = 5; x < canvas.width - 5; x++) {
          if (data[4 * x + 3] < 255) gaps.push(Math.round(100 * x / canvas.width));
        }
        [...new Set(gaps)].join() })",
                RowOf(0, "a"))),
            "42,43,44");
  browser->Screenshot("crowded");
}

TEST_F(PageTest, ShowsWhyAFollowerDoesNothing) {
  browser->Open(
      "run incidents/client-go-1155 incidents/ovn-kubernetes-3070 --expect=1");
  EXPECT_THAT(Read(0, "a", "idle", 150), HasSubstr("no longer stands"));
  EXPECT_THAT(Read(1, "a", "starting up", 300), HasSubstr("still starting"));
}

TEST_F(PageTest, HoldsPodsSeveralLeasesAndLogs) {
  browser->Open("run kubernetes/rolling-update");
  EXPECT_THAT(Read(0, "web-4", "pod not ready", 44),
              HasSubstr("not ready\n40s to 47s"));
  browser->Screenshot("pods");

  browser->Open(
      "run FILE",
      R"(duration: "1m" lease { holder: "x" duration: "15s" age: "10s" }
      candidate { name: "agent" replicas: 2 elections: 2 lease_name: "ip" })");
  EXPECT_EQ(browser->Text("[...document.querySelectorAll('.chart span')].map("
                          "(name) => name.innerText).join()"),
            "Lease ip-1,agent-1/ip-1,agent-2/ip-1,Lease "
            "ip-2,agent-1/ip-2,agent-2/ip-2");
  EXPECT_THAT(Read(0, "Lease ip-2", "expired", 10),
              HasSubstr("names x\n5s to"));
  browser->Screenshot("leases");

  browser->Open("explain tests/evidence/logs/scheduler-?.log --runs=20");
  EXPECT_THAT(PanelText(0), AllOf(HasSubstr("Real logs"),
                                  HasSubstr("Two leaders, longest\n0.262s"),
                                  HasSubstr("failed to renew lease")));
  EXPECT_THAT(PanelText(1), HasSubstr("a model's replay"));
  browser->Screenshot("logs");
}

TEST_F(PageTest, HoldsRealProgramsAndServices) {
  browser->Open(
      "run services/reports/raft-rejoining-member-deposes-leader --programs");
  EXPECT_THAT(PanelText(0), AllOf(HasSubstr("Real programs, in virtual time"),
                                  HasSubstr("NEEDLESS_ELECTION")));
  browser->Screenshot("raft");
  browser->Open("run FILE --programs", R"(duration: "40s"
      service { name: "store" program { command: ["sleep", "100"] } }
      candidate { name: "a" }
      fault { at: "20s" for: "5s" on: "store" crash {} })");
  EXPECT_THAT(Read(0, "store", "down", 22), HasSubstr("20s to 25s"));
  EXPECT_THAT(Read(0, "store", "serving", 30), HasSubstr("is serving"));
  EXPECT_THAT(PanelText(0), HasSubstr("waits before it leads on a new Lease"));
}

TEST_F(PageTest, IsReadableInDarkAndForcedColours) {
  browser->Open(kDeadConnection);
  const char* paper = "getComputedStyle(document.body).backgroundColor";
  EXPECT_GT(ContrastOfRequests("b"), 7);
  browser->SetColours(/*dark=*/true);
  EXPECT_EQ(browser->Text(paper), "rgb(22, 24, 27)");
  EXPECT_GT(ContrastOfRequests("b"), 7);
  browser->Screenshot("dark");
  browser->SetColours(/*dark=*/true, /*forced=*/true);
  EXPECT_EQ(browser->Text(paper), "rgb(0, 0, 0)");
  EXPECT_GT(ContrastOfRequests("b"), 7);
  browser->Screenshot("forced");
}

TEST_F(PageTest, ManyLongNamesAreToldApartUnderAFixedAxis) {
  const std::string name = "kube-controller-manager-of-the-payments-cluster";
  browser->Open("run FILE",
                absl::StrCat(R"(duration: "1h" candidate { name: ")", name,
                             R"(" replicas: 40 elector: "client-go@0.36" })"));
  for (const int width : {1200, 390}) {
    browser->Resize(width, 800);
    Point last = Find(0, name + "-40", "following", 3590);
    EXPECT_TRUE(browser->Evaluate(
        R"([...document.querySelectorAll('.chart span')].every(
        (name) => name.scrollWidth <= name.clientWidth && name.scrollHeight <= name.clientHeight))"));
    EXPECT_EQ(browser->Evaluate(
                  "document.querySelector('nav').getBoundingClientRect().top"),
              0);
    browser->Hover(last);
    EXPECT_THAT(Tip(), HasSubstr(name + "-40: "));
    EXPECT_TRUE(Fits("body *"));
    EXPECT_LE(browser->Evaluate("byId('tip').getBoundingClientRect().bottom"),
              800);
    browser->Screenshot(absl::StrCat("long-names-", width));
  }
}

TEST_F(PageTest, NamesAreCutBetweenCharacters) {
  browser->Open("run FILE", R"(duration: "1m"
      candidate { name: "👩‍🚒👩‍🚒👩‍🚒👩‍🚒👩‍🚒👩‍🚒👩‍🚒👩‍🚒👩‍🚒👩‍🚒👩‍🚒👩‍🚒調度調度調度調度" } candidate { name: "b" start: "1s" }
      fault { at: "15.5s" on: "leader" stop {} })");
  browser->Evaluate(R"(var written = [];
      const {fillText} = CanvasRenderingContext2D.prototype;
      CanvasRenderingContext2D.prototype.fillText = function (...words) {
        written.push(words[0]);
        fillText.apply(this, words);
      })");
  for (const int width : {900, 800, 700, 640}) {
    browser->Resize(width, 800);
    browser->Evaluate("0");
  }
  browser->Screenshot("emoji");
  EXPECT_TRUE(browser->Evaluate(
      "written.some((text) => text.includes('👩‍🚒…'))"));
  EXPECT_EQ(
      browser->Text(
          R"(written.join('').replaceAll('👩‍🚒', '').replace(/[ -~…調度]/g, ''))"),
      "");
}

TEST_F(PageTest, ALastingClockFaultLastsAndLabelsDoNotCollide) {
  browser->Open("run FILE", R"(duration: "3m"
      defaults { elector: "client-go@0.34" on_loss: REJOIN }
      candidate { name: "a" } candidate { name: "b" start: "1s" }
      fault { at: "10s" on: "a" clock { rate: 1.01 } }
      fault { at: "40s" delete_lease {} } fault { at: "60s" delete_lease {} }
      fault { at: "80s" delete_lease {} } fault { at: "100s" delete_lease {} })");
  EXPECT_THAT(Read(0, "clock", "fault", 170), HasSubstr("10s to 180s"));
  const Browser::Json labels = browser->Evaluate(absl::Substitute(
      R"({ const labels = [];
        Pen.prototype.write = function (text, x, y) { labels.push({x, y, end: x + this.measure(text)}); };
        $0.draw();
        [labels.length, labels.filter((one) => labels.some((other) =>
            one !== other && one.y === other.y && one.x <= other.x && one.end > other.x)).length] })",
      RowOf(0, "TWO_LEADERS")));
  EXPECT_GE(labels[0], 2);
  EXPECT_EQ(labels[1], 0);
}

TEST_F(PageTest, MarkupStaysText) {
  browser->Open("run FILE", R"(name: "</title><b id=x>" duration: "30s"
      description: "</script><img src=x> <!-- @DATA@"
      candidate { name: "<b id=x>Zoë" })");
  EXPECT_THAT(browser->Text("document.body.innerText"),
              HasSubstr("</script><img src=x> <!-- @DATA@"));
  EXPECT_THAT(Read(0, "<b id=x>Zoë", "acting", 20),
              HasSubstr("<b id=x>Zoë: is acting"));
  EXPECT_EQ(browser->Evaluate("document.querySelectorAll('img, #x').length"),
            0);
}

}  // namespace
}  // namespace tenure::testing
