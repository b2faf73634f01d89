// What a program's own lines say about its failure.

#ifndef TENURE_MODEL_HOSTS_PROGRAM_OUTPUT_H_
#define TENURE_MODEL_HOSTS_PROGRAM_OUTPUT_H_

#include <deque>
#include <optional>
#include <string>

namespace tenure::model {

// Without the frames of stack traces, which would push out their cause.
class LastLines {
 public:
  void Add(const std::string& line);

  bool empty() const { return lines_.empty(); }
  const std::string& last() const { return lines_.back(); }
  // To end a message with: each on a new line, behind a bar.
  std::string Quoted() const;
  // Whether they miss what a program finds only in a pod.
  bool SeekPod() const;

 private:
  std::deque<std::string> lines_;
};

// Short enough for a story.
std::string Excerpt(const std::string& line);

// "KIND in GROUP/VERSION", if the line is a Go client's word that discovery
// lacks that kind. The client then sends no request for it, so the server
// cannot tell.
std::optional<std::string> MissingKind(const std::string& line);

}  // namespace tenure::model

#endif  // TENURE_MODEL_HOSTS_PROGRAM_OUTPUT_H_
