// What programs asked for and did not get, though a real cluster may have it.

#ifndef TENURE_MODEL_KUBERNETES_SHORTFALLS_H_
#define TENURE_MODEL_KUBERNETES_SHORTFALLS_H_

#include <map>
#include <set>
#include <string>
#include <vector>

#include "model/events/event.h"

namespace tenure::model {

class Shortfalls {
 public:
  // `request` is a method and a path, or a kind that was looked up.
  void Add(int candidate, const std::string& request, const std::string& why);
  // For an object that was missing, but has since been created.
  void Withdraw(const std::string& request) { entries_.erase(request); }

  // A line for each distinct request: of one candidate, or else of all.
  std::vector<std::string> Lines(int candidate = kNobody) const;
  // Ends an error about the candidate with its lines. Empty if it has none.
  std::string Explanation(int candidate) const;

 private:
  struct Entry {
    std::string why;
    std::set<int> candidates;
  };

  std::map<std::string, Entry> entries_;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_KUBERNETES_SHORTFALLS_H_
