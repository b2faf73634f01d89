// Puts another elector in the place of the one that a file describes.

#ifndef TENURE_MODEL_FORMAT_REPLACEMENT_H_
#define TENURE_MODEL_FORMAT_REPLACEMENT_H_

#include <string>
#include <vector>

#include "model/scenario/scenario.h"

namespace tenure::model {

// "client-go@0.28" is "client-go@v0.28.0".
bool SameElector(const std::string& a, const std::string& b);

// Tenure's elector and the presets come with settings of their own, which take
// the place of those that describe how another library was used. Any other
// elector takes the candidate's as they are.
void TakeOwnSettings(const std::string& elector, Candidate& candidate);

// How `played` differs from `kept`, which is the same candidate without
// TakeOwnSettings. One text for each field, as in "on_loss: EXIT -> REJOIN".
std::vector<std::string> ChangedSettings(const Candidate& kept,
                                         const Candidate& used);

}  // namespace tenure::model

#endif  // TENURE_MODEL_FORMAT_REPLACEMENT_H_
