#ifndef TENURE_TESTS_REAL_SEEN_H_
#define TENURE_TESTS_REAL_SEEN_H_

#include <algorithm>
#include <cstddef>
#include <map>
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
    if (renamed_.contains(value)) return renamed_[value];
    const size_t index = std::ranges::find(values_, value) - values_.begin();
    if (index == values_.size()) values_.push_back(value);
    return index;
  }
  bool Has(const std::string& value) const {
    return renamed_.contains(value) || std::ranges::count(values_, value) > 0;
  }
  // The value takes the latest one's position, which both then have.
  void RenameLatest(const std::string& value) {
    renamed_[std::exchange(values_.back(), value)] = values_.size() - 1;
  }
  const std::string& latest() const { return values_.back(); }
  const std::string& previous() const {
    return values_[values_.size() - std::min<size_t>(values_.size(), 2)];
  }

 private:
  std::vector<std::string> values_;
  std::map<std::string, size_t> renamed_;
};

}  // namespace tenure::testing

#endif  // TENURE_TESTS_REAL_SEEN_H_
