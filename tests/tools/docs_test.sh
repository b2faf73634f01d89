#!/usr/bin/env bash
# Runs every scenario in the docs, and keeps what is generated current.
set -euo pipefail
# shellcheck source=tests/tools/expect.sh
source tests/tools/expect.sh

awk -v folder="$TEST_TMPDIR" '
  /^```textproto/ { page = FILENAME; gsub("/", "-", page); file = folder "/" page "-" FNR ".txtpb"; next }
  /^```/ { file = "" }
  file { print > file }' README.md docs/*.md
examples=("$TEST_TMPDIR"/*.txtpb)
((${#examples[@]} >= 3)) || fail "the examples were not found"
exits 0 tools/tenure run "${examples[@]}" --runs=20

exits 0 diff <(grep '^|' docs/verdicts.md) <(tools/tenure list verdicts)
exits 0 tools/tenure bench benchmarks/crash --svg="$TEST_TMPDIR/failover.svg"
exits 0 cmp docs/failover.svg "$TEST_TMPDIR/failover.svg"
((failures == 0)) || echo "tools/update_docs regenerates docs/verdicts.md and docs/failover.svg" >&2

finish
