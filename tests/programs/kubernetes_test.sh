#!/usr/bin/env bash
# With only the fleet and network faults, the search finds the erased Lease in the real kube-scheduler.
set -euo pipefail
# shellcheck source=tests/tools/expect.sh
source tests/tools/expect.sh

: "${TENURE_KUBERNETES_BIN:?run this test with --config=real}"
found="$TEST_TMPDIR/found.txtpb"
exits 1 tools/tenure search fleets/kube-scheduler --programs --faults=network --hunt=FOREIGN_RELEASE --out="$found"
shows 'Found FOREIGN_RELEASE' 'faults to 1:' 'twice, and did the same' 'programs show it on [1-9]'
exits 0 tools/tenure run "$found" --programs
shows '== real kube-scheduler' 'AS EXPECTED: .*FOREIGN_RELEASE'

finish
