#!/usr/bin/env bash
# Builds this example in a workspace outside the checkout, which depends on the
# checkout's HEAD through git_repository.
#
# check.sh FOLDER builds it with Clang under ASan and UBSan, and leaves it in that
# folder, so that the tests under the sanitizers need not compile Tenure again.
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
root=$(cd "$here/../.." && pwd)
TEST_TMPDIR=${1:-$(mktemp -d)}
# shellcheck source=tests/tools/expect.sh
source "$root/tests/tools/expect.sh"
# shellcheck source=tests/docs/blocks.sh
source "$root/tests/docs/blocks.sh"

mkdir -p "$TEST_TMPDIR/workspace"
cd "$TEST_TMPDIR/workspace"
bazel=("$root/tools/bazel" "--output_base=$TEST_TMPDIR/output")
(($# > 0)) || trap '"${bazel[@]}" shutdown; chmod -R u+w "$TEST_TMPDIR"; rm -rf "$TEST_TMPDIR"' EXIT

extract_blocks "$root"
sed "s|COMMIT|$(git -C "$root" rev-parse HEAD)|; s|URL|file://$root|" "$blocks"/*.starlark.workspace >WORKSPACE
cp "$here/BUILD.in" BUILD.bazel
cp "$here/fleet.txtpb" "$here/naive_elector.cc" "$root/.bazelversion" .
cp "$root"/lib/example/*.cc service.cc
echo '#include "lib/elector/leader_elector.h"' >released.cc
mkdir lib
echo "#error the workspace's own protocol.h was included" >lib/protocol.h
# The overrides only spare Bazel its own downloads.
cat >.bazelrc <<RC
common --noenable_bzlmod
common --override_repository=rules_cc=$root/tools/build/stubs/rules_cc
common --override_repository=rules_java_builtin=$root/tools/build/stubs/rules_java_builtin
test --nozip_undeclared_test_outputs
RC
if (($# > 0)); then
  # shellcheck source=tools/build/setup.sh
  source "$root/tools/build/setup.sh"
  need_clang
  grep -E '^(startup|(build|test):(sanitizer|asan|clang)) ' "$root/.bazelrc" >>.bazelrc
  echo "build --config=asan --config=clang --repo_env=CC=$TENURE_CLANG_BIN/clang-22 --dynamic_mode=off" >>.bazelrc
fi

exits 0 "${bazel[@]}" build @tenure//lib/core
# The manual's BUILD files are only analysed. The targets below run the same macros.
for block in "$blocks"/*.starlark.build; do
  mkdir -p "manual/${block##*/}"
  cp "$block" "manual/${block##*/}/BUILD"
done
exits 0 "${bazel[@]}" build --nobuild //manual/...
shows 'Found 3 targets'
# The rest takes half the time with precompiled headers.
echo "build --define=tenure_precompile=true" >>.bazelrc
exits 0 "${bazel[@]}" test //:service //:naive_survives_a_crash
exits 3 "${bazel[@]}" test //:naive_survives_the_search
results="bazel-testlogs/naive_survives_the_search/shard_2_of_2"
exits 0 grep '<failure message=' "$results/test.xml"
exits 0 grep 'Tenure timeline' "$results/test.outputs/timeline.html"
exits 0 bazel-bin/naive_tenure run "$results/test.outputs/shrunk.txtpb"
shows 'TWO_LEADERS|STUCK_FOLLOWER'
exits 0 "${bazel[@]}" run //:naive_tenure -- bench benchmarks/crash --elector=naive,tenure --runs=20
shows 'naive +tenure'

finish
