// The core, with a test in the place of its server and its work.

#ifndef TENURE_TESTS_LIB_CORE_SCRIPTED_CORE_H_
#define TENURE_TESTS_LIB_CORE_SCRIPTED_CORE_H_

#include <algorithm>
#include <memory>
#include <vector>

#include "gtest/gtest.h"
#include "lib/core/elector_core.h"

namespace tenure::core {

inline constexpr Holder kMe{Identity{1}, Incarnation{11}};
inline constexpr Holder kTwin{Identity{1}, Incarnation{22}};
inline constexpr Holder kRival{Identity{2}};

class Core : public ::testing::Test, public Sink {
 public:
  void Send(const Request& request) override { sent.push_back(request); }
  void Cancel(RequestId /*id*/) override {}
  void Close(ConnectionId connection) override { closed.push_back(connection); }
  void WakeAt(MonoTime time) override { wake = time; }
  void StartWork(Version token, TermLimits granted) override {
    tokens.push_back(token);
    limits = granted;
  }
  void ExtendTerm(TermLimits extended) override { limits = extended; }
  void StopWork(StopReason reason) override { stops.push_back(reason); }
  void PauseWork() override { ++pauses; }
  void ResumeWork(TermLimits granted) override {
    ++resumes;
    limits = granted;
  }
  void Finish() override { finished = true; }

  void Start(const Timings& timings = {}, Policy policy = {}) {
    core = std::make_unique<ElectorCore>(
        ElectorContext{this, kMe.identity, kMe.incarnation, 1},
        *CheckTimings(timings), policy);
    core->Start(now);
  }

  // Fires the timer each time it comes due.
  void Pass(Duration time) {
    const MonoTime end = now.mono + time;
    while (wake <= end && !finished) {
      Jump(std::max(Duration(0), wake - now.mono));
      core->OnTimer(now);
    }
    Jump(end - now.mono);
  }

  // As if frozen.
  void Jump(Duration time) {
    now.mono += time;
    now.wall += std::chrono::floor<std::chrono::microseconds>(time);
  }

  Request Last(Verb verb) const {
    const auto found =
        std::find_if(sent.rbegin(), sent.rend(),
                     [verb](const Request& r) { return r.verb == verb; });
    return found == sent.rend() ? Request{} : *found;
  }

  int Count(Verb verb) const {
    return std::count_if(sent.begin(), sent.end(),
                         [verb](const Request& r) { return r.verb == verb; });
  }

  void Answer(Verb verb, int status, const Lease& lease = {}) {
    core->OnReply(now, {.id = Last(verb).id, .status = status, .lease = lease});
  }

  Lease Record(Holder holder, int32_t duration = 15) {
    return Committed({.foreign = ForeignFields{7},
                      .spec = {.renew_time = now.wall,
                               .holder = holder,
                               .duration_seconds = duration,
                               .transitions = 3}});
  }

  Lease Committed(Lease lease) {
    lease.version = version = Successor(version);
    lease.uid = Uid{1};
    return lease;
  }

  Lease Accept(Verb verb = Verb::kUpdate) {
    const Lease lease = Committed(Last(verb).lease);
    Answer(verb, http::kOk, lease);
    return lease;
  }

  Lease Lead(const Timings& timings = {}, Policy policy = {}) {
    Start(timings, policy);
    Answer(Verb::kGet, http::kOk, Record({}));
    return Accept();
  }

  // Answers every read with `lease`, and returns how long it took to write.
  Duration TimeToTake(const Lease& lease) {
    const MonoTime from = now.mono;
    while (Count(Verb::kUpdate) == 0 &&
           now.mono < from + std::chrono::hours(1)) {
      Answer(Verb::kGet, http::kOk, lease);
      if (Count(Verb::kUpdate) == 0) Pass(wake - now.mono);
    }
    return now.mono - from;
  }

  Now now{MonoTime(std::chrono::hours(1)),
          WallTime(std::chrono::hours(500'000))};
  Version version{100};
  std::unique_ptr<ElectorCore> core;
  std::vector<Request> sent;
  std::vector<ConnectionId> closed;
  std::vector<Version> tokens;
  std::vector<StopReason> stops;
  int pauses = 0;
  int resumes = 0;
  TermLimits limits;
  MonoTime wake = kNever;
  bool finished = false;
};

}  // namespace tenure::core

#endif  // TENURE_TESTS_LIB_CORE_SCRIPTED_CORE_H_
