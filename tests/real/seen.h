#ifndef TENURE_TESTS_REAL_SEEN_H_
#define TENURE_TESTS_REAL_SEEN_H_

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

namespace tenure::testing {

// The values of one field that one server has shown, in order.
class Seen {
 public:
  explicit Seen(std::string none) : values_{std::move(none)} {}

  // Its position, which is the same on both sides if they agree.
  size_t Number(const std::string& value) {
    const size_t index = std::ranges::find(values_, value) - values_.begin();
    if (index == values_.size()) values_.push_back(value);
    return index;
  }
  const std::string& latest() const { return values_.back(); }
  const std::string& previous() const {
    return values_[values_.size() - std::min<size_t>(values_.size(), 2)];
  }

 private:
  std::vector<std::string> values_;
};

}  // namespace tenure::testing

#endif  // TENURE_TESTS_REAL_SEEN_H_
