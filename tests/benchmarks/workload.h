#ifndef TENURE_TESTS_BENCHMARKS_WORKLOAD_H_
#define TENURE_TESTS_BENCHMARKS_WORKLOAD_H_

#include <string>

#include "model/format/scenario_file.h"

namespace tenure {

// A file of scenarios/benchmarks. Run from the workspace, or with `bazel run`.
inline model::Scenario Workload(const std::string& name,
                                const std::string& elector) {
  return model::LoadScenario("scenarios/benchmarks/" + name + ".txtpb")
      .value()
      .Fleet(elector, /*keep_settings=*/true)
      .value()
      .scenario;
}

}  // namespace tenure

#endif  // TENURE_TESTS_BENCHMARKS_WORKLOAD_H_
