#ifndef TENURE_LIB_KUBE_INTERNER_H_
#define TENURE_LIB_KUBE_INTERNER_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace tenure::kube {

// Gives handles to the texts most recently seen, in bounded memory.
//
// The core keeps the handles of one Lease, nearly always the latest. A handle
// is a hash, so if the core does keep one that was forgotten, its write fails,
// it reads again, and the text comes back under the same handle.
template <typename Handle>
class Interner {
 public:
  static constexpr size_t kCapacity = 16;

  Handle Intern(const std::string& text) {
    if (text.empty()) return Handle::kNone;
    const auto known = std::ranges::find(entries_, text, &Entry::text);
    if (known != entries_.end()) {
      std::rotate(known, known + 1, entries_.end());
      return entries_.back().handle;
    }
    auto hash = static_cast<uint32_t>(std::hash<std::string>()(text));
    while (Find(Handle{hash}) != nullptr) ++hash;
    if (entries_.size() == kCapacity) entries_.erase(entries_.begin());
    entries_.push_back({Handle{hash}, text});
    return Handle{hash};
  }

  // Null if the handle was forgotten. Valid until the next Intern.
  const std::string* Find(Handle handle) const {
    if (handle == Handle::kNone) return &empty_;
    const auto it = std::ranges::find(entries_, handle, &Entry::handle);
    return it == entries_.end() ? nullptr : &it->text;
  }

  size_t size() const { return entries_.size(); }

 private:
  struct Entry {
    Handle handle;
    std::string text;
  };

  std::string empty_;
  std::vector<Entry> entries_;  // The most recent last.
};

}  // namespace tenure::kube

#endif  // TENURE_LIB_KUBE_INTERNER_H_
