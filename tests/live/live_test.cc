// Runs `tenure live` as a user would, with bash scripts and `tenure exec` for
// programs.

#include <csignal>
#include <filesystem>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/lib/kube/sandbox.h"

namespace tenure::live {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using testing::Eventually;
using ::testing::HasSubstr;
using ::testing::Not;

// Three processes that ignore TERM. One is an orphan in a session of its own.
constexpr char kStubborn[] = R"(trap '' TERM
  sleep 100 & echo $! >>pids
  (setsid sleep 100 & echo $! >>pids)
  echo $$ >>pids; echo leading; wait)";

// A candidate that runs `script` in the scenario's folder.
std::string Script(const std::string& name, const std::string& script,
                   const std::string& more = "") {
  return absl::StrCat(
      "candidate { name: \"", absl::CEscape(name), "\" ", more,
      R"( program { acts_from: "^leading" acts_until: "^following")",
      R"( command: ["bash", "-c", ")",
      absl::CEscape(". tests/live/client.sh; cd \"$SCENARIO_DIR\"; " + script),
      "\"] } }\n");
}

class LiveRun {
 public:
  explicit LiveRun(const std::string& scenario,
                   std::vector<std::string> flags = {"--show_output"}) {
    std::filesystem::create_directory(dir_.Path("tmp"));
    flags.insert(flags.begin(),
                 {"tools/tenure", "live", dir_.Write("s.txtpb", scenario),
                  "--runs=5", "--junit=" + dir_.Path("junit.xml"),
                  "--html=" + dir_.Path("page.html")});
    tenure_ = std::make_unique<testing::Child>(
        flags, dir_.Path("out"),
        std::vector<std::string>{"TMPDIR=" + dir_.Path("tmp"),
                                 "KUBERNETES_SERVICE_HOST=127.0.0.1"});
  }

  testing::Child& tenure() { return *tenure_; }
  std::string Read(const std::string& name) const { return dir_.Read(name); }
  bool LeftFiles() const {
    return !std::filesystem::is_empty(dir_.Path("tmp"));
  }

  // All that it printed.
  std::string Ends(int status) {
    EXPECT_EQ(tenure_->Wait(), status) << Read("out");
    return Read("out");
  }

  bool Prints(const std::string& text) const {
    return Eventually([&] { return absl::StrContains(Read("out"), text); });
  }

  // A letter for each process in the file "pids": T if it is stopped, - if it
  // is gone, and R otherwise.
  std::string States() const {
    std::string states;
    for (const absl::string_view pid :
         absl::StrSplit(Read("pids"), '\n', absl::SkipEmpty())) {
      const auto stat = testing::ProcessStat(std::stoi(std::string(pid)));
      states += stat.empty() ? "-" : stat[0] == "T" ? "T" : "R";
    }
    return states;
  }

  bool Reaches(const std::string& states) const {
    return Eventually([&] { return States() == states; });
  }

 private:
  testing::TempDir dir_;
  std::unique_ptr<testing::Child> tenure_;
};

// Each fault must strike, and no check may fail. They run side by side.
TEST(LiveTest, TenureExecMeetsEachKindOfFault) {
  struct Case {
    const char* fault;
    const char* expect;
    const char* story;
  };
  const std::vector<Case> cases = {
      {R"(on: "leader" crash {})", R"(holder_changes: "1" losses: "0")",
       "dies"},
      {R"(on: "leader" stop {})",
       R"(holder_changes: "1" losses: "0" max_leaderless: "0s..1.5s")",
       "emptied by"},
      {R"(on: "leader" partition {})", R"(holder_changes: "1" losses: "1")",
       "PUT has no answer after"},
      {R"(on: "leader" dead_connection {})", R"(losses: "0")",
       "drops connection"},
      {R"(on: "leader" only: WRITE count: 1 drop_reply {})", R"(losses: "0")",
       "although it was applied"},
      {R"(on: "leader" count: 1 conflict {})", R"(losses: "0")",
       "PUT gets 409"},
      {R"(on: "leader" count: 1 refuse {})", R"(losses: "0")",
       "gets connection refused"},
      {R"(on: "leader" expire_credentials {})", R"(losses: "0")",
       "PUT gets 401"},
      {R"(edit_lease { holder: "thief" duration: "3s" })", R"(losses: "1")",
       "names thief"}};
  std::vector<std::unique_ptr<LiveRun>> runs;
  runs.reserve(cases.size());
  for (const Case& each : cases) {
    runs.push_back(std::make_unique<LiveRun>(absl::StrCat(
        R"(duration: "8s"
           defaults { lease_duration: "3s" renew_deadline: "2.5s" retry_period: "400ms"
                      missing_lease_wait: "0s" }
           checks { stuck_after: "6s" }
           candidate { name: "a" }
           candidate { name: "b" }
           fault { after { event: WORK_STARTED plus: "500ms" } )",
        each.fault, " }\nexpect { ", each.expect, " }")));
  }
  for (size_t i = 0; i < cases.size(); ++i) {
    EXPECT_THAT(runs[i]->Ends(0),
                AllOf(HasSubstr(cases[i].story), HasSubstr("MODEL (tenure, 5"),
                      HasSubstr("not deterministic")));
  }
}

TEST(LiveTest, ServesTheLockAndTheCluster) {
  LiveRun run(R"(duration: "1m")" + Script("a", R"-(
    get; create one; create one; update two 1
    watch 2; exec 6<&5
    update three 2; ask DELETE $LEASES/lock
    grep -m2 type <&6
    watch 2; grep -m1 type <&5
    ask GET $LEASES/other; ask GET $LEASES
    ask POST "$LEASES?dryRun=All" "$(lease x)"
    get; ask POST $LEASES '{'
    ask GET /api/v1/pods; ask GET /api/v1/nodes/n; ask GET /healthz
    echo "done $? [$KUBERNETES_SERVICE_HOST]"; idle)-"));
  ASSERT_TRUE(run.Prints("| done 0 []")) << run.Read("out");
  const std::vector<std::string> lines =
      absl::StrSplit(run.Read("out"), " a | ");
  const std::vector<std::string> expected = {
      "GET -> HTTP/1.1 404",
      "POST -> HTTP/1.1 201",
      "409.*AlreadyExists",
      R"(200.*"resourceVersion":"2")",
      R"(200.*"resourceVersion":"3")",
      "DELETE -> HTTP/1.1 200",
      R"("three".*"type":"MODIFIED")",
      R"("type":"DELETED")",
      R"("three".*"type":"MODIFIED")",
      "GET -> HTTP/1.1 404",
      R"(200.*"items":\[\],"kind":"LeaseList")",
      R"(201.*"holderIdentity":"x")",
      "GET -> HTTP/1.1 404",
      "400.*cannot read",
      R"(200.*"items":\[\])",
      "404",
      "200.* ok"};
  ASSERT_EQ(lines.size(), expected.size() + 2) << run.Read("out");
  for (size_t i = 0; i < expected.size(); ++i) {
    EXPECT_THAT(lines[i + 1], ContainsRegex(expected[i]));
  }
}

TEST(LiveTest, RejectsWithRetryAfterAndUntilTheTokenIsReadAgain) {
  LiveRun run(R"(duration: "1m"
    fault { at: "0s" count: 1 reject { status: 429 retry_after: "2s" } }
    fault { after { event: ACQUIRED } expire_credentials {} })" +
              Script("a", R"(TOKEN=$(<"$TOKEN_FILE"); get; create a; get
                             TOKEN=; get; echo done; idle)"));
  ASSERT_TRUE(run.Prints("| done"));
  EXPECT_THAT(
      run.Read("out"),
      ContainsRegex("1.1 429 .*Retry-After: 2 .*1.1 201 .*1.1 401 .*1.1 200 "));
}

TEST(LiveTest, FailsProgramsThatOverlapAndReleaseAnothersLease) {
  LiveRun run(R"(duration: "3s")" +
                  Script("a", R"(create first; echo leading; touch a
                         until [ -e b ]; do sleep 0.02; done
                         update '' 2; echo following; idle)") +
                  Script("b", R"(until [ -e a ]; do sleep 0.02; done
                         update second 1; echo leading; touch b; idle)"),
              {"--json"});
  EXPECT_THAT(
      run.Ends(1),
      AllOf(HasSubstr(R"("ok":false,"deterministic":false)"),
            ContainsRegex(R"("kind":"TWO_LEADERS"[^}]*"ongoing":false)"),
            HasSubstr(R"("kind":"FOREIGN_RELEASE")"),
            HasSubstr(R"("losses":1,"restarts":0,"holder_changes":1)"),
            HasSubstr(R"("prediction":null)")));
  EXPECT_THAT(run.Read("junit.xml"),
              AllOf(HasSubstr("<failure"), HasSubstr("names b (second)")));
}

TEST(LiveTest, DeletingAnothersLiveLeaseIsAForeignRelease) {
  LiveRun run(R"(duration: "3s")" +
              Script("a", R"(ask POST $LEASES '{"metadata":{"name":"lock"},
                   "spec":{"holderIdentity":"first","leaseDurationSeconds":60}}'
                   echo leading; touch a; idle)") +
              Script("b", R"(until [ -e a ]; do sleep 0.02; done
                             ask DELETE $LEASES/lock; idle)"));
  EXPECT_THAT(run.Ends(1), HasSubstr("FOREIGN_RELEASE: b deletes a Lease"));
}

TEST(LiveTest, FailsIfNoProgramEverLeads) {
  LiveRun run(R"(duration: "500ms")" + Script("a", "exit 0"));
  EXPECT_THAT(run.Ends(1), AllOf(HasSubstr("nobody ever led, so"),
                                 HasSubstr("never asked for the Lease")));
  EXPECT_THAT(run.Read("junit.xml"), HasSubstr("<failure"));
}

TEST(LiveTest, ListsAnExpectationThatHasNoProgramAsSkipped) {
  LiveRun run(R"(duration: "500ms" expect {} expect { elector: "ray" })" +
              Script("a", "exit 0"));
  EXPECT_THAT(run.Ends(1), HasSubstr("is skipped"));
  EXPECT_THAT(run.Read("junit.xml"),
              HasSubstr(R"(<skipped message="there is no program)"));
}

// The model's stop time and policy on loss must not shape what is observed.
TEST(LiveTest, AStoppedProgramActsUntilItExitsAndIsRestarted) {
  LiveRun run(R"(duration: "4s"
    fault { after { event: WORK_STARTED } stop {} }
    expect { losses: "0" restarts: "1" max_leaderless: "100ms..2s" })" +
                  Script("a", R"(trap 'sleep 1; update "" 1; exit' TERM
                                 create a; echo "leading as $IDENTITY"
                                 sleep 100 & wait)",
                         R"(elector: "client-go@0.34" on_loss: IDLE
                            work { start_time: "1h" stop_time: "1h" }
                            restart { after: "100ms" })"),
              {});
  const std::string out = run.Ends(0);
  EXPECT_THAT(out, ContainsRegex("is asked to stop.*emptied by a.*no longer "
                                 "leads.*exits.*restarts.*leading as a#2"));
}

TEST(LiveTest, PauseAndCrashReachEveryProcessOfTheProgram) {
  LiveRun run(R"(duration: "1m"
    fault { after { event: WORK_STARTED } for: "1s" pause {} }
    fault { after { event: WORK_STARTED plus: "2s" } crash {} })" +
              Script("a", kStubborn));
  EXPECT_TRUE(run.Reaches("TTT"));
  EXPECT_TRUE(run.Reaches("RRR"));
  EXPECT_TRUE(run.Reaches("---"));
  EXPECT_TRUE(run.tenure().Running());
}

TEST(LiveTest, NothingOutlivesTheRun) {
  LiveRun run(R"(duration: "2s")" + Script("a", kStubborn));
  run.Ends(0);
  EXPECT_EQ(run.States(), "---");
  EXPECT_FALSE(run.LeftFiles());
}

TEST(LiveTest, NothingOutlivesASignalEvenIfFrozen) {
  for (const int signal : {SIGINT, SIGTERM, SIGKILL}) {
    LiveRun run(R"(duration: "1m"
      fault { after { event: WORK_STARTED } pause {} })" +
                Script("a", kStubborn));
    ASSERT_TRUE(run.Reaches("TTT"));
    run.tenure().Signal(signal);
    run.Ends(128 + signal);
    if (signal == SIGKILL) {
      EXPECT_TRUE(run.Reaches("---"));
    } else {
      EXPECT_EQ(run.States(), "---");
      EXPECT_FALSE(run.LeftFiles());
    }
  }
}

TEST(LiveTest, NamesStayTextAndLongLinesAreCut) {
  LiveRun run(R"-(duration: "1m"
    candidate {
      name: "../$(SERVER); `x` \"y\""
      program {
        command: ["printf", "%s|%s|%20000s\\nend", "$(CANDIDATE)", "$(OTHER)", "tail"]
        acts_from: "never"
      }
    })-");
  ASSERT_TRUE(run.Prints("| end"));
  EXPECT_THAT(run.Read("out"),
              AllOf(HasSubstr("| ../$(SERVER); `x` \"y\"|$(OTHER)| "),
                    Not(HasSubstr("tail"))));
}

TEST(LiveTest, EndsAtOnceIfAProgramCannotStartUp) {
  LiveRun run("duration: \"1h\"\n" + Script("a", "echo unknown flag; exit 3"),
              {});
  EXPECT_THAT(run.Ends(2),
              HasSubstr("s.txtpb:2: candidate \"a\": its program ended with "
                        "status 3 before it connected to the API server\n"
                        "  | unknown flag"));
}

TEST(LiveTest, RefusesWhatCannotBeRealBeforeAnythingStarts) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {R"(fault { at: "1s" clock { step: "1h" } })", ":3: the clock fault"},
      {R"(fault { at: "1s" kill_work {} })", ":3: the kill_work fault"},
      {R"(fault { at: "1s" resign {} })", ":3: the resign fault"},
      {R"(fault { at: "1s" traffic { requests: 5 } })",
       ":3: the traffic fault"},
      {"checks { promises: true }", "promises"},
      {R"(candidate { replicas: 32 })", ":3: a live run has at most 32"},
      {R"(candidate { work { write_every: "1s" } })", "write_every"},
      {R"(candidate { progress_timeout: "9s" })",
       "cannot honour progress_timeout"},
      {R"(candidate { elector: "client-go@0.34" })", "no program to run"},
      {R"(candidate { program { command: "true" acts_until: "x" judge_by_writes: true } })",
       "need acts_from"},
      {R"(candidate { program { command: "true" acts_from: "(" } })",
       ":3: candidate \"candidate-2\": acts_from: missing )"},
      {R"(candidate { program { command: "no-such" acts_from: "x" } })",
       "\"no-such\" is not on PATH"}};
  for (const auto& [line, cause] : cases) {
    LiveRun run("duration: \"1h\"\n" + Script("a", "echo $$ >pids") + line);
    EXPECT_THAT(run.Ends(2), HasSubstr(cause));
    EXPECT_EQ(run.Read("pids"), "");
  }
}

// Or a script would be judged by what is expected of another elector.
TEST(LiveTest, PlaysOnlyTheExpectationsThatHaveAProgram) {
  LiveRun run(R"(duration: "100ms"
    expect { name: "other" elector: "client-go@0.20" }
    expect { name: "own" }
    expect { name: "ours" elector: "tenure" })" +
                  Script("a", "idle", R"(elector: "client-go@0.34")"),
              {"--json"});
  // The run is too short for anyone to lead.
  EXPECT_THAT(run.Ends(1),
              AllOf(Not(HasSubstr(R"("expect":"other")")),
                    HasSubstr(R"-(("other", client-go@0.20) is skipped)-"),
                    HasSubstr(R"("prediction":{"elector":"client-go@0.34")"),
                    HasSubstr(R"("prediction":{"elector":"tenure")")));
  EXPECT_THAT(run.Read("page.html"),
              AllOf(HasSubstr("real programs (own)"),
                    HasSubstr("client-go@0.34 (own), seed 1")));
}

}  // namespace
}  // namespace tenure::live
