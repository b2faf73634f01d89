#include "model/hosts/relay.h"

#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <utility>

#include "absl/strings/str_cat.h"

namespace tenure::model {
namespace {

constexpr size_t kMaxConnections = 1000;
constexpr size_t kReadBytes = 65536;
// Linux's largest send buffer. Past it, the sender's writes wait.
constexpr size_t kMaxQueuedBytes = size_t{4} << 20;

// Linux drops a SYN for a port whose backlog is full, so it is sent again.
constexpr Duration kSynRetry = std::chrono::seconds(1);

// As Linux's TCP: the wait doubles with each loss of the same packet.
Duration RetransmissionTimeout(int losses_before) {
  constexpr Duration kFirst = std::chrono::milliseconds(200);
  constexpr Duration kLongest = std::chrono::seconds(120);
  constexpr int kMaxDoublings = 10;
  return std::min(kFirst * (1 << std::min(losses_before, kMaxDoublings)),
                  kLongest);
}

bool HasHungUp(const os::Fd& socket) {
  pollfd state{socket.get()};
  return poll(&state, 1, 0) > 0;
}

}  // namespace

bool Relay::Connection::IsOver() const {
  // A reset does not wait for its receiver to read what came before it.
  const auto reset_waits = [](const Flow& flow) {
    return flow.full && flow.queue.back().kind == Segment::Kind::kReset;
  };
  return (out.receiver_done && back.receiver_done) || reset_waits(out) ||
         reset_waits(back) ||
         (out.sender_done && back.sender_done && HasHungUp(dial.socket) &&
          HasHungUp(accepted));
}

pollfd Relay::Connection::PollOf(const Flow& flow) const {
  // Until the port answers, all that matters is whether the dialler gives up,
  // and poll reports that unasked.
  if (&flow == &out && !established) {
    return {out.queue.empty() ? -1 : SenderOf(flow), 0};
  }
  const bool reads = !flow.sender_done && flow.queued_bytes < kMaxQueuedBytes;
  const bool writes = (&flow == &out ? back : out).full;
  return {reads || writes ? SenderOf(flow) : -1,
          static_cast<short>((reads ? POLLIN : 0) | (writes ? POLLOUT : 0))};
}

void Relay::AddToPoll(std::vector<pollfd>& fds) const {
  for (const Connection& connection : connections_) {
    fds.push_back(connection.PollOf(connection.out));
    fds.push_back(connection.PollOf(connection.back));
  }
}

sim::Time Relay::NextTime() const {
  sim::Time next = sim::kEndOfTime;
  for (const Connection& connection : connections_) {
    for (const Flow* flow : {&connection.out, &connection.back}) {
      if (flow->queue.empty() || flow->held || flow->full) continue;
      next = std::min(next, flow->queue.front().due);
    }
  }
  return next;
}

absl::Status Relay::Read() {
  for (sim::supervisor::Dial& dial : supervisor_.TakeDials()) {
    Open(std::move(dial));
  }
  if (connections_.size() > kMaxConnections) {
    return absl::ResourceExhaustedError(
        absl::StrCat("at ", sim::FormatSeconds(context_.now()),
                     " the run passed the limit of ", kMaxConnections,
                     " open connections between its programs"));
  }
  std::vector<pollfd> fds;
  AddToPoll(fds);
  if (os::PollNow(fds) < 0) {
    return absl::UnavailableError("cannot poll the programs' connections: " +
                                  os::ErrnoText(errno));
  }
  auto polled = fds.begin();
  for (Connection& connection : connections_) {
    for (Flow* flow : {&connection.out, &connection.back}) {
      const pollfd state = *polled++;
      if (state.revents == 0) continue;
      if ((state.events & POLLIN) != 0) Take(connection, *flow);
      if (state.events == 0) Close(connection);
    }
  }
  return absl::OkStatus();
}

void Relay::Open(sim::supervisor::Dial dial) {
  if (std::cmp_greater_equal(dial.to, context_.scenario.candidates.size())) {
    return supervisor_.Refuse(dial);
  }
  Connection& connection = connections_.emplace_back();
  connection.number = links_.Open(dial.from, dial.to);
  connection.out = {.from = dial.from, .to = dial.to};
  connection.back = {.from = dial.to, .to = dial.from};
  connection.dial = std::move(dial);
  Send(connection.out, Segment::Kind::kSyn);
}

// One that is due sooner than those before it still waits its turn.
void Relay::Send(Flow& flow, Segment::Kind kind, std::string bytes) {
  flow.queued_bytes += bytes.size();
  flow.queue.push_back({kind,
                        context_.now() + links_.DrawTransit(flow.from, flow.to),
                        std::move(bytes)});
}

bool Relay::Take(Connection& connection, Flow& flow) {
  std::array<char, kReadBytes> buffer;
  const ssize_t size =
      recv(connection.SenderOf(flow), buffer.data(), buffer.size(), 0);
  if (size > 0) {
    Send(flow, Segment::Kind::kData, std::string(buffer.data(), size));
  } else if (size == 0 || errno != EAGAIN) {
    flow.sender_done = true;
    Send(flow, Segment::Kind::kEnd);
  }
  return size > 0;
}

void Relay::Write() {
  for (Connection& connection : connections_) {
    if (connection.established &&
        links_.Refuses(connection.dial.from, connection.dial.to)) {
      Close(connection);
    }
    Advance(connection, connection.out);
    Advance(connection, connection.back);
    if (connection.IsOver()) Close(connection);
  }
  std::erase_if(connections_, [](const Connection& c) { return c.closed; });
}

void Relay::Advance(Connection& connection, Flow& flow) {
  const sim::Time now = context_.now();
  // What is due together goes as one packet.
  bool got_through = std::exchange(flow.full, false);
  while (!connection.closed && !flow.queue.empty() &&
         flow.queue.front().due <= now) {
    Segment& segment = flow.queue.front();
    // Like TCP's other acknowledgements, it passes a one-way partition.
    const bool answers_dial = segment.kind == Segment::Kind::kAccept ||
                              segment.kind == Segment::Kind::kRefusal;
    if (!answers_dial) {
      flow.held = links_.Holds(flow.from, flow.to, connection.number);
      if (flow.held) return;
      if (!got_through && links_.DrawLoss(flow.from, flow.to)) {
        segment.due = now + RetransmissionTimeout(flow.losses++);
        return;
      }
      got_through = true;
      flow.losses = 0;
    }
    if (!Deliver(connection, flow, segment)) return;
    flow.queue.pop_front();
  }
}

bool Relay::Deliver(Connection& connection, Flow& flow, Segment& segment) {
  context_.Digest(context_.now().time_since_epoch().count() ^
                  (connection.number << 40) ^ segment.bytes.size());
  switch (segment.kind) {
    case Segment::Kind::kSyn:
      if (AnswerDial(connection)) break;
      segment.due = context_.now() + kSynRetry;
      return false;
    case Segment::Kind::kAccept:
      supervisor_.Complete(connection.dial);
      connection.established = true;
      break;
    case Segment::Kind::kData:
      return DeliverData(connection, flow, segment);
    case Segment::Kind::kEnd:
      shutdown(connection.ReceiverOf(flow), SHUT_WR);
      flow.receiver_done = true;
      break;
    case Segment::Kind::kRefusal:
    case Segment::Kind::kReset:
      Close(connection);
  }
  return true;
}

bool Relay::AnswerDial(Connection& connection) {
  const sim::supervisor::Dial& dial = connection.dial;
  if (!links_.Refuses(dial.from, dial.to)) {
    connection.accepted = supervisor_.Connect(dial);
    if (!connection.accepted.valid() && errno == EAGAIN) return false;
  }
  const bool refused = !connection.accepted.valid();
  Send(connection.back,
       refused ? Segment::Kind::kRefusal : Segment::Kind::kAccept);
  context_.Emit({.kind = EventKind::kDialled,
                 .candidate = dial.from,
                 .value = dial.to,
                 .detail = DialResult{dial.to_port, refused}});
  return true;
}

bool Relay::DeliverData(Connection& connection, Flow& flow, Segment& segment) {
  const ssize_t sent = send(connection.ReceiverOf(flow), segment.bytes.data(),
                            segment.bytes.size(), MSG_NOSIGNAL);
  if (sent >= 0 || errno == EAGAIN) {
    const size_t taken = std::max<ssize_t>(sent, 0);
    segment.bytes.erase(0, taken);
    flow.queued_bytes -= taken;
    flow.full = !segment.bytes.empty();
    return !flow.full;
  }
  // The receiver has closed its socket. Its last words go ahead of the reset.
  Flow& opposite = connection.Opposite(flow);
  while (!opposite.sender_done && Take(connection, opposite)) {
  }
  Send(opposite, Segment::Kind::kReset);
  flow.queue.clear();
  flow.sender_done = true;
  return false;
}

void Relay::Close(Connection& connection) {
  if (std::exchange(connection.closed, true)) return;
  if (!connection.established) supervisor_.Refuse(connection.dial);
  links_.Close(connection.dial.from, connection.dial.to, connection.number);
}

}  // namespace tenure::model
