// Prints the digests of many runs, for builds to be compared by.

#include <cstdint>
#include <iostream>

#include "model/format/scenario_file.h"
#include "model/world/world.h"

int main(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) {
    const auto plays = tenure::model::LoadScenario(argv[i]).value().Plays();
    for (const tenure::model::Play& play : plays.value()) {
      std::cout << argv[i] << " " << play.number;
      for (uint64_t seed = 1; seed <= 10; ++seed) {
        std::cout << " " << Simulate(play.scenario, seed).history.digest;
      }
      std::cout << "\n";
    }
  }
}
