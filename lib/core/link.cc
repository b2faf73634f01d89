#include "lib/core/link.h"

#include <optional>
#include <utility>

namespace tenure::core {

void Link::Read(MonoTime now) {
  current_.read = {Send(Verb::kGet, {}), Verb::kGet, Version::kNone, now};
  UpdateDeadlines();
}

void Link::Write(MonoTime now, Verb verb, const Lease& lease) {
  current_.write = {Send(verb, lease), verb, lease.version, now};
  UpdateDeadlines();
}

void Link::Watch() { watch_ = Send(Verb::kWatch, {}); }

void Link::CancelWatch() {
  if (watching()) sink_->Cancel(std::exchange(watch_, RequestId::kNone));
}

void Link::CancelWriteNotBasedOn(Version version) {
  if (!writing() || current_.write.base == version) return;
  sink_->Cancel(std::exchange(current_.write, {}).id);
  UpdateDeadlines();
}

std::optional<Link::Sent> Link::Settle(const Reply& reply) {
  if (reply.status == http::kUnauthorized) reload_credentials_ = true;
  if (IsWatch(reply.id)) {
    return Sent{std::exchange(watch_, RequestId::kNone), Verb::kWatch};
  }
  for (Channel* channel : {&current_, &set_aside_}) {
    Sent& slot = channel->read.id == reply.id ? channel->read : channel->write;
    if (slot.id != reply.id) continue;
    const Sent sent = std::exchange(slot, {});
    if (channel == &set_aside_) {
      sink_->Reach(Probe::kOverdueRequestAnswered);
      if (channel->oldest() == kNever) Close(*channel);
    } else if (reply.status == http::kTransportError) {
      Close(*channel);
    }
    UpdateDeadlines();
    return sent;
  }
  return std::nullopt;
}

bool Link::DropSilentConnections(MonoTime now) {
  if (now >= abandon_at_) {
    sink_->Reach(Probe::kConnectionDropped);
    Close(set_aside_);
  }
  const bool overdue = now >= overdue_at_;
  if (overdue) {
    sink_->Reach(Probe::kRequestOverdue);
    CancelWatch();
    // A fixed rhythm could fall into step with whatever kills the connections.
    patience_ = full_patience_ - jitter_.Below(full_patience_ / 4);
    // The oldest request is the nearest to an answer, so it keeps its place.
    if (set_aside_.connection == ConnectionId::kNone) {
      set_aside_ = std::exchange(current_, {});
    } else {
      Close(current_);
    }
  }
  UpdateDeadlines();
  return overdue;
}

void Link::CloseAll() {
  Close(current_);
  Close(set_aside_);
  UpdateDeadlines();
}

RequestId Link::Send(Verb verb, const Lease& lease) {
  if (current_.connection == ConnectionId::kNone) {
    current_.connection = last_connection_ = Successor(last_connection_);
  }
  if (reload_credentials_) sink_->Reach(Probe::kCredentialsReloaded);
  last_request_ = Successor(last_request_);
  sink_->Send({.id = last_request_,
               .connection = current_.connection,
               .verb = verb,
               .reload_credentials = std::exchange(reload_credentials_, false),
               .lease = lease});
  return last_request_;
}

void Link::Close(Channel& channel) {
  if (channel.connection == ConnectionId::kNone) return;
  if (&channel == &current_) watch_ = RequestId::kNone;
  sink_->Close(std::exchange(channel, {}).connection);
}

void Link::UpdateDeadlines() {
  const MonoTime current = current_.oldest();
  const MonoTime set_aside = set_aside_.oldest();
  overdue_at_ = current == kNever ? kNever : current + patience_;
  abandon_at_ = set_aside == kNever ? kNever : set_aside + request_timeout_;
}

}  // namespace tenure::core
