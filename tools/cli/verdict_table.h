// The table that `tenure run` prints for several files.

#ifndef TENURE_TOOLS_CLI_VERDICT_TABLE_H_
#define TENURE_TOOLS_CLI_VERDICT_TABLE_H_

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "tools/cli/replay.h"

namespace tenure::cli {

class VerdictTable {
 public:
  void Add(const std::string& path, const Replayed& replayed,
           bool first_of_file);
  // The rows, the notes on them and the count. Empty if there are no rows.
  std::string Text() const;

 private:
  std::vector<std::vector<std::string>> rows_;
  // Of the present file's rows.
  std::set<std::string> names_;
  std::string notes_;
  std::string failures_;
  int passed_ = 0;
  bool all_by_lease_ = true;
  uint64_t runs_ = 0;
};

}  // namespace tenure::cli

#endif  // TENURE_TOOLS_CLI_VERDICT_TABLE_H_
