#include "model/world/links.h"

#include <algorithm>
#include <utility>

#include "lib/os/check.h"

namespace tenure::model {
namespace {

sim::Range Sum(sim::Range a, sim::Range b) {
  return {std::min(a.low + b.low, sim::kMaxDuration),
          std::min(a.high + b.high, sim::kMaxDuration)};
}

bool IsDead(const PathConditions& path, int64_t connection) {
  return connection <= std::max(path.dead_connections, path.dead_for_good);
}

}  // namespace

Links::Links(RunContext& context) : context_(context) {
  if (!context.scenario.has_peers) return;
  const std::vector<Candidate>& processes = context.scenario.candidates;
  TENURE_CHECK(processes.size() <= kMaxPeers);
  imposed_.assign(processes.size(),
                  std::vector<PeerConditions>(processes.size()));
  for (const Candidate& from : processes) {
    for (const Candidate& to : processes) {
      paths_.push_back(
          {sim::Stream(&context.chooser, from.name, "link to " + to.name)});
    }
  }
}

void Links::SetConditions(int process,
                          const std::vector<PeerConditions>& peers) {
  if (imposed_.empty()) return;
  imposed_[process] = peers;
  imposed_[process].resize(imposed_.size());
  for (int other = 0; std::cmp_less(other, imposed_.size()); ++other) {
    if (other == process) continue;
    Update(process, other);
    Update(other, process);
    Report(process, other);
  }
}

void Links::Update(int from, int to) {
  const PathConditions& sent = imposed_[from][to].out;
  const PathConditions& received = imposed_[to][from].in;
  PathConditions& both = path(from, to).conditions;
  both = {.holds = sent.holds || received.holds,
          .refuses = sent.refuses || received.refuses,
          .loss_ppm = EitherPpm(sent.loss_ppm, received.loss_ppm),
          .delay = Sum(sent.delay, received.delay),
          .dead_connections =
              std::max(sent.dead_connections, received.dead_connections),
          .dead_for_good = std::max(
              {both.dead_for_good, sent.dead_for_good, received.dead_for_good}),
          .faults = sent.faults};
  both.faults.insert(both.faults.end(), received.faults.begin(),
                     received.faults.end());
}

void Links::Report(int one, int other) {
  const PathConditions& there = path(one, other).conditions;
  const PathConditions& back = path(other, one).conditions;
  const int64_t newest = path(one, other).newest_connection;
  const PeerLinkState state = {
      .blocked = there.holds || back.holds || there.refuses || back.refuses,
      .lossy = there.loss_ppm + back.loss_ppm > 0,
      .dead = newest > 0 && IsDead(there, newest),
      .delay = Sum(there.delay, back.delay)};
  if (path(one, other).reported == state) return;
  path(one, other).reported = path(other, one).reported = state;
  context_.Emit({.kind = EventKind::kPeerLinkChanged,
                 .candidate = one,
                 .value = other,
                 .detail = state});
}

int64_t Links::Open(int from, int to) {
  TENURE_CHECK(from != to);
  ++connections_;
  path(from, to).newest_connection = connections_;
  path(to, from).newest_connection = connections_;
  Report(from, to);
  return connections_;
}

bool Links::Credit(bool harmed, const Path& path) {
  const std::vector<int>& faults = path.conditions.faults;
  if (harmed) effective_.insert(faults.begin(), faults.end());
  return harmed;
}

Duration Links::DrawTransit(int from, int to) {
  Path& way = path(from, to);
  const Latency& latency = context_.scenario.latency;
  const Duration usual =
      latency.p99 > Duration(0)
          ? way.draws.LongTailed(latency.range.low, latency.p99)
          : way.draws.Within(latency.range);
  const Duration added = way.draws.Within(way.conditions.delay);
  Credit(added > Duration(0), way);
  return usual + added;
}

bool Links::Holds(int from, int to, int64_t connection) {
  const Path& way = path(from, to);
  return Credit(way.conditions.holds || IsDead(way.conditions, connection),
                way);
}

bool Links::DrawLoss(int from, int to) {
  Path& way = path(from, to);
  const int64_t chance = way.conditions.loss_ppm;
  return Credit(
      chance > 0 && std::cmp_less(way.draws.Below(kCertainPpm), chance), way);
}

bool Links::Refuses(int from, int to) {
  const Path& way = path(from, to);
  return Credit(way.conditions.refuses, way);
}

}  // namespace tenure::model
