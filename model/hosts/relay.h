#ifndef TENURE_MODEL_HOSTS_RELAY_H_
#define TENURE_MODEL_HOSTS_RELAY_H_

#include <poll.h>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <list>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "model/world/links.h"
#include "sim/supervisor/supervisor.h"

namespace tenure::model {

// Carries the TCP connections between the programs of a run, as its Links let
// it. Process N must run on the supervisor's machine N.
class Relay {
 public:
  Relay(sim::supervisor::Supervisor& supervisor, RunContext& context,
        Links& links)
      : supervisor_(supervisor), context_(context), links_(links) {}

  // Takes what the programs have sent. Fails if they pass a limit.
  absl::Status Read();
  // Hands over what is due.
  void Write();
  void AddToPoll(std::vector<pollfd>& fds) const;
  // When Write has next to be called, even if nothing else happens.
  sim::Time NextTime() const;

 private:
  struct Segment {
    enum class Kind : uint8_t { kSyn, kAccept, kRefusal, kData, kEnd, kReset };

    Kind kind;
    sim::Time due;
    std::string bytes;
  };

  // One direction of a connection.
  struct Flow {
    int from = 0;
    int to = 0;
    std::deque<Segment> queue;
    size_t queued_bytes = 0;
    // Nothing more will be read from the sender, or given to the receiver.
    bool sender_done = false;
    bool receiver_done = false;
    // The first segment waits for a fault to end, or for the receiver to read.
    bool held = false;
    bool full = false;
    // Since a packet last got through.
    int losses = 0;
  };

  struct Connection {
    sim::supervisor::Dial dial;
    int64_t number = 0;
    // Valid once the dialled program's port has taken it.
    os::Fd accepted;
    bool established = false;
    bool closed = false;
    // From the program that dialled, and back.
    Flow out;
    Flow back;

    Flow& Opposite(const Flow& flow) { return &flow == &out ? back : out; }
    int SenderOf(const Flow& flow) const {
      return &flow == &out ? dial.socket.get() : accepted.get();
    }
    int ReceiverOf(const Flow& flow) const {
      return &flow == &out ? accepted.get() : dial.socket.get();
    }
    // Whether nothing that is still on its way can matter.
    bool IsOver() const;
    // What to wait for on the socket that feeds the flow.
    pollfd PollOf(const Flow& flow) const;
  };

  void Open(sim::supervisor::Dial dial);
  void Send(Flow& flow, Segment::Kind kind, std::string bytes = "");
  // Returns whether there may be more.
  bool Take(Connection& connection, Flow& flow);
  void Advance(Connection& connection, Flow& flow);
  // Returns whether the segment has arrived whole.
  bool Deliver(Connection& connection, Flow& flow, Segment& segment);
  // Returns false if the port has no room for another connection.
  bool AnswerDial(Connection& connection);
  bool DeliverData(Connection& connection, Flow& flow, Segment& segment);
  void Close(Connection& connection);

  sim::supervisor::Supervisor& supervisor_;
  RunContext& context_;
  Links& links_;
  std::list<Connection> connections_;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_HOSTS_RELAY_H_
