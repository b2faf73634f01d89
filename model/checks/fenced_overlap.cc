#include "model/checks/fenced_overlap.h"

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "lib/os/check.h"

namespace tenure::model {
namespace {

// The latest term that the candidate had begun by then.
size_t TermOf(const Span& acting, const History& history) {
  size_t after =
      std::ranges::upper_bound(history.terms, acting.from, {}, &Span::from) -
      history.terms.begin();
  while (after > 0 && history.terms[after - 1].candidate != acting.candidate)
    --after;
  TENURE_CHECK(after > 0);
  return after - 1;
}

struct DeposedTerm {
  Duration total{0};
  // Of each stretch in which it acts beside a later term.
  std::vector<sim::Time> starts;
};

std::map<size_t, DeposedTerm> DeposedTerms(const History& history) {
  struct Edge {
    sim::Time at;
    bool starts = false;
    size_t term = 0;
  };
  std::vector<Edge> edges;
  for (const Span& span : history.acting) {
    const size_t term = TermOf(span, history);
    edges.push_back({span.from, true, term});
    edges.push_back({span.to, false, term});
  }
  std::ranges::sort(edges, {}, &Edge::at);
  std::map<size_t, DeposedTerm> deposed;
  std::multiset<size_t> acting;
  sim::Time since;
  for (const Edge& edge : edges) {
    if (acting.size() > 1 && since < edge.at) {
      for (auto term = std::next(acting.rbegin()); term != acting.rend();
           ++term) {
        deposed[*term].total += edge.at - since;
        deposed[*term].starts.push_back(since);
      }
    }
    since = edge.at;
    if (edge.starts) {
      acting.insert(edge.term);
    } else {
      acting.erase(acting.find(edge.term));
    }
  }
  return deposed;
}

}  // namespace

// Two leaders with one number are a violation of their own. An overlap that
// lasts to the end of the run may never end.
void SetAsideFencedOverlaps(Duration allowed, const History& history,
                            Verdict& verdict) {
  std::set<sim::Time> too_long;
  for (const auto& [index, term] : DeposedTerms(history)) {
    if (term.total > allowed)
      too_long.insert(term.starts.begin(), term.starts.end());
  }
  for (const Violation& violation : std::exchange(verdict.violations, {})) {
    const bool is_fenced = violation.kind == ViolationKind::kTwoLeaders &&
                           !violation.ongoing &&
                           too_long.lower_bound(violation.from) ==
                               too_long.lower_bound(violation.to);
    (is_fenced ? verdict.fenced_overlaps : verdict.violations)
        .push_back(violation);
  }
}

}  // namespace tenure::model
