#include "tests/programs/hazards.h"

#include <chrono>
#include <cstdio>

namespace tenure::hazards {
namespace {

const auto kBegan = std::chrono::steady_clock::now();

}  // namespace

void Say(const std::string& text) {
  const std::chrono::duration<double> age =
      std::chrono::steady_clock::now() - kBegan;
  std::printf("%s at %.0fs\n", text.c_str(), age.count());
  std::fflush(stdout);
}

}  // namespace tenure::hazards

int main(int argc, char** argv) {
  namespace hazards = tenure::hazards;
  hazards::Hazards all = hazards::ChanceHazards();
  all.merge(hazards::WaitingHazards());
  all.merge(hazards::ProcessHazards());
  if (argc < 2 || !all.contains(argv[1])) return 2;
  all.at(argv[1])(argc > 2 ? argv[2] : "");
}
