#!/usr/bin/env bash
# Installs the library with CMake, and builds the example against that from a
# folder outside the checkout.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
TEST_TMPDIR=$(mktemp -d)
trap 'rm -rf "$TEST_TMPDIR"' EXIT
# shellcheck source=tests/tools/expect.sh
source "$root/tests/tools/expect.sh"
# shellcheck source=tests/docs/blocks.sh
source "$root/tests/docs/blocks.sh"
# shellcheck source=tools/build/setup.sh
source "$root/tools/build/setup.sh"
need_packages cmake make
cd "$TEST_TMPDIR"

# From a copy, so that nothing can be left pointing at the sources.
cp -r "$root/lib" lib
# The manual's commands, but unoptimised, for speed. The packages are there already, and another
# installer may be running.
echo 'set(CMAKE_CXX_FLAGS_RELEASE "" CACHE STRING "")' >unoptimised.cmake
extract_blocks "$root"
stand_in sudo 'shift 3; dpkg-query --show "$@"'
HOME=$PWD CMAKE_TOOLCHAIN_FILE=$PWD/unoptimised.cmake run_blocks cmake
mv lib/example project
rm -r lib tenure-build
mv .local moved

# The project has headers of its own with the names of Tenure's, and one file
# that includes the elector by its first released path.
mkdir project/lib
for header in probe.h protocol.h timings.h; do
  echo "#error the project's own $header was included" >"project/lib/$header"
done
echo '#include "lib/elector/leader_elector.h"' >project/released.cc
cat >>project/CMakeLists.txt <<'CMAKE'
target_sources(example PRIVATE released.cc)
target_include_directories(example PRIVATE .)
CMAKE
exits 0 cmake -S project -B project/build -DCMAKE_PREFIX_PATH="$PWD/moved"
exits 0 cmake --build project/build

echo 'clusters: 5' >config
exits 2 env KUBECONFIG=config project/build/example
shows '^config:1'

finish
