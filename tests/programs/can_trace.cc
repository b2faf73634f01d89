// Succeeds if this machine can run programs in virtual time, or says why not.

#include <iostream>

#include "model/runner/program_runner.h"

int main() {
  const absl::Status status = tenure::model::CheckTracing();
  if (!status.ok()) std::cout << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
