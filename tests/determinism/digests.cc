// Prints the digests of many runs, for builds to be compared by.

#include <cstdint>
#include <iostream>

#include "model/format/scenario_file.h"
#include "model/runner/simulation.h"

int main(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) {
    const auto test_cases =
        tenure::model::LoadScenario(argv[i]).value().TestCases();
    for (const tenure::model::TestCase& test_case : test_cases.value()) {
      std::cout << argv[i] << " " << test_case.number;
      for (uint64_t seed = 1; seed <= 10; ++seed) {
        std::cout << " " << Simulate(test_case.scenario, seed).digest;
      }
      std::cout << "\n";
    }
  }
}
