// The core's requests and connections.

#ifndef TENURE_LIB_CORE_LINK_H_
#define TENURE_LIB_CORE_LINK_H_

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "lib/jitter.h"
#include "lib/protocol.h"
#include "lib/timings.h"

namespace tenure::core {

// Carries at most one read, one write and one watch on the current connection.
//
// A slow server and a dead connection look alike, so an overdue request is not
// abandoned at once. Its connection is set aside, where an answer still counts
// until the request timeout, and new requests take a new connection. None is
// dropped sooner: on a slow server any of the repeats may be the one that
// commits, or the first to be answered.
class Link {
 public:
  struct Sent {
    RequestId id = RequestId::kNone;
    Verb verb = Verb::kGet;
    Version base = Version::kNone;
    MonoTime at = kNever;
  };

  Link(Sink* sink, const SafeTimings& timings, uint64_t seed)
      : sink_(sink),
        jitter_(seed),
        full_patience_(timings.patience),
        patience_(timings.patience),
        request_timeout_(timings.request_timeout) {}

  bool reading() const { return current_.read.id != RequestId::kNone; }
  bool writing() const { return current_.writing(); }
  bool watching() const { return watch_ != RequestId::kNone; }
  bool IsWatch(RequestId id) const { return id == watch_; }

  void Read(MonoTime now);
  void Write(MonoTime now, Verb verb, const Lease& lease);
  void Watch();
  void CancelWatch();
  // Cancels writes whose precondition can no longer hold.
  void CancelWriteNotBasedOn(Version version);

  // The request that `reply` ends, if it is still awaited.
  std::optional<Sent> Settle(const Reply& reply);

  // Returns whether the current connection was given up.
  bool DropSilentConnections(MonoTime now);
  MonoTime deadline() const { return std::min(overdue_at_, abandon_at_); }

  // While renewing, a repeat is not itself repeated until the first write is
  // abandoned.
  void SetRenewing(bool renewing);
  // While hurried, a request is overdue in half the time.
  void SetHurried(bool hurried);

  void CloseAll();

 private:
  // Error replies in a row, to reads or to writes.
  struct Refusals {
    Version base = Version::kNone;
    int count = 0;
    // When the first of those requests was sent.
    MonoTime since = kNever;
  };

  struct Channel {
    ConnectionId connection = ConnectionId::kNone;
    Sent read;
    Sent write;
    bool answered = false;
    Refusals refused_reads;
    Refusals refused_writes;
    // It is to be closed as soon as it awaits nothing.
    bool refuses = false;

    bool writing() const { return write.id != RequestId::kNone; }
    MonoTime oldest() const { return std::min(read.at, write.at); }
    bool idle() const { return oldest() == kNever; }
  };

  RequestId Send(Verb verb, const Lease& lease);
  static std::optional<Sent> Take(Channel& channel, const Reply& reply);
  void CountRefusal(const Sent& sent, const Reply& reply);
  void OnOverdueAnswer(Channel& channel, const Sent& sent, const Reply& reply);
  void CancelWriteNotBasedOn(Version version, Channel& channel);
  MonoTime AbandonAt(const Channel& channel) const;
  void Close(Channel& channel);
  // Also closes the set-aside connections that await nothing.
  void UpdateDeadlines();

  Sink* sink_;
  Jitter jitter_;
  Duration full_patience_;
  Duration patience_;
  Duration request_timeout_;
  Channel current_;
  // Oldest first. The patience bounds their number.
  std::vector<Channel> set_aside_;
  MonoTime overdue_at_ = kNever;
  MonoTime abandon_at_ = kNever;
  RequestId watch_ = RequestId::kNone;
  RequestId last_request_ = RequestId::kNone;
  ConnectionId last_connection_ = ConnectionId::kNone;
  bool reload_credentials_ = false;
  bool renewing_ = false;
  bool hurried_ = false;
};

}  // namespace tenure::core

#endif  // TENURE_LIB_CORE_LINK_H_
