#include "tools/timeline/panel.h"

#include <algorithm>
#include <iterator>

namespace tenure::timeline {

void Spans::Change(Mark next) {
  if (next.style == present_.style && next.text == present_.text) return;
  present_.to = next.from;
  if (!present_.style.empty() && present_.to > present_.from) {
    past_.push_back(std::move(present_));
  }
  present_ = std::move(next);
}

void Spans::Close(sim::Time end, Row& row) {
  Change({.from = end});
  std::ranges::move(std::exchange(past_, {}), std::back_inserter(row.marks));
}

}  // namespace tenure::timeline
