// Stands in for libFuzzer in ordinary builds: feeds a fuzz target each given
// file, and seeded mutations of it.

#include <cstddef>
#include <cstdint>
#include <fstream>
#include <iostream>
#include <iterator>
#include <vector>

#include "sim/chooser.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);

int main(int argc, char** argv) {
  tenure::sim::SeededChooser chooser(1);
  for (int i = 1; i < argc; ++i) {
    std::ifstream file(argv[i], std::ios::binary);
    const std::vector<uint8_t> original(std::istreambuf_iterator<char>(file),
                                        {});
    if (original.empty()) {
      std::cerr << argv[i] << " is empty or missing\n";
      return 1;
    }
    LLVMFuzzerTestOneInput(original.data(), original.size());
    tenure::sim::Stream draws(&chooser, argv[i], "mutations");
    for (int round = 0; round < 40; ++round) {
      std::vector<uint8_t> input = original;
      const uint8_t byte =
          draws.OneIn(4) ? draws.Bits() : draws.Among(original);
      input[draws.Below(input.size())] = byte;
      if (draws.OneIn(4)) input.resize(draws.Below(input.size()));
      LLVMFuzzerTestOneInput(input.data(), input.size());
    }
  }
  return argc > 1 ? 0 : 1;
}
