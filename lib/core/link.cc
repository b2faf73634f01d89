#include "lib/core/link.h"

#include <utility>

#include "lib/os/check.h"

namespace tenure::core {

// Up to this part is taken off the patience, because a fixed rhythm could fall
// into step with whatever kills the connections.
constexpr int kPatienceJitterDivisor = 4;
// Fewer are routine: an expired token, or a lost race.
constexpr int kRefusalsBeforeLeaving = 3;

void Link::Read(MonoTime now) {
  TENURE_CHECK(!reading());
  current_.read = {Send(Verb::kGet, {}), Verb::kGet, Version::kNone, now};
  UpdateDeadlines();
}

void Link::Write(MonoTime now, Verb verb, const Lease& lease) {
  TENURE_CHECK(!writing());
  current_.write = {Send(verb, lease), verb, lease.version, now};
  UpdateDeadlines();
}

void Link::Watch() { watch_ = Send(Verb::kWatch, {}); }

void Link::CancelWatch() {
  if (watching()) sink_->Cancel(std::exchange(watch_, RequestId::kNone));
}

void Link::CancelWriteNotBasedOn(Version version) {
  if (!writing() && set_aside_.empty()) return;
  CancelWriteNotBasedOn(version, current_);
  for (Channel& channel : set_aside_) CancelWriteNotBasedOn(version, channel);
  UpdateDeadlines();
}

void Link::CancelWriteNotBasedOn(Version version, Channel& channel) {
  if (channel.writing() && channel.write.base != version) {
    sink_->Cancel(std::exchange(channel.write, {}).id);
  }
}

std::optional<Link::Sent> Link::Settle(const Reply& reply) {
  if (reply.status == http::kUnauthorized) reload_credentials_ = true;
  if (IsWatch(reply.id)) {
    return Sent{std::exchange(watch_, RequestId::kNone), Verb::kWatch};
  }
  std::optional<Sent> sent = Take(current_, reply);
  if (sent && !current_.answered) Close(current_);
  if (sent && current_.answered) CountRefusal(*sent, reply);
  if (current_.refuses && current_.idle()) {
    sink_->Reach(Probe::kRefusingServerLeft);
    Close(current_);
  }
  for (auto channel = set_aside_.begin(); !sent && channel != set_aside_.end();
       ++channel) {
    sent = Take(*channel, reply);
    if (sent) OnOverdueAnswer(*channel, *sent, reply);
  }
  UpdateDeadlines();
  return sent;
}

std::optional<Link::Sent> Link::Take(Channel& channel, const Reply& reply) {
  Sent& slot = channel.read.id == reply.id ? channel.read : channel.write;
  if (slot.id != reply.id) return std::nullopt;
  channel.answered = reply.status != http::kTransportError;
  return std::exchange(slot, {});
}

// Behind a balancer the connection is pinned to one server, and another may be
// well. Waiting out the patience spares a server that is merely overloaded a
// handshake for each refusal.
void Link::CountRefusal(const Sent& sent, const Reply& reply) {
  Refusals& refusals =
      IsWrite(sent.verb) ? current_.refused_writes : current_.refused_reads;
  const bool is_missing =
      reply.status == http::kNotFound && !IsWrite(sent.verb);
  // A write on a newer version shows that the last refusal was earned.
  if (reply.ok() || is_missing || sent.base != refusals.base) {
    refusals = {.base = sent.base};
  }
  if (reply.ok() || is_missing) return;
  refusals.since = std::min(refusals.since, sent.at);
  const bool persists = ++refusals.count >= kRefusalsBeforeLeaving &&
                        sent.at - refusals.since >= full_patience_;
  const bool will_persist = reply.retry_after >= full_patience_;
  current_.refuses |= persists || will_persist;
}

// If it is opening a connection that is slow, the one that has now answered is
// worth more than its replacement, unless that carries a write that can
// succeed.
void Link::OnOverdueAnswer(Channel& channel, const Sent& sent,
                           const Reply& reply) {
  sink_->Reach(Probe::kOverdueRequestAnswered);
  if (channel.idle() && reply.ok() && !current_.answered &&
      (!writing() || IsWrite(sent.verb))) {
    Close(current_);
    current_ = std::exchange(channel, {});
  }
}

bool Link::DropSilentConnections(MonoTime now) {
  for (Channel& channel : set_aside_) {
    if (now < AbandonAt(channel)) continue;
    sink_->Reach(Probe::kConnectionDropped);
    Close(channel);
  }
  const bool overdue = now >= overdue_at_;
  if (overdue) {
    sink_->Reach(Probe::kRequestOverdue);
    CancelWatch();
    patience_ =
        full_patience_ - jitter_.Below(full_patience_ / kPatienceJitterDivisor);
    set_aside_.push_back(std::exchange(current_, {}));
  }
  UpdateDeadlines();
  return overdue;
}

void Link::SetRenewing(bool renewing) {
  if (std::exchange(renewing_, renewing) != renewing) UpdateDeadlines();
}

void Link::SetHurried(bool hurried) {
  if (std::exchange(hurried_, hurried) != hurried) UpdateDeadlines();
}

void Link::CloseAll() {
  Close(current_);
  for (Channel& channel : set_aside_) Close(channel);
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

MonoTime Link::AbandonAt(const Channel& channel) const {
  const Sent& sent = channel.writing() ? channel.write : channel.read;
  return sent.at + request_timeout_;
}

void Link::UpdateDeadlines() {
  const Duration patience = hurried_ ? patience_ / 2 : patience_;
  overdue_at_ = current_.idle() ? kNever : current_.oldest() + patience;
  abandon_at_ = kNever;
  if (set_aside_.empty()) return;
  for (Channel& channel : set_aside_) {
    if (channel.idle()) Close(channel);
  }
  std::erase_if(set_aside_,
                [](const Channel& channel) { return channel.idle(); });
  for (const Channel& channel : set_aside_) {
    abandon_at_ = std::min(abandon_at_, AbandonAt(channel));
    if (renewing_ && channel.writing()) {
      overdue_at_ = std::max(overdue_at_, AbandonAt(channel));
    }
  }
}

}  // namespace tenure::core
