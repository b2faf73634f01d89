#include "sim/supervisor/random_bytes.h"

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <vector>

namespace tenure::sim::supervisor {

bool WriteRandomBytes(Thread& thread, Address address, size_t size) {
  std::vector<uint64_t> words((size + sizeof(uint64_t) - 1) / sizeof(uint64_t));
  for (uint64_t& word : words) word = thread.process.random.Bits();
  return thread.tracee.Write(address, words.data(), size);
}

Action AnswerWithRandomBytes(Call& call, Address address, size_t size) {
  // Linux has also given no more than this at a time.
  constexpr size_t kMaxBytes = size_t{32} << 20;
  size = std::min(size, kMaxBytes);
  return WriteRandomBytes(call.thread, address, size)
             ? Answer(static_cast<long>(size))
             : Answer(-EFAULT);
}

}  // namespace tenure::sim::supervisor
