#include "lib/core/link.h"

#include <algorithm>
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
  if (writing() && current_.write.base != version) {
    sink_->Cancel(std::exchange(current_.write, {}).id);
    UpdateDeadlines();
  }
  if (set_aside_.writing() && set_aside_.write.base != version) {
    sink_->Cancel(std::exchange(set_aside_.write, {}).id);
    if (set_aside_.oldest() == kNever) Close(set_aside_);
    UpdateDeadlines();
  }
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
    channel->answered = reply.status != http::kTransportError;
    if (channel == &set_aside_) {
      OnOverdueAnswer(sent, reply);
    } else if (!channel->answered) {
      Close(*channel);
    }
    UpdateDeadlines();
    return sent;
  }
  return std::nullopt;
}

// If it is opening a connection that is slow, the one that has now answered is
// worth more than its replacement, unless that carries a write that can
// succeed.
void Link::OnOverdueAnswer(const Sent& sent, const Reply& reply) {
  sink_->Reach(Probe::kOverdueRequestAnswered);
  if (set_aside_.oldest() != kNever) return;
  if (reply.ok() && !current_.answered && (!writing() || IsWrite(sent.verb))) {
    Close(current_);
    current_ = std::exchange(set_aside_, {});
  } else {
    Close(set_aside_);
  }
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
    // The oldest request is the nearest to an answer, so it keeps its place,
    // but a write matters more than a read.
    if (set_aside_.connection == ConnectionId::kNone ||
        (writing() && !set_aside_.writing())) {
      Close(set_aside_);
      set_aside_ = std::exchange(current_, {});
    } else {
      Close(current_);
    }
  }
  UpdateDeadlines();
  return overdue;
}

void Link::SetRenewing(bool renewing) {
  renewing_ = renewing;
  UpdateDeadlines();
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
  const MonoTime set_aside =
      set_aside_.writing() ? set_aside_.write.at : set_aside_.read.at;
  overdue_at_ = current == kNever ? kNever : current + patience_;
  abandon_at_ = set_aside == kNever ? kNever : set_aside + request_timeout_;
  if (renewing_ && set_aside_.writing())
    overdue_at_ = std::max(overdue_at_, abandon_at_);
}

}  // namespace tenure::core
