#include "model/hosts/child.h"

#include <unistd.h>

#include <array>

namespace tenure::model {

std::vector<std::string> Child::ReadLines() {
  std::vector<std::string> lines;
  if (status_) return lines;
  std::array<char, 65536> buffer;
  const ssize_t size = read(output_.get(), buffer.data(), buffer.size());
  if (size > 0) bytes_read_ += size;
  for (ssize_t i = 0; i < size; ++i) {
    if (buffer[i] == '\n') {
      if (line_.ends_with('\r')) line_.pop_back();
      lines.push_back(std::exchange(line_, {}));
    } else if (line_.size() < kMaxLineBytes) {
      line_ += buffer[i];
    }
  }
  if (size != 0) return lines;
  if (!line_.empty()) lines.push_back(std::exchange(line_, {}));
  status_ = Collect();
  return lines;
}

}  // namespace tenure::model
