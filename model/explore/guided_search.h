// Explores on the models, which are thousands of times faster, and believes
// only what the real programs also do.

#ifndef TENURE_MODEL_EXPLORE_GUIDED_SEARCH_H_
#define TENURE_MODEL_EXPLORE_GUIDED_SEARCH_H_

#include <cstdint>

#include "model/explore/search.h"
#include "model/explore/shrinker.h"

namespace tenure::model {

// What the models proposed, and what came of it.
struct Guidance {
  uint64_t model_runs = 0;
  // Schedules in which the models showed what is hunted.
  uint64_t leads = 0;
  uint64_t leads_tried = 0;
  uint64_t program_runs = 0;
  // The finding is one of the leads.
  bool confirmed = false;
};

// Tries the models' leads on the programs, the likeliest first. If none holds,
// it goes on as Search on the programs alone, so that a model which lacks a
// flaw cannot hide it.
SearchResult SearchGuided(const Runner& models, const Runner& programs,
                          const Scenario& fleet, const SearchOptions& options,
                          const KeepGoing& keep_going, Guidance& guidance);

// For shrinking on real programs. With `models`, which may be null, a simpler
// scenario is played only if they often show the finding in it too.
ShrinkEffort EffortOnPrograms(const Runner* models, const Finding& finding,
                              int jobs);

// On how many of the seeds from 1 to `runs` the scenario shows a violation.
// A run that could not be played is not counted.
struct Share {
  uint64_t shown = 0;
  uint64_t runs = 0;
};
Share ShareOfSeeds(const Runner& runner, const Scenario& scenario,
                   ViolationKind kind, uint64_t runs, int jobs);

}  // namespace tenure::model

#endif  // TENURE_MODEL_EXPLORE_GUIDED_SEARCH_H_
