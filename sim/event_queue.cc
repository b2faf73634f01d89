#include "sim/event_queue.h"

#include <numeric>
#include <span>
#include <utility>

namespace tenure::sim {

void EventQueue::PushToHeap(Time time, TieBreak tie, Task task) {
  heap_.push({time, tie, task, ++pushed_});
  heap_first_ = heap_.top().time;
}

void EventQueue::GrowLine() {
  std::vector<Entry> grown(2 * line_.size());
  for (size_t i = 0; i < line_mask_; ++i) grown[i] = LineAt(i);
  line_begin_ = 0;
  line_end_ = line_mask_;
  line_ = std::move(grown);
  line_mask_ = line_.size() - 1;
}

// The usual tie: a write's reply, and the watch events that it caused.
void EventQueue::GatherTwoOrThree() {
  const bool three = LineAt(2).time == now_;
  const auto key = [this](size_t i) {
    return LineAt(i).tie.RankAt(now_) << 32 | LineAt(i).order;
  };
  const uint64_t a = key(0);
  const uint64_t b = key(1);
  const uint64_t c = three ? key(2) : UINT64_MAX;
  const auto place = [this](size_t at, uint64_t with_key, size_t from) {
    batch_[at].key = with_key;
    batch_[at].task = LineAt(from).task;
  };
  place((b < a) + (c < a), a, 0);
  place((a < b) + (c < b), b, 1);
  place((a < c) + (b < c), c, 2);
  next_ = 0;
  batch_size_ = three ? 3 : 2;
  line_begin_ += batch_size_;
}

void EventQueue::GatherBatch(size_t fired) {
  constexpr size_t kSmall = 8;
  if (const size_t most = size() + timers_.size(); gathered_.size() < most) {
    gathered_.resize(2 * most);
    batch_.resize(2 * most + 3);
  }
  const Time now = now_;
  Ranked* const gathered = gathered_.data();
  size_t count = 0;
  for (; LineAt(0).time == now; ++line_begin_) {
    const Entry& entry = LineAt(0);
    gathered[count++] = {entry.tie.RankAt(now) << 32 | entry.order, entry.task};
  }
  while (heap_first_ == now) {
    gathered[count++] = {heap_.top().tie.RankAt(now) << 32 | heap_.top().order,
                         heap_.top().task};
    heap_.pop();
    heap_first_ = heap_.empty() ? kEndOfTime : heap_.top().time;
  }
  for (const TimerId id : std::span(fired_).first(fired)) {
    Timer& timer = timers_[id];
    timer.firing = true;
    gathered[count++] = {timer.tie.RankAt(now) << 32 | (kFirstTimerOrder + id),
                         timer.task};
  }
  next_ = 0;
  batch_size_ = count;
  if (count > kSmall) return SortLargeBatch();
  // The order is random, so counting beats any sort that branches on it.
  for (size_t i = 0; i < count; ++i) {
    size_t place = 0;
    for (size_t j = 0; j < count; ++j) {
      place += gathered[j].key < gathered[i].key;
    }
    batch_[place].key = gathered[i].key;
    batch_[place].task = gathered[i].task;
  }
}

// Ranks are uniform, so as many buckets as events sort them in linear time.
void EventQueue::SortLargeBatch() {
  const auto bucket = [this](const Ranked& ranked) {
    return (ranked.key >> 32) * batch_size_ >> 32;
  };
  bucket_ends_.assign(batch_size_ + 1, 0);
  for (size_t i = 0; i < batch_size_; ++i) {
    ++bucket_ends_[bucket(gathered_[i]) + 1];
  }
  std::partial_sum(bucket_ends_.begin(), bucket_ends_.end(),
                   bucket_ends_.begin());
  for (size_t i = 0; i < batch_size_; ++i) {
    batch_[bucket_ends_[bucket(gathered_[i])]++] = gathered_[i];
  }
  uint32_t begin = 0;
  for (const uint32_t end : bucket_ends_) {
    if (end - begin > 1) {
      std::sort(batch_.begin() + begin, batch_.begin() + end,
                [](const Ranked& a, const Ranked& b) { return a.key < b.key; });
    }
    begin = end;
  }
}

}  // namespace tenure::sim
